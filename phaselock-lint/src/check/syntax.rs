//! ast-grep rules over tree-sitter's trees.

use std::{collections::HashMap, ops::Range};

use ast_grep_config::RuleCore;
use ast_grep_core::{Matcher, Pattern, matcher::MatcherExt, tree_sitter::LanguageExt};
use ast_grep_language::SupportLang;
use serde_json::Value;

use super::{
    Hit,
    compile::compile,
    hits_at, needles,
    spelling::Spellings,
    surroundings::{Node, Remembering},
    template,
};
use crate::{extension_for, language::extension, language_of};

/// From this many rules on, a second thread compiles them while the first parses the file.
const WORTH_A_THREAD: usize = 16;

/// From this many candidates on, it pays to compile a rule again in a form that remembers.
const WORTH_REMEMBERING: usize = 64;

/// The grammar for a file. Only these grammars are linked in, and ast-grep panics on any other.
fn grammar(path: &str) -> Option<SupportLang> {
    Some(match language_of(path)? {
        "php" => SupportLang::Php,
        "python" => SupportLang::Python,
        "rust" => SupportLang::Rust,
        "javascript" => SupportLang::JavaScript,
        "typescript" if extension(path) == "tsx" => SupportLang::Tsx,
        "typescript" => SupportLang::TypeScript,
        _ => return None,
    })
}

pub(super) fn validate(tree: &str, languages: &[&str], one_is_enough: bool) -> Result<(), String> {
    let value: Value = serde_json::from_str(tree).map_err(|error| error.to_string())?;
    let try_in = |language: &&str| {
        let grammar = grammar(&format!("a.{}", extension_for(language)))?;
        let parses = compile(&value, grammar).and_then(|_| all_parse(&value, grammar));
        Some(parses.map_err(|fault| format!("it does not compile as {language}: {fault}")))
    };
    let outcomes: Vec<_> = languages.iter().filter_map(try_in).collect();
    if outcomes.is_empty() {
        Err("patterns cover php, javascript, typescript, python and rust; use `regex`".into())
    } else if one_is_enough && outcomes.iter().any(Result::is_ok) {
        Ok(())
    } else {
        outcomes.into_iter().collect()
    }
}

/// Fails if any pattern in the rule has a syntax error. ast-grep itself accepts such a pattern,
/// which then never matches.
fn all_parse(rule: &Value, grammar: SupportLang) -> Result<(), String> {
    if let Some(pattern) = rule["pattern"].as_str()
        && Pattern::try_new(pattern, grammar).is_ok_and(|pattern| pattern.has_error())
    {
        return Err(format!("`{pattern}` is not valid code"));
    }
    let mut nested = rule
        .as_array()
        .into_iter()
        .flatten()
        .chain(rule.as_object().into_iter().flat_map(|o| o.values()));
    nested.try_for_each(|nested| all_parse(nested, grammar))
}

/// The line, the column and a description of the first place at which PHP does not parse.
pub(crate) fn php_error(source: &str) -> Option<(u32, u32, String)> {
    if !source.contains("<?") {
        return None;
    }
    let code = template::only_code(source);
    let code = code.split("\n__halt_compiler").next().unwrap_or_default();
    let tree = SupportLang::Php.ast_grep(without_keywords_as_names(code));
    let mut node = Some(tree.root()).filter(|root| root.get_inner_node().has_error())?;
    // An error can span a whole class, so the innermost one is nearest to the mistake.
    loop {
        let inner = node.children().find(|child| child.get_inner_node().has_error());
        let Some(inner) = inner else { break };
        node = inner;
    }
    let message = match node.is_missing() {
        true => format!("PHP syntax error: `{}` is missing", node.kind()),
        false => "PHP syntax error at or after this place".to_owned(),
    };
    let start = node.start_pos();
    Some((start.line() as u32 + 1, start.column(&node) as u32 + 1, message))
}

/// The grammar refuses a keyword as a property or a key inside a string, and PHP 8.4's `exit` as a
/// function. Such a name's first letter becomes `_`, which moves nothing.
fn without_keywords_as_names(code: &str) -> String {
    let after_arrows = code.match_indices("->").map(|(at, _)| at + 2);
    let is_a_key =
        |at: &usize| code[*at..].trim_start_matches(char::is_alphabetic).starts_with(']');
    let keys = code.match_indices('[').map(|(at, _)| at + 1).filter(is_a_key);
    let calls =
        ["exit(", "die("].into_iter().flat_map(|call| code.match_indices(call)).map(|(at, _)| at);
    let mut plain = code.to_owned();
    for at in after_arrows.chain(keys).chain(calls) {
        if code[at..].starts_with(|c: char| c.is_ascii_alphabetic()) {
            plain.replace_range(at..=at, "_");
        }
    }
    plain
}

/// The hits of each rule, from one parse and one walk.
pub(super) fn hits(rules: &[&str], path: &str, source: &str) -> Vec<Result<Vec<Hit>, String>> {
    let Some(grammar) = grammar(path).filter(|_| !rules.is_empty()) else { return Vec::new() };
    let source =
        if grammar == SupportLang::Php { template::only_code(source) } else { source.to_owned() };
    let prepare_all = || {
        let spellings =
            if grammar == SupportLang::Php { Spellings::of(&source) } else { Default::default() };
        let lower = source.to_ascii_lowercase();
        Vec::from_iter(rules.iter().map(|rule| Prepared::new(rule, grammar, &spellings, &lower)))
    };
    let (tree, rules) = std::thread::scope(|scope| {
        let start = || std::thread::Builder::new().spawn_scoped(scope, prepare_all).ok();
        let helper = (rules.len() >= WORTH_A_THREAD).then(start).flatten();
        let tree = grammar.ast_grep(&source);
        (tree, helper.and_then(|helper| helper.join().ok()).unwrap_or_else(prepare_all))
    });
    let anywhere = Places::union(rules.iter().map(|rule| &rule.places));
    let (mut by_kind, mut pending) = (HashMap::<usize, Vec<_>>::new(), vec![tree.root()]);
    while let Some(node) = pending.pop() {
        pending.extend(node.children().filter(|child| anywhere.meet(&child.range())));
        by_kind.entry(node.kind_id().into()).or_default().push((node.range(), node));
    }
    let hits = |Prepared { stored, compiled, places }| {
        let matcher: RuleCore = compiled?;
        let kinds = matcher.potential_kinds();
        let nodes = by_kind
            .iter()
            .filter(|(kind, _)| kinds.as_ref().is_none_or(|kinds| kinds.contains(**kind)));
        let nodes: Vec<_> =
            nodes.flat_map(|(_, nodes)| nodes).filter(|(range, _)| places.meet(range)).collect();
        let remembering = (nodes.len() >= WORTH_REMEMBERING)
            .then(|| Remembering::new(&stored, &matcher, grammar))
            .flatten();
        let matches = |node: &Node| match &remembering {
            Some(remembering) => remembering.matches(node),
            None => matcher.match_node(node.clone()).is_some(),
        };
        let found = nodes.into_iter().filter(|(_, node)| matches(node));
        let mut starts: Vec<_> = found.map(|(range, _)| range.start).collect();
        starts.sort_unstable();
        Ok(hits_at(&source, starts))
    };
    rules.into_iter().map(hits).collect()
}

/// A rule, ready for one file.
struct Prepared {
    stored: Value,
    compiled: Result<RuleCore, String>,
    places: Places,
}

impl Prepared {
    /// Widens a stored rule to the file's spellings, and finds where its words occur in the file.
    fn new(stored: &str, grammar: SupportLang, spellings: &Spellings, lower_source: &str) -> Self {
        // What is not JSON becomes null, which does not compile.
        let mut stored: Value = serde_json::from_str(stored).unwrap_or_default();
        spellings.widen(&mut stored);
        let places = Places::of(&stored["rule"], lower_source);
        Self { compiled: compile(&stored, grammar), stored, places }
    }
}

/// The sorted offsets at which a rule's required words occur, or `None` if it requires no word.
/// A node that contains none of them cannot match, and is skipped: comparing offsets is far cheaper
/// than trying a pattern.
struct Places(Option<Vec<usize>>);

impl Places {
    fn of(rule: &Value, lower: &str) -> Self {
        let words = needles(rule);
        let starts = |word: &String| -> Vec<_> {
            memchr::memmem::find_iter(lower.as_bytes(), &word.to_ascii_lowercase()).collect()
        };
        Self::sorted(words.map(|words| words.iter().flat_map(starts).collect()))
    }

    fn union<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let lists = all.map(|places| places.0.as_deref()).collect::<Option<Vec<_>>>();
        Self::sorted(lists.map(|lists| lists.concat()))
    }

    fn sorted(mut offsets: Option<Vec<usize>>) -> Self {
        offsets.iter_mut().for_each(|offsets| offsets.sort_unstable());
        Self(offsets)
    }

    fn meet(&self, range: &Range<usize>) -> bool {
        self.0.as_ref().is_none_or(|offsets| {
            let next = offsets.partition_point(|at| *at < range.start);
            offsets.get(next).is_some_and(|at| *at < range.end)
        })
    }
}
