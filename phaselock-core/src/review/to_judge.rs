//! The rules that bear on a slice's diff, and that only the reviewer can decide.

use serde::Serialize;
use writ::Rule;

use super::file_diff::FileDiff;
use crate::rules::bearing::{self, Text, Work};

const MOST_TO_JUDGE: usize = 5;

/// A rule that bears on a diff and has no check. Nothing says that it was broken.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleToJudge {
    /// The rule's id.
    pub id: String,
    /// The rule's title.
    pub title: String,
    /// When the rule applies, and what it asks for.
    pub statement: String,
    /// The changed file that it bears on.
    pub path: String,
    /// The added code that brought it up, unless the kind of file was enough.
    pub cue: Option<String>,
}

pub fn choose(rules: &[Rule], files: &[FileDiff]) -> Vec<RuleToJudge> {
    let kept = files.iter().filter(|file| file.change != "deleted");
    let work = kept.map(|file| {
        let [before, after] = file.texts().unwrap_or_default();
        let text = Text::Written { before, after };
        Work { path: &file.path, is_new: file.change == "added", text }
    });
    let unchecked = rules.iter().filter(|rule| rule.check.is_none());
    let found = bearing::on(unchecked, &Vec::from_iter(work)).into_iter().take(MOST_TO_JUDGE);
    found
        .map(|found| RuleToJudge {
            id: found.rule.id.clone(),
            title: found.rule.title.clone(),
            statement: found.rule.statement.clone(),
            path: found.path.to_owned(),
            cue: (!found.code.is_empty()).then(|| found.code.trim().to_owned()),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::file_diff::of_texts;

    #[test]
    fn five_rules_are_listed_at_most_and_none_that_has_a_check() {
        let mut rules = Vec::from_iter((0..8).map(|n| Rule::new(n.to_string(), "", "")));
        rules.iter_mut().for_each(|rule| rule.cues = vec!["go(".into()]);
        rules[1].check = Some("anything".into());
        let listed = choose(&rules, &[of_texts("a.py", "", "go()\n")]);
        assert_eq!(Vec::from_iter(listed.iter().map(|rule| &rule.id)), ["0", "2", "3", "4", "5"]);
    }
}
