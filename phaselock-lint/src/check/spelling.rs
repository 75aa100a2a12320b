//! In PHP, `\var_dump(…)` and `VAR_DUMP(…)` call `var_dump`, so a pattern for it covers them.

use std::{borrow::Cow, collections::BTreeSet};

use serde_json::{Value, json};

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

    /// The ast-grep rule, with these spellings beside each pattern that starts with a call.
    pub fn widen<'r>(&self, rule: &'r str) -> Cow<'r, str> {
        let lower = rule.to_ascii_lowercase();
        let may_apply = self.0.iter().any(|name| {
            lower.contains(&format!("\"{}(", name.trim_start_matches('\\').to_ascii_lowercase()))
        });
        let Some(mut rule) = may_apply.then(|| serde_json::from_str(rule).ok()).flatten() else {
            return rule.into();
        };
        self.visit(&mut rule);
        rule.to_string().into()
    }

    fn visit(&self, rule: &mut Value) {
        match rule {
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit(item)),
            Value::Object(keys) => {
                keys.values_mut().for_each(|value| self.visit(value));
                let call = keys
                    .get("pattern")
                    .and_then(Value::as_str)
                    .and_then(|pattern| pattern.split_once('('));
                if let Some((name, rest)) = call.filter(|_| !keys.contains_key("any")) {
                    let others =
                        self.0.iter().copied().filter(|other| {
                            other.trim_start_matches('\\').eq_ignore_ascii_case(name)
                        });
                    let patterns = others
                        .chain([name])
                        .map(|name| json!({"pattern": format!("{name}({rest}")}))
                        .collect();
                    keys.remove("pattern");
                    keys.insert("any".into(), patterns);
                }
            }
            _ => {}
        }
    }
}
