//! The languages that a project is written in.

use std::collections::BTreeSet;

use phaselock_lint::language_of;

use crate::{project::Project, store};

/// These occur in projects of every kind, and say nothing about which rules matter.
const AUXILIARY: [&str; 4] = ["shell", "sql", "css", "xml"];

impl Project<'_> {
    pub fn refresh_languages(&self) -> String {
        let files = self.git().files().unwrap_or_default();
        let languages: BTreeSet<_> = files.iter().filter_map(|file| language_of(file)).collect();
        let text = Vec::from_iter(languages).join(" ");
        let _ = store::write(&self.local("languages"), &text);
        text
    }

    /// The filter for a search: empty, if there is no source language.
    pub fn languages(&self, files_at_hand: &[String]) -> Vec<String> {
        let known = store::read_source(&self.local("languages"))
            .unwrap_or_else(|| self.refresh_languages());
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
}
