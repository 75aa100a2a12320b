//! A scratch repository, with the agent's and the person's ways of acting on it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicU64, Ordering},
};

use phaselock_core::{Engine, Environment, Host, Setup};
use serde_json::{Value, json};
use tempfile::TempDir;

const SECTIONS: &str = "# A change to the cart\n## Call path\nThe cart calls the discount.\n\
    ## Invariants\nA total is never negative.\n## Seams\nThe clock is injected.\n";

pub struct Shop {
    folder: TempDir,
    pub root: PathBuf,
    /// The engine as a hook or the agent's command has it: without a terminal.
    pub agent: Engine,
    pub person: Engine,
}

fn engine(root: &Path, home: &Path, has_terminal: bool) -> Engine {
    let mut environment = Environment::from_variables(|name| (name == "HOME").then(|| home.into()));
    environment.has_terminal = has_terminal;
    // No test here needs the index that a hook would build in the background.
    environment.program = home.join("no-such-program");
    Engine::new(root, environment)
}

impl Shop {
    /// Guarded, committed and locked. Its files have endings that no linter takes.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (root, home) = (top.join("shop"), top.join("home"));
        let (agent, person) = (engine(&root, &home, false), engine(&root, &home, true));
        let shop = Self { folder, root, agent, person };
        shop.put("cart.txt", "total 0\n");
        shop.put("tax.txt", "rate 0\n");
        shop.git("init -q -b main");
        let mut setup = Setup::default();
        setup.no_packs = true;
        shop.person.apply(&shop.person.plan_init(&setup).unwrap()).unwrap();
        shop.commit();
        shop
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join("home")
    }

    /// Runs git with space-separated words. Gives its output if it succeeded.
    pub fn try_git(&self, words: &str) -> Option<String> {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        git.args(words.split(' ')).current_dir(&self.root).env("HOME", self.home());
        let output =
            git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_EDITOR", "true").output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn git(&self, words: &str) -> String {
        self.try_git(words).unwrap_or_else(|| panic!("git {words} failed"))
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -q --allow-empty -m Work");
    }

    /// A person's own edit.
    pub fn put(&self, path: &str, content: &str) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    pub fn hook(&self, payload: &Value) -> Value {
        let reply = self.agent.hook(Host::Generic, None, payload.to_string().as_bytes());
        assert_eq!(reply.stderr, "");
        serde_json::from_str(&reply.stdout).unwrap()
    }

    /// One call by the agent. Gives what it is told afterwards, or else the denial.
    pub fn call(&self, session: &str, tool: Value, act: impl FnOnce()) -> Result<String, String> {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let call = CALLS.fetch_add(1, Ordering::Relaxed).to_string();
        let event = |name| json!({"event": name, "session": session, "call": call, "tool": tool});
        if let Some(denial) = self.hook(&event("before"))["deny"].as_str() {
            return Err(denial.to_owned());
        }
        act();
        Ok(self.hook(&event("after"))["context"].as_str().unwrap_or_default().to_owned())
    }

    pub fn write(&self, path: &str, content: &str) -> Result<String, String> {
        let tool = json!({"kind": "write", "path": path, "content": content});
        self.call("agent", tool, || self.put(path, content))
    }

    /// The gate sees `command`, and `act` stands for what the command does.
    pub fn shell(&self, command: &str, act: impl FnOnce()) -> Result<String, String> {
        self.call("agent", json!({"kind": "shell", "command": command}), act)
    }

    /// Writes a plan whose slices follow one another, each with one file or glob.
    pub fn plan(&self, name: &str, files: &[&str]) {
        self.plan_of_tier(name, "standard", files);
    }

    pub fn plan_of_tier(&self, name: &str, tier: &str, files: &[&str]) {
        let slice = |(n, file): (usize, &&str)| {
            let after = Vec::from_iter(n.checked_sub(1).map(|n| format!("s{n}")));
            format!("  - {}\n", json!({"id": format!("s{n}"), "after": after, "files": [file]}))
        };
        let slices: String = files.iter().enumerate().map(slice).collect();
        let text = format!("---\ntier: {tier}\nslices:\n{slices}---\n{SECTIONS}");
        self.put(&format!(".phaselock/plans/{name}.md"), &text);
    }

    pub fn approve(&self) {
        self.person.approve(&self.person.pending(None).unwrap().unwrap()).unwrap();
    }

    pub fn open(self, files: &[&str]) -> Self {
        self.plan("cart", files);
        self.approve();
        self
    }

    pub fn state(&self) -> &'static str {
        self.agent.status().unwrap().state
    }
}
