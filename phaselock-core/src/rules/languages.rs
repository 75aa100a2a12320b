//! The languages that a project is written in.

use std::collections::BTreeSet;

use phaselock_lint::language_of;

use crate::{project::Project, sys::files};

/// These occur in projects of every kind, and say nothing about which rules matter.
const AUXILIARY: [&str; 4] = ["shell", "sql", "css", "xml"];

pub fn refresh(project: &Project) -> String {
    let files = project.git().files().unwrap_or_default();
    let languages: BTreeSet<_> = files.iter().filter_map(|file| language_of(file)).collect();
    let text = Vec::from_iter(languages).join(" ");
    let _ = files::write(&project.local("languages"), &text);
    text
}

/// The filter for a search: empty, if there is no source language.
pub fn for_search(project: &Project, files_at_hand: &[String]) -> Vec<String> {
    let known = files::read_source(&project.local("languages")).unwrap_or_else(|| refresh(project));
    let mut languages: BTreeSet<_> = known
        .split_whitespace()
        .chain(files_at_hand.iter().filter_map(|file| language_of(file)))
        .collect();
    if languages.iter().all(|language| AUXILIARY.contains(language)) {
        return Vec::new();
    }
    languages.extend(languages.contains("typescript").then_some("javascript"));
    languages.into_iter().map(str::to_owned).collect()
}
