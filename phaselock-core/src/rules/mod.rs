//! The project's rule book: the team's files over the packs.

mod audit;
mod import;
mod index;
mod languages;
pub mod packs;
mod propose;
mod stamp;

pub use import::Imported;
use writ::{Problem, RuleBook};

use crate::{
    Engine,
    error::Result,
    project::{Project, RULES},
    store,
};

impl Project<'_> {
    pub fn is_off(&self, id: &str) -> bool {
        self.config.rules.off.iter().any(|glob| fast_glob::glob_match(glob, id))
    }

    /// Corpora in `.jsonl` are large and hold no checks, so the gate leaves them out.
    pub fn rule_book(&self, with_corpora: bool) -> RuleBook {
        let mut book = self.team_rules(with_corpora);
        let own = book.rules.len();
        for (pack, text) in packs::rules(&self.config.packs) {
            let mut one = RuleBook::default();
            one.read(pack, text.as_bytes());
            book.problems.extend(one.problems);
            // A team's rule with the same id replaces the pack's.
            one.rules.retain(|rule| !book.has(&rule.id));
            one.rules.into_iter().for_each(|rule| book.add(rule));
        }
        let mut rules = std::mem::take(&mut book.rules);
        for (n, rule) in rules.iter_mut().enumerate() {
            rule.severity =
                self.config.rules.severity.get(&rule.id).copied().unwrap_or(rule.severity);
            for links in [&mut rule.depends_on, &mut rule.conflicts_with, &mut rule.related] {
                links.retain(|id| !self.is_off(id) && (n < own || book.has(id)));
            }
        }
        rules.retain(|rule| !self.is_off(&rule.id));
        book.rules = rules;
        book
    }

    fn team_rules(&self, with_corpora: bool) -> RuleBook {
        let mut book = RuleBook::default();
        let mut files: Vec<_> =
            store::files_below(&self.root.join(RULES)).map(|file| self.relative(&file)).collect();
        files.retain(|name| RuleBook::reads(name) && (with_corpora || !name.ends_with(".jsonl")));
        files.sort();
        for name in files {
            match std::fs::read(self.root.join(&name)) {
                Ok(content) => book.read(&name, &content),
                Err(error) => book.problems.push(Problem::new(name, error.to_string())),
            }
        }
        book
    }

    pub fn rule_problems(&self) -> Vec<Problem> {
        self.team_rules(true).problems
    }
}

impl Engine {
    /// The rules in force, and the files that could not be read.
    pub fn rules(&self) -> Result<RuleBook> {
        Ok(self.project()?.rule_book(true))
    }
}
