//! Globs in stored plans, rules and settings must keep their meaning. Each dialect is compared
//! with a frozen formula, which must not be edited to follow the crate.

use fast_glob::glob_match;
use phaselock_glob::Dialect;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

#[test]
fn the_dialects_differ_as_documented() {
    // The verdicts are those of PLAN, RULE and PLAIN.
    for (glob, path, verdicts) in [
        ("src/*.py", "src/a.py", [true, true, true]),
        ("src/*.py", "src/a/b.py", [false, false, false]),
        ("src/**", "src/a/b.py", [true, true, true]),
        ("?.{js,ts}", "a.ts", [true, true, true]),
        ("*.py", "A.PY", [false, false, false]),
        ("*.py", "src/a.py", [false, true, false]),
        ("Dockerfile", "web/Dockerfile", [false, true, false]),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", [true, false, false]),
        ("app/[id]/*.tsx", "app/i/page.tsx", [false, true, true]),
        ("!*.py", "a.js", [false, true, true]),
        ("!*.py", "!a.py", [true, false, false]),
        ("{a,b}.py", "{a,b}.py", [true, false, false]),
    ] {
        let dialects = [Dialect::PLAN, Dialect::RULE, Dialect::PLAIN];
        assert_eq!(dialects.map(|dialect| dialect.matches(glob, path)), verdicts, "{glob} {path}");
    }
}

#[test]
fn each_dialect_expands_its_own_shorthand() {
    for (text, plan, rule) in [
        ("./src/", "src/**", "src/**"),
        ("/src/a.py", "/src/a.py", "src/a.py"),
        (r"src\a.py", "src/a.py", r"src\a.py"),
        (".", "**", "."),
    ] {
        assert_eq!(Dialect::PLAN.normalise(text), plan);
        assert_eq!(Dialect::RULE.normalise(text), rule);
        assert_eq!(Dialect::PLAIN.normalise(text), text);
    }
}

#[test]
fn an_unclosed_bracket_is_valid_only_where_brackets_are_ordinary() {
    assert_eq!(Dialect::PLAN.validate("a[b"), Ok(()));
    assert!(Dialect::RULE.validate("a[b").is_err());
    assert!(Dialect::PLAN.validate("a{b").unwrap_err().to_string().contains("unclosed brace"));
}

fn frozen_plan_form(text: &str) -> String {
    let text = text.trim().replace('\\', "/");
    let mut parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if text.ends_with('/') || text == "." {
        parts.push("**");
    }
    format!("{}{}", if text.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

fn frozen_plan_escape(glob: &str) -> String {
    glob.replace('[', "\\[").replace('!', "\\!")
}

fn frozen_plan_match(glob: &str, path: &str) -> bool {
    let wildcards = ['*', '?', '{'];
    glob == path
        || (glob.contains(wildcards)
            && path.starts_with(glob.split(wildcards).next().unwrap_or_default())
            && glob_match(frozen_plan_escape(glob), path))
}

fn frozen_rule_form(glob: &str) -> String {
    glob.trim_start_matches("./").trim_start_matches('/').to_owned()
        + if glob.ends_with('/') { "**" } else { "" }
}

fn frozen_rule_match(glob: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    glob_match(glob, if glob.contains('/') { path } else { name })
}

/// Pieces of a glob, each beside a piece of a path that it matches in some dialect.
const PIECES: [(&str, &str); 19] = [
    ("a", "a"),
    ("é", "é"),
    (".", "."),
    (" ", " "),
    ("/", "/"),
    ("./", ""),
    ("\\", "/"),
    ("*", "ab"),
    ("**", "a/b"),
    ("?", "b"),
    ("{a,b}", "b"),
    ("{a,b}", "{a,b}"),
    ("[ab]", "a"),
    ("[ab]", "[ab]"),
    ("!", "!"),
    ("[", "["),
    ("{", "{"),
    ("}", "}"),
    ("", "b/"),
];

/// A glob and a path made of matching pieces, because unrelated ones would almost never match.
fn globs_and_paths() -> impl Strategy<Value = (String, String)> {
    vec(select(&PIECES[..]), 0..6).prop_map(|pieces| pieces.into_iter().unzip())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn plan_globs_keep_their_meaning((text, path) in globs_and_paths()) {
        let glob = Dialect::PLAN.normalise(&text);
        prop_assert_eq!(&glob, &frozen_plan_form(&text));
        prop_assert_eq!(Dialect::PLAN.matches(&glob, &path), frozen_plan_match(&glob, &path));
        prop_assert_eq!(
            Dialect::PLAN.validate(&glob).map_err(|error| error.to_string()),
            fast_glob::validate(frozen_plan_escape(&glob)).map_err(|error| error.to_string())
        );
    }

    #[test]
    fn rule_globs_keep_their_meaning((glob, path) in globs_and_paths()) {
        prop_assert_eq!(Dialect::RULE.normalise(&glob), frozen_rule_form(&glob));
        prop_assert_eq!(Dialect::RULE.matches(&glob, &path), frozen_rule_match(&glob, &path));
    }

    #[test]
    fn plain_globs_keep_their_meaning((glob, path) in globs_and_paths()) {
        prop_assert_eq!(Dialect::PLAIN.matches(&glob, &path), glob_match(&glob, &path));
    }
}
