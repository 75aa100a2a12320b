//! In PHP, `\var_dump(…)` and `VAR_DUMP(…)` call `var_dump`, so a pattern for it covers them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

/// The names that a file calls with a leading backslash or a capital.
#[derive(Default)]
pub(super) struct Spellings<'a>(BTreeSet<&'a str>);

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '\\'
}

impl<'a> Spellings<'a> {
    pub fn of(source: &'a str) -> Self {
        let called = source.split('(').filter_map(|before| {
            let before = before.trim_end();
            let start = before.trim_end_matches(is_in_name);
            (!start.ends_with(['>', ':', '$'])).then(|| &before[start.len()..])
        });
        Self(
            called
                .filter(|name| name.contains(|c: char| c == '\\' || c.is_ascii_uppercase()))
                .collect(),
        )
    }

    /// Makes each pattern in an ast-grep rule that starts with a call match these spellings too.
    /// Returns whether the rule changed.
    pub fn widen(&self, rule: &mut Value) -> bool {
        let mut changed = false;
        match rule {
            Value::Array(items) => items.iter_mut().for_each(|item| changed |= self.widen(item)),
            Value::Object(keys) => {
                keys.values_mut().for_each(|value| changed |= self.widen(value));
                if let Some(alternatives) = self.alternatives(keys) {
                    keys.remove("pattern");
                    keys.insert("any".into(), alternatives);
                    changed = true;
                }
            }
            _ => {}
        }
        changed
    }

    /// One pattern for each spelling of the function that the rule's `pattern` calls, if the file
    /// has another spelling and the rule's `any` key is free to hold them.
    fn alternatives(&self, rule: &Map<String, Value>) -> Option<Value> {
        let (name, rest) = rule.get("pattern")?.as_str()?.split_once('(')?;
        let is_same = |other: &&str| other.trim_start_matches('\\').eq_ignore_ascii_case(name);
        let mut others = self.0.iter().copied().filter(is_same).peekable();
        if others.peek().is_none() || rule.contains_key("any") {
            return None;
        }
        Some(
            others.chain([name]).map(|name| json!({"pattern": format!("{name}({rest}")})).collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_that_the_file_spells_differently_are_widened() {
        let mut rule = json!({"all": [{"pattern": "dump($A)"}, {"pattern": "other($A)"}]});
        assert!(!Spellings::of("dump(1); $a->Dump(2);").widen(&mut rule));
        assert!(Spellings::of(r"\DUMP(1);").widen(&mut rule));
        let either = json!({"any": [{"pattern": r"\DUMP($A)"}, {"pattern": "dump($A)"}]});
        assert_eq!(rule, json!({"all": [either, {"pattern": "other($A)"}]}));
    }
}
