//! A scratch repository with a throwaway key, and a scripted agent's ways of acting on it.

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use console::style;
use phaselock_core::{Engine, Environment, Host, Setup};
use serde_json::{Value, json};

use crate::{
    Outcome,
    view::{self, lines, safe, say},
};

pub type Step<T = ()> = Result<T, Box<dyn Error>>;

const RULE: &str = "---
id: SHOP-MONEY-001
severity: high
languages: [python]
check: {pattern: 'float($$$)', action: warn}
---
# Keep prices and discounts in whole cents
When you compute a price, a discount or a cart total, use integers. A float loses cents.
";

pub struct Story {
    pub root: PathBuf,
    pub engine: Engine,
}

pub fn scene(who: &str, what: &str) {
    say(format!("\n{} {}", style(format!("{who}:")).cyan().bold(), style(what).bold()));
}

pub fn indented(text: &str) {
    say(lines(text.lines(), |line| format!("    {line}")));
}

impl Story {
    fn git(&self, words: &[&str]) -> Step {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"])
            .args(words)
            .current_dir(&self.root);
        // Programs on Windows need `SystemRoot` to start.
        let kept = ["PATH", "SystemRoot"].map(|name| Some((name, std::env::var_os(name)?)));
        let output = git.env_clear().envs(kept.into_iter().flatten()).output()?;
        if output.status.success() {
            Ok(())
        } else {
            Err(format!("git failed: {}", String::from_utf8_lossy(&output.stderr)).into())
        }
    }

    /// Sends an event as Claude Code would, shows the reply, and says whether it was a denial.
    pub fn hook(&self, event: &str, mut payload: Value) -> Step<bool> {
        payload["hook_event_name"] = event.into();
        (payload["session_id"], payload["cwd"]) = ("demo".into(), json!(self.root));
        let reply: Value = serde_json::from_str(
            &self.engine.hook(Host::Claude, None, payload.to_string().as_bytes()).stdout,
        )?;
        let [denial, context] = ["permissionDecisionReason", "additionalContext"]
            .map(|key| reply["hookSpecificOutput"][key].as_str());
        denial.inspect(|reason| indented(&format!("{} {}", style("denied:").red(), safe(reason))));
        context.inspect(|text| indented(&safe(text)));
        Ok(denial.is_some())
    }

    pub fn write(&self, why: &str, path: &str, content: &str) -> Step {
        scene("agent", &format!("{why} ({path})"));
        let (file, call) = (
            self.root.join(path),
            json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": content}}),
        );
        if !self.hook("PreToolUse", call.clone())? {
            fs::create_dir_all(file.parent().unwrap_or(&self.root))?;
            fs::write(file, content)?;
            indented(&style("written").green().to_string());
            self.hook("PostToolUse", call)?;
        }
        Ok(())
    }

    pub fn hand_in(&self) -> Step {
        scene("agent", "phaselock slice done");
        let evidence = self.engine.slice_done()?;
        indented(&view::handed_in(&evidence));
        match evidence.problems.is_empty() {
            true => Ok(()),
            false => Err("the scripted agent's slice did not pass its checks".into()),
        }
    }

    /// Makes a guarded repository of these files and one rule, and prints nothing.
    pub fn begin(scratch: &Path, files: &[(&str, &str)]) -> Step<Self> {
        let mut environment =
            Environment::from_variables(|name| (name == "HOME").then(|| scratch.into()));
        // Anyone may approve here, since the key exists only in the scratch folder.
        (environment.has_terminal, environment.program) = (true, std::env::current_exe()?);
        let root = scratch.join("shop");
        let story = Self { engine: Engine::new(&root, environment), root };
        let common = [("requirements.txt", ""), (".phaselock/rules/money.md", RULE)];
        for (path, content) in files.iter().chain(&common) {
            let file = story.root.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&story.root))?;
            fs::write(file, content)?;
        }
        story.git(&["init"])?;
        story.engine.apply(&story.engine.plan_init(&Setup::default())?)?;
        story.git(&["add", "--all"])?;
        story.git(&["commit", "-m", "Start"])?;
        Ok(story)
    }

    /// Checks, as CI would, that signed reviews cover all that was done.
    pub fn end(&self) -> Outcome {
        scene("CI", "phaselock verify --base HEAD");
        let outcome = self.engine.verify("HEAD", None)?;
        indented(&view::verification::text(&outcome, "HEAD"));
        say("\nTo guard a repository of your own, run `phaselock init` in it.");
        Ok(outcome.uncovered.is_empty())
    }
}
