//! Finds values that are valid YAML, but were typed in a way that makes a rule match nothing.

use phaselock_lint::language_of;
use serde_json::{Value, json};
use writ::{Problem, Rule};

pub fn in_rule(rule: &Rule) -> Vec<Problem> {
    let Rule { languages, paths, cues, check, .. } = rule;
    let keys = json!({"languages": languages, "paths": paths, "cues": cues, "check": check});
    let problem = |(key, text): (&str, &str)| {
        let repair = repair(key, text)?;
        let message =
            format!("{text:?} under `{key}` in rule {} matches nothing; {repair}", rule.id);
        Some(Problem::new(&rule.source, message))
    };
    texts("", &keys).into_iter().filter_map(problem).collect()
}

/// Every text in a value, each with the nearest key above it.
fn texts<'a>(key: &'a str, value: &'a Value) -> Vec<(&'a str, &'a str)> {
    match value {
        Value::String(text) => vec![(key, text)],
        Value::Array(items) => items.iter().flat_map(|item| texts(key, item)).collect(),
        Value::Object(keys) => keys.iter().flat_map(|(key, value)| texts(key, value)).collect(),
        _ => Vec::new(),
    }
}

fn repair(key: &str, text: &str) -> Option<String> {
    const AS_A_LIST: &str = "write a list in brackets, such as [a, b]";
    let is_quoted = text.starts_with(['“', '‘', '„']) && text.ends_with(['”', '’', '“']);
    let mut words = text.split_whitespace();
    let repair = match key {
        "message" | "script" | "command" => return None,
        _ if is_quoted && text.contains(char::is_alphanumeric) => "use straight quotes",
        _ if text.contains('\u{8}') => "put it in single quotes, in which `\\b` is no backspace",
        "languages" if text.contains(',') => AS_A_LIST,
        "languages" => {
            let name = language_of(&format!("a.{text}"))?;
            return (!name.eq_ignore_ascii_case(text)).then(|| format!("write `{name}`"));
        }
        "paths" | "exclude" if text.contains(", ") && !text.contains('{') => AS_A_LIST,
        "paths" | "exclude" if text.contains('\\') && !text.contains('/') => "use `/` in a path",
        "invokes" if words.clone().any(|word| word.ends_with(',')) => AS_A_LIST,
        "invokes" | "unless" if words.any(|word| word.starts_with(['–', '—'])) => {
            "start an option with plain hyphens"
        }
        _ => return None,
    };
    Some(repair.to_owned())
}

#[cfg(test)]
mod tests {
    use super::repair;

    #[test]
    fn a_slip_of_the_keyboard_gets_its_repair() {
        for (key, text, advice) in [
            ("regex", "“TODO”", "straight quotes"),
            ("regex", "\u{8}TODO\u{8}", "single quotes"),
            ("languages", "python, javascript", "brackets"),
            ("languages", "py", "`python`"),
            ("paths", "src/**, lib/**", "brackets"),
            ("exclude", r"src\*.py", "`/`"),
            ("invokes", "npm, npx", "brackets"),
            ("invokes", "npm install –force", "hyphens"),
        ] {
            assert!(repair(key, text).is_some_and(|it| it.contains(advice)), "{text}");
        }
    }

    #[test]
    fn what_may_be_meant_is_left_alone() {
        for (key, text) in [
            ("regex", "“|”"),
            ("regex", r"\bTODO, later\b"),
            ("message", "“Soon” is not a date, says “Ann”"),
            ("languages", "go"),
            ("languages", "elixir"),
            ("paths", r"app/\[id\]/*.{ts, tsx}"),
            ("cues", "f(a, b)"),
        ] {
            assert_eq!(repair(key, text), None, "{text}");
        }
    }
}
