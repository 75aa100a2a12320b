//! The skill's files: writing them, upgrading them, and leaving a team's own version alone.

use std::path::Path;

use super::{
    doctor::{Diagnosis, Health},
    edits::Changes,
};
use crate::sys::files;

pub const SKILLS: [&str; 2] =
    [".claude/skills/phaselock/SKILL.md", ".agents/skills/phaselock/SKILL.md"];

const SKILL: &str = include_str!("../../assets/SKILL.md");

/// The skill of each earlier release.
const EARLIER: [&str; 1] = [include_str!("../../assets/earlier/SKILL-0.1.0.md")];

/// Formatters and git change spacing, line ends and table rules, and none of that is an edit.
fn has_same_words(one: &str, other: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    letters(one) == letters(other)
}

fn is_earlier(text: &str) -> bool {
    !has_same_words(text, SKILL) && EARLIER.iter().any(|earlier| has_same_words(text, earlier))
}

pub fn plan(changes: &mut Changes) {
    for name in SKILLS {
        let file = changes.root.join(name);
        match files::read_source(&file).filter(|text| !text.trim().is_empty()) {
            Some(text) if has_same_words(&text, SKILL) => {}
            Some(text) if !is_earlier(&text) => changes.notes.push(format!(
                "{name} is not as a release wrote it, so it stays. To get this release's skill, \
                 delete it and run `phaselock init` again."
            )),
            _ => drop(changes.set(file, Some(SKILL.into()))),
        }
    }
}

pub fn diagnose(root: &Path) -> Option<Diagnosis> {
    let is_due =
        |name: &&str| files::read_source(&root.join(name)).is_some_and(|it| is_earlier(&it));
    let name = SKILLS.into_iter().find(is_due)?;
    let detail = format!("{name} is from an earlier release; run `phaselock init`");
    Some(Diagnosis::new("skill", Health::Warning, detail))
}
