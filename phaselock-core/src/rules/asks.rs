//! Adds a real prompt to the `asks` of one of the team's rules.

use writ::{Rule, RuleBook};

use super::{book, prompts};
use crate::{
    error::{Result, refuse},
    layout::RULES,
    project::Project,
    state::journal,
    sys::files,
    text::json,
};

/// In characters. A longer prompt is about more than one rule.
const LONGEST_ASK: usize = 300;

/// Adds the prompt to the rule's file, and gives that file's path.
pub fn add(project: &Project, id: &str, prompt: &str) -> Result<String> {
    let ask = Vec::from_iter(prompts::without_secrets(prompt).split_whitespace()).join(" ");
    if ask.is_empty() || ask.chars().count() > LONGEST_ASK {
        return refuse(format!("an ask has 1 to {LONGEST_ASK} characters; write it in by hand"));
    }
    let rule = book::team_rules(project, false).rules.into_iter().find(|rule| rule.id == id);
    let edited = rule.map(|Rule { source, .. }| {
        let text = files::read_source(&project.file(&source))?;
        Some((with_ask(&text, &ask)?, source))
    });
    let Some((text, path)) = edited.flatten() else {
        return refuse(format!(
            "{id} has no file of its own with front matter in {RULES}; write one with that id"
        ));
    };
    files::publish(&project.file(&path), text)?;
    journal::log(project, "ask", &path);
    Ok(path)
}

fn only_rule(text: &str) -> Option<Rule> {
    let mut book = RuleBook::default();
    book.read("rule.md", text.as_bytes());
    book.rules.pop().filter(|_| book.rules.is_empty())
}

/// A rule's text with one more ask, and its other lines and comments as they were. None if the
/// result would differ in anything else.
fn with_ask(text: &str, ask: &str) -> Option<String> {
    let mut rule = only_rule(text)?;
    if rule.asks.iter().any(|known| known == ask) {
        return Some(text.to_owned());
    }
    rule.asks.push(ask.to_owned());
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let is_fence = |at: &usize| lines[*at].trim_start_matches('\u{feff}').trim_end() == "---";
    let closing = (0..lines.len()).filter(is_fence).nth(1)?;
    let start = (0..closing).find(|at| lines[*at].starts_with("asks:")).unwrap_or(closing);
    let is_key = |at: &usize| lines[*at].starts_with(|c: char| c.is_alphabetic() || c == '"');
    let end = (start + 1..closing).find(is_key).unwrap_or(closing);
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let items = rule.asks.iter().map(|ask| format!("  - {}{line_end}", json(ask)));
    let comments = lines[start..end].iter().filter(|line| line.trim_start().starts_with('#'));
    let edited = format!(
        "{}asks:{line_end}{}{}{}",
        lines[..start].concat(),
        String::from_iter(items),
        String::from_iter(comments.copied()),
        lines[end..].concat()
    );
    (only_rule(&edited)? == rule).then_some(edited)
}

#[cfg(test)]
mod tests {
    use super::{only_rule, with_ask};

    #[test]
    fn an_ask_joins_the_list_however_that_is_written() {
        for (keys, expected) in [
            ("", &["why: \"slow\""][..]),
            ("asks: one\n", &["one", "why: \"slow\""]),
            ("asks: [one,\n  two]\nalways: true\n", &["one", "two", "why: \"slow\""]),
            ("asks:\n- one\n# A note\nseverity: low\n", &["one", "why: \"slow\""]),
        ] {
            let text = format!("\u{feff}---\nid: A-1\n{keys}---\n# Title\nText.\n");
            let edited = with_ask(&text.replace('\n', "\r\n"), "why: \"slow\"").unwrap();
            assert_eq!(only_rule(&edited).unwrap().asks, expected);
            assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
            assert_eq!(edited.contains("# A note"), keys.contains("# A note"));
        }
        assert_eq!(with_ask("---\nglobs: a\n---\nUse tabs here.\n", "tabs"), None);
    }
}
