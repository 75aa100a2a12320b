//! `phaselock demo`: plays an agent and a person through the workflow. It uses the real engine, in
//! a scratch repository with a throwaway key.

#[cfg(feature = "desk")]
mod at_desk;
mod story;

#[cfg(feature = "desk")]
pub use at_desk::at_desk;
use serde_json::json;
use story::{Step, Story, indented, scene};

use crate::{Outcome, view};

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
const CART: &str = "def total(prices):\n    return sum(prices)\n";
const NEW_CART: &str = "from shop.discount import discounted


def total(prices, percent=0):
    return discounted(sum(prices), percent)
";
const FIRST_TRY: &str =
    "def discounted(cents, percent):\n    return float(cents) * (100 - percent) / 100\n";
const DISCOUNT: &str =
    "def discounted(cents, percent):\n    return cents * (100 - percent) // 100\n";

fn approve(story: &Story) -> Step {
    scene("person", "phaselock approve");
    let pending = story.engine.pending(None)?.ok_or("nothing waits for approval")?;
    indented(&format!(
        "{}\n\nApprove? [y/N] y\n{}",
        view::pending(&pending, view::Extent::Whole),
        story.engine.approve(&pending)?
    ));
    Ok(())
}

pub fn run() -> Outcome {
    let scratch = tempfile::tempdir()?;
    scene("person", "phaselock init");
    let story = Story::begin(scratch.path(), &[("shop/cart.py", CART)])?;
    let rules = story.engine.index_rules(&|_, _| {})?.rules.len();
    indented(&format!("A scratch repository is guarded, with {rules} rules."));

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
    approve(&story)?;

    story.write("jumps ahead to the second slice", "shop/cart.py", NEW_CART)?;
    story.write("writes the first slice", "shop/discount.py", FIRST_TRY)?;
    story.write("fixes the finding", "shop/discount.py", DISCOUNT)?;
    story.hand_in()?;
    story.write("goes on without a review", "shop/cart.py", NEW_CART)?;
    approve(&story)?;
    story.write("writes the second slice", "shop/cart.py", NEW_CART)?;
    story.hand_in()?;
    approve(&story)?;

    story.end()
}
