//! The languages that a project is written in.

use std::collections::BTreeSet;

use phaselock_lint::language_of;

use crate::{project::Project, sys::files};

/// These languages occur in projects of every kind, so they say nothing about which rules matter.
const AUXILIARY: [&str; 4] = ["shell", "sql", "css", "xml"];

/// Finds the project's languages from its files, and caches their names, separated by spaces.
pub fn refresh(project: &Project) -> String {
    let files = project.git().files().unwrap_or_default();
    let languages: BTreeSet<_> = files.iter().filter_map(|file| language_of(file)).collect();
    let text = Vec::from_iter(languages).join(" ");
    let _ = files::write(&project.local("languages"), &text);
    text
}

/// The languages to limit a search to: the project's, and those of `files_at_hand`. The list is
/// empty, which means no limit, if all of them are auxiliary.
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
