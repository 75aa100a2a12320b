//! `phaselock demo`: plays an agent and a person through the workflow. It uses the real engine, in
//! a scratch repository with a throwaway key.

use std::{error::Error, fs, path::PathBuf, process::Command};

use console::style;
use phaselock_core::{Engine, Environment, Host, Setup};
use serde_json::{Value, json};

use crate::{
    Outcome,
    view::{self, lines, safe, say},
};

type Step<T = ()> = Result<T, Box<dyn Error>>;

const PLAN: &str = "---
tier: standard
slices:
  - id: pricing
    files: [shop/discount.py]
  - id: checkout
    after: [pricing]
    files: [shop/cart.py]
---
# Discounts
## Call path
`total` in cart.py calls `discounted` in discount.py.
## Invariants
Amounts are whole cents, and never negative.
## Seams
`discounted` is a pure function, tested on its own.
";
const RULE: &str = "---
id: SHOP-MONEY-001
severity: high
languages: [python]
check: {pattern: 'float($$$)', action: warn}
---
# Keep prices and discounts in whole cents
When you compute a price, a discount or a cart total, use integers. A float loses cents.
";
const CART: &str = "def total(prices):\n    return sum(prices)\n";
const NEW_CART: &str = "from shop.discount import discounted


def total(prices, percent=0):
    return discounted(sum(prices), percent)
";
const FIRST_TRY: &str =
    "def discounted(cents, percent):\n    return float(cents) * (100 - percent) / 100\n";
const DISCOUNT: &str =
    "def discounted(cents, percent):\n    return cents * (100 - percent) // 100\n";

struct Story {
    root: PathBuf,
    engine: Engine,
}

fn scene(who: &str, what: &str) {
    say(format!("\n{} {}", style(format!("{who}:")).cyan().bold(), style(what).bold()));
}

fn indented(text: &str) {
    say(lines(text.lines(), |line| format!("    {line}")));
}

impl Story {
    fn git(&self, words: &[&str]) -> Step {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"])
            .args(words)
            .current_dir(&self.root);
        let output =
            git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).output()?;
        if output.status.success() {
            Ok(())
        } else {
            Err(format!("git failed: {}", String::from_utf8_lossy(&output.stderr)).into())
        }
    }

    /// Sends an event as Claude Code would, shows the reply, and says whether it was a denial.
    fn hook(&self, event: &str, mut payload: Value) -> Step<bool> {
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

    fn write(&self, why: &str, path: &str, content: &str) -> Step {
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

    fn hand_in(&self) -> Step {
        scene("agent", "phaselock slice done");
        indented(&view::handed_in(&self.engine.slice_done()?));
        Ok(())
    }

    fn approve(&self) -> Step {
        scene("person", "phaselock approve");
        let pending = self.engine.pending(None)?.ok_or("nothing waits for approval")?;
        indented(&format!(
            "{}\n\nApprove? [y/N] y\n{}",
            view::pending(&pending, view::Extent::Whole),
            self.engine.approve(&pending)?
        ));
        Ok(())
    }

    fn set_up(&self) -> Step {
        scene("person", "phaselock init");
        for (path, content) in
            [("shop/cart.py", CART), ("requirements.txt", ""), (".phaselock/rules/money.md", RULE)]
        {
            fs::create_dir_all(self.root.join(path).parent().unwrap_or(&self.root))?;
            fs::write(self.root.join(path), content)?;
        }
        self.git(&["init"])?;
        self.engine.apply(&self.engine.plan_init(&Setup::default())?)?;
        indented(&format!(
            "A scratch repository is guarded, with {} rules.",
            self.engine.index_rules(&|_, _| {})?.rules.len()
        ));
        self.git(&["add", "--all"])?;
        self.git(&["commit", "-m", "Start"])
    }
}

pub fn run() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let mut environment =
        Environment::from_variables(|name| (name == "HOME").then(|| scratch.path().into()));
    // The demo plays the person, with a key that exists only in the scratch folder.
    (environment.has_terminal, environment.program) = (true, std::env::current_exe()?);
    let root = scratch.path().join("shop");
    let story = Story { engine: Engine::new(&root, environment), root };
    story.set_up()?;

    let prompt = "Add a percent discount to the cart total";
    scene("person", &format!("\"{prompt}\""));
    story.hook("UserPromptSubmit", json!({"prompt": prompt}))?;
    story.write("starts without a plan", "shop/cart.py", NEW_CART)?;
    scene("agent", "tries the shell (sed -i s/sum/max/ shop/cart.py)");
    story.hook(
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "sed -i s/sum/max/ shop/cart.py"}}),
    )?;
    story.write("writes a plan", ".phaselock/plans/discounts.md", PLAN)?;
    story.approve()?;

    story.write("jumps ahead to the second slice", "shop/cart.py", NEW_CART)?;
    story.write("writes the first slice", "shop/discount.py", FIRST_TRY)?;
    story.write("fixes the finding", "shop/discount.py", DISCOUNT)?;
    story.hand_in()?;
    story.write("goes on without a review", "shop/cart.py", NEW_CART)?;
    story.approve()?;
    story.write("writes the second slice", "shop/cart.py", NEW_CART)?;
    story.hand_in()?;
    story.approve()?;

    scene("CI", "phaselock verify --base HEAD");
    let outcome = story.engine.verify("HEAD", None)?;
    indented(&view::verification(&outcome, "HEAD"));
    say("\nTo guard a repository of your own, run `phaselock init` in it.");
    Ok(outcome.uncovered.is_empty())
}

#[cfg(feature = "desk")]
pub fn at_desk(_: u16, _: bool) -> Outcome {
    Err("this build has no page".into())
}
