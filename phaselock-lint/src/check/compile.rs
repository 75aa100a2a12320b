//! Compiles a stored ast-grep rule. Most rules are plain patterns, which take a shorter way.

use std::error::Error;

use ast_grep_config::{DeserializeEnv, Rule, RuleCore, SerializableRuleCore};
use ast_grep_core::{Language, Pattern, matcher::PatternNode, ops};
use ast_grep_language::SupportLang;
use serde::Deserialize;
use serde_json::Value;

/// `stored` has the keys `rule`, `constraints` and `utils`.
pub(super) fn compile(stored: &Value, grammar: SupportLang) -> Result<RuleCore, String> {
    let is_alone = stored["constraints"].is_null() && stored["utils"].is_null();
    match is_alone.then(|| plain(&stored["rule"], grammar)).flatten() {
        Some(rule) => Ok(RuleCore::new(rule)),
        None => in_full(stored, grammar),
    }
}

fn in_full(stored: &Value, grammar: SupportLang) -> Result<RuleCore, String> {
    let rule = SerializableRuleCore::deserialize(stored).map_err(|error| error.to_string())?;
    rule.get_matcher(DeserializeEnv::new(grammar)).map_err(|error| {
        let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        causes.map(ToString::to_string).collect::<Vec<_>>().join(" ")
    })
}

/// A rule that is made of valid patterns, `all` and `any`, and of nothing else.
fn plain(rule: &Value, grammar: SupportLang) -> Option<Rule> {
    let (key, value) = rule.as_object().filter(|keys| keys.len() == 1)?.iter().next()?;
    let parts =
        || value.as_array()?.iter().map(|part| plain(part, grammar)).collect::<Option<Vec<_>>>();
    Some(match (key.as_str(), value.as_str()) {
        ("pattern", Some(text)) => {
            Rule::Pattern(php_call(text, grammar).or_else(|| Pattern::try_new(text, grammar).ok())?)
        }
        ("all", _) => Rule::All(ops::All::new(parts()?)),
        ("any", _) => Rule::Any(ops::Any::new(parts()?)),
        _ => return None,
    })
}

/// A PHP pattern such as `dump($A)` lacks its semicolon, and the parser takes far longer to recover
/// from that than to read the rest. So it is parsed with one, which is then taken off again.
fn php_call(text: &str, grammar: SupportLang) -> Option<Pattern> {
    if grammar != SupportLang::Php || !text.ends_with(')') {
        return None;
    }
    let mut pattern = Pattern::try_new(&format!("{text};"), grammar).ok()?;
    let PatternNode::Internal { kind_id, children } = &mut pattern.node else { return None };
    let is_expression = matches!(&children[..],
        [PatternNode::Internal { children, .. }, _semicolon] if children.len() > 1);
    if !is_expression || *kind_id != statement_kind() {
        return None;
    }
    pattern.node = children.swap_remove(0);
    Some(pattern)
}

fn statement_kind() -> u16 {
    static KIND: std::sync::LazyLock<u16> =
        std::sync::LazyLock::new(|| SupportLang::Php.kind_to_id("expression_statement"));
    *KIND
}

#[cfg(test)]
mod tests {
    use ast_grep_core::tree_sitter::LanguageExt;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_short_way_finds_what_ast_grep_finds() {
        let code = "dump($a); $b = dump(1, 2) + (new Cart($c))->sum(3); echo(4); print(5);
            if (isset($d)) { exit(6); } Log::info(dump()); unset($e); @eval($f); ($g);";
        let tree = SupportLang::Php.ast_grep(code);
        let patterns = "dump($$$)|dump($A)|dump($A);|$A = dump($$$) + $B|new Cart($A)|$A->sum($B)\
            |print($A)|isset($A)|Log::$A($$$)|@eval($A)|($A)|$F($$$)";
        for pattern in patterns.split('|') {
            let stored = json!({"rule": {"all": [{"any": [{"pattern": pattern}]}]}});
            let [short, full] = [compile, in_full].map(|compile| {
                let rule = compile(&stored, SupportLang::Php).unwrap();
                tree.root().find_all(&rule).map(|found| found.range()).collect::<Vec<_>>()
            });
            assert!(!full.is_empty(), "{pattern}");
            assert_eq!(short, full, "{pattern}");
        }
        assert!(php_call("dump($A)", SupportLang::Php).is_some());
    }
}
