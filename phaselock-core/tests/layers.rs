//! The modules of this crate depend one way. This reads the source, so a fault is named by file.

#![allow(clippy::unwrap_used)]

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

/// Each module may use only those before it, which also rules out every cycle.
const ORDER: [&str; 21] = [
    "error", "text", "sys", "layout", "config", "host", "project", "tree", "state", "rules",
    "magento", "lint", "plan", "access", "ledger", "review", "setup", "status", "desk", "hook",
    "engine",
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// Each source file but `lib.rs`, as its path below `src` and its code without comments.
fn modules() -> Vec<(String, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let name = file.strip_prefix(&src).unwrap().to_str().unwrap().replace('\\', "/");
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        (name, code.collect::<Vec<_>>().join("\n"))
    };
    sources(&src).into_iter().map(read).filter(|(name, _)| name != "lib.rs").collect()
}

/// The first names of `a::b`, or of `{a::b, c::{d, e}}`, at the start of `text`.
fn first_names(text: &str) -> Vec<String> {
    let word = |text: &str| {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    if !text.starts_with('{') {
        return vec![word(text)];
    }
    let (mut names, mut depth) = (Vec::<String>::new(), 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (c, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => names.push(word(&text[at + 1..])),
            _ => {}
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// What a file takes from the crate's root, by `crate::` or by enough of `super::`.
fn used_by(file: &str, code: &str) -> BTreeSet<String> {
    let depth = file.trim_end_matches("/mod.rs").split('/').count();
    // A file's own tests reach it by `super::*`, which names nothing.
    let roots = Regex::new(&format!(r"\b(crate::|(super::){{{depth}}})")).unwrap();
    let names = roots.find_iter(code).flat_map(|root| first_names(&code[root.end()..]));
    names.filter(|name| !name.is_empty()).collect()
}

fn faults(file: &str, code: &str) -> Vec<String> {
    let rank = |name: &str| ORDER.iter().position(|known| *known == name);
    let Some(own) = rank(file.split(['/', '.']).next().unwrap()) else {
        return vec![format!("{file} belongs to no module in ORDER")];
    };
    // A name that `lib.rs` re-exports would hide which module it comes from.
    let is_fault = |name: &String| rank(name).is_none_or(|used| used > own);
    let wrong = used_by(file, code).into_iter().filter(is_fault);
    wrong.map(|name| format!("{file} uses crate::{name}")).collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let modules = modules();
    assert!(modules.len() > ORDER.len());
    let found: Vec<_> = modules.iter().flat_map(|(file, code)| faults(file, code)).collect();
    assert_eq!(found, Vec::<String>::new());
}

#[test]
fn an_upward_edge_is_found_however_it_is_written() {
    for code in [
        "use crate::review::view;",
        "use crate::{\n    sys::{files, git},\n    review::view,\n};",
        "let x = crate::review::view::current(project);",
        "use super::super::review;",
    ] {
        assert_eq!(faults("tree/diff.rs", code), ["tree/diff.rs uses crate::review"], "{code}");
    }
    assert_eq!(faults("tree/mod.rs", "use crate::Engine;"), ["tree/mod.rs uses crate::Engine"]);
    assert!(faults("tree/diff.rs", "use crate::{sys::{review}, text};").is_empty());
}

#[test]
fn each_type_has_its_methods_in_one_file() {
    let block = Regex::new(r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{").unwrap();
    let mut blocks = 0;
    for (file, code) in modules() {
        for name in block.captures_iter(&code).map(|found| found[1].to_owned()) {
            let definition = Regex::new(&format!(r"\b(struct|enum) {name}\b")).unwrap();
            assert!(definition.is_match(&code), "{file} adds methods to {name}");
            blocks += 1;
        }
    }
    assert!(blocks > 0);
}
