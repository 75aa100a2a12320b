//! Matches an ast-grep rule, and remembers what it has learned of each node's ancestors and
//! siblings. ast-grep searches those again for every candidate, which is quadratic in a long file.

use std::{borrow::Cow, cell::RefCell, collections::HashMap};

use ast_grep_config::{DeserializeEnv, Rule, RuleCore};
use ast_grep_core::{Matcher, meta_var::MetaVarEnv, tree_sitter::StrDoc};
use ast_grep_language::SupportLang;
use serde_json::{Map, Value, json};

pub(super) type Node<'t> = ast_grep_core::Node<'t, StrDoc<SupportLang>>;
type Captures<'c, 't> = Cow<'c, MetaVarEnv<'t, StrDoc<SupportLang>>>;

/// The keys that hold other rules, in the order in which ast-grep tries them.
const NESTING: [&str; 8] = ["all", "any", "not", "matches", "inside", "has", "precedes", "follows"];

/// A utility may refer to itself, so below this depth the rest is left to ast-grep.
const DEEPEST: usize = 8;

/// A rule for the nodes of one tree.
pub(super) struct Remembering {
    test: Test,
    constraints: HashMap<String, Rule>,
}

enum Test {
    ByAstGrep(Rule),
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    /// `known` says of each ancestor whether it matches.
    Inside {
        outer: Box<Test>,
        parents: usize,
        known: RefCell<HashMap<usize, bool>>,
    },
    /// `known` holds for each parent the starts of its children that match.
    Beside {
        other: Box<Test>,
        is_earlier: bool,
        known: RefCell<HashMap<usize, Vec<usize>>>,
    },
}

impl Remembering {
    /// `compiled` is what `stored` compiles to.
    pub fn new(stored: &Value, compiled: &RuleCore, grammar: SupportLang) -> Option<Self> {
        let reader = Reader { names: compiled.get_env(grammar), utils: &stored["utils"] };
        let constraints = stored["constraints"].as_object().into_iter().flatten();
        let constraints =
            constraints.map(|(name, rule)| Some((name.clone(), reader.by_ast_grep(rule.clone())?)));
        let constraints = constraints.collect::<Option<_>>()?;
        Some(Self { test: reader.test(&stored["rule"], 0)?, constraints })
    }

    pub fn matches(&self, node: &Node) -> bool {
        let mut captures = Cow::Owned(MetaVarEnv::new());
        self.test.holds(node, &mut captures)
            && captures.to_mut().match_constraints(&self.constraints)
    }
}

struct Reader<'a> {
    names: DeserializeEnv<SupportLang>,
    utils: &'a Value,
}

impl Reader<'_> {
    fn by_ast_grep(&self, rule: Value) -> Option<Rule> {
        self.names.deserialize_rule(serde_json::from_value(rule).ok()?).ok()
    }

    fn test(&self, rule: &Value, depth: usize) -> Option<Test> {
        let mut own: Map<_, _> = rule.as_object()?.clone();
        own.remove("stopBy");
        let nested = NESTING.map(|key| own.remove_entry(key));
        let own = (!own.is_empty()).then(|| self.by_ast_grep(own.into()).map(Test::ByAstGrep));
        let nested = nested.into_iter().flatten().map(|(key, value)| {
            let remembering = (depth < DEEPEST).then(|| self.nested(&key, &value, depth + 1));
            let by_ast_grep = || self.by_ast_grep(json!({&key: value})).map(Test::ByAstGrep);
            remembering.flatten().or_else(by_ast_grep)
        });
        own.into_iter().chain(nested).collect::<Option<_>>().map(Test::All)
    }

    /// None, if there is nothing to remember, or if the answer depends on more than the node.
    fn nested(&self, key: &str, value: &Value, depth: usize) -> Option<Test> {
        let one = |rule| self.test(rule, depth);
        let each = || value.as_array()?.iter().map(one).collect::<Option<_>>();
        let depends_on_the_node_alone = || {
            value["field"].is_null()
                && !captures(value)
                && !(has_key(value, "matches") && captures(self.utils))
        };
        let stop = value.get("stopBy").map_or(Some("neighbor"), Value::as_str);
        Some(match (key, stop) {
            ("all", _) => Test::All(each()?),
            ("any", _) => Test::Any(each()?),
            ("not", _) => Test::Not(one(value)?.into()),
            ("matches", _) => one(&self.utils[value.as_str()?])?,
            ("inside", Some(stop)) if depends_on_the_node_alone() => Test::Inside {
                outer: one(value)?.into(),
                parents: if stop == "end" { usize::MAX } else { 1 },
                known: RefCell::default(),
            },
            ("precedes" | "follows", Some("end")) if depends_on_the_node_alone() => Test::Beside {
                other: one(value)?.into(),
                is_earlier: key == "follows",
                known: RefCell::default(),
            },
            _ => return None,
        })
    }
}

fn any_entry(value: &Value, is_it: &dyn Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any_entry(item, is_it)),
        Value::Object(keys) => keys.iter().any(|(key, it)| is_it(key, it) || any_entry(it, is_it)),
        _ => false,
    }
}

fn has_key(value: &Value, name: &str) -> bool {
    any_entry(value, &|key, _| key == name)
}

/// Whether a pattern in it has a name such as `$A`, which may be bound elsewhere in the rule.
fn captures(value: &Value) -> bool {
    let is_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_uppercase());
    any_entry(value, &|key, text| {
        key == "pattern" && text.to_string().split('$').skip(1).any(is_name)
    })
}

impl Test {
    /// `captures` changes only if the test holds.
    fn holds<'t>(&self, node: &Node<'t>, captures: &mut Captures<'_, 't>) -> bool {
        let alone =
            |test: &Test, node: &Node<'t>| test.holds(node, &mut Cow::Owned(MetaVarEnv::new()));
        let mut tried = Cow::Borrowed(captures.as_ref());
        let holds = match self {
            Self::ByAstGrep(rule) => rule.match_node_with_env(node.clone(), &mut tried).is_some(),
            Self::All(tests) => tests.iter().all(|test| test.holds(node, &mut tried)),
            Self::Any(tests) => tests.iter().any(|test| test.holds(node, &mut tried)),
            Self::Not(test) => !test.holds(node, &mut tried),
            Self::Inside { outer, parents, known } => node.ancestors().take(*parents).any(|it| {
                *known.borrow_mut().entry(it.node_id()).or_insert_with(|| alone(outer, &it))
            }),
            Self::Beside { other, is_earlier, known } => node.parent().is_some_and(|parent| {
                let mut known = known.borrow_mut();
                let starts = known.entry(parent.node_id()).or_insert_with(|| {
                    let matching = parent.children().filter(|child| alone(other, child));
                    matching.map(|child| child.range().start).collect()
                });
                match is_earlier {
                    true => starts.first().is_some_and(|start| *start < node.range().start),
                    false => starts.last().is_some_and(|start| *start > node.range().start),
                }
            }),
        };
        if let (true, Cow::Owned(gained)) = (holds, tried) {
            *captures = Cow::Owned(gained);
        }
        holds
    }
}

#[cfg(test)]
mod tests {
    use ast_grep_core::{matcher::MatcherExt, tree_sitter::LanguageExt};
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::{super::compile::compile, *};

    fn rule() -> impl Strategy<Value = Value> {
        let atoms = vec![
            json!({"kind": "expression_statement"}),
            json!({"kind": "compound_statement"}),
            json!({"regex": "^open"}),
            json!({"pattern": "show($A)"}),
            json!({"pattern": "open($A);"}),
            json!({"pattern": "show($$$)"}),
            json!({"matches": "guard"}),
        ];
        select(atoms).prop_recursive(4, 12, 2, |inner| {
            let relations = select(&["inside", "has", "precedes", "follows"][..]);
            let stops = select(vec![json!("end"), json!("neighbor"), json!({"regex": "^if"})]);
            prop_oneof![
                1 => (select(&["all", "any"][..]), vec(inner.clone(), 1..3))
                    .prop_map(|(key, rules)| json!({key: rules})),
                1 => inner.clone().prop_map(|rule| json!({"not": rule})),
                3 => (inner.clone(), relations, inner, stops).prop_map(|parts| {
                    let (mut rule, key, mut other, stop) = parts;
                    other["stopBy"] = stop;
                    rule[key] = other;
                    rule
                }),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn it_matches_the_nodes_that_ast_grep_matches(rule in rule()) {
            let code = "show(1); open(1); show(1); if ($a) { show(2); open(2); { show(1); } }
                function f() { open(3); show(show(3)); } show(2);";
            let guard = json!({"kind": "if_statement", "has": {"regex": "^open", "stopBy": "end"}});
            let stored = json!({"rule": rule, "utils": {"guard": guard}});
            let compiled = compile(&stored, SupportLang::Php).unwrap();
            let remembering = Remembering::new(&stored, &compiled, SupportLang::Php).unwrap();
            let tree = SupportLang::Php.ast_grep(code);
            // The root is left out, because ast-grep takes its children for its siblings.
            for node in tree.root().dfs().skip(1) {
                let expected = compiled.match_node(node.clone()).is_some();
                prop_assert_eq!(remembering.matches(&node), expected, "{}", node.text());
            }
        }
    }
}
