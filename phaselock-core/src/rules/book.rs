//! The project's rule book: the team's own rules, and those of the chosen packs.

use phaselock_glob::Dialect;
use phaselock_lint::Check;
use writ::{Rule, RuleBook};

use super::{folders, packs, sources, storefront};
use crate::{layout::RULES, project::Project, sys::files};

/// Whether the config switches this rule off.
pub fn is_off(project: &Project, id: &str) -> bool {
    project.config.rules.off.iter().any(|glob| Dialect::PLAIN.matches(glob, id))
}

/// Loads the rules in force. The gate passes `with_corpora: false` to skip `.jsonl` files and
/// `rules.sources`, which take time to read and hold no checks.
pub fn load(project: &Project, with_corpora: bool) -> RuleBook {
    let mut book = team_rules(project, with_corpora);
    if with_corpora {
        add_sources(project, &mut book);
    }
    book.rules.iter_mut().for_each(|rule| folders::widen(&project.root, rule));
    let (own, luma_themes) = (book.rules.len(), storefront::luma_themes(project));
    for (pack, text) in packs::rules(&project.config.packs) {
        let mut one = RuleBook::default();
        one.read(pack, text.as_bytes());
        book.problems.extend(one.problems);
        // A team's rule with the same id replaces the pack's.
        one.rules.retain(|rule| !book.has(&rule.id));
        for mut rule in one.rules {
            if project.config.is_hyva() {
                storefront::narrow(&mut rule, pack, &luma_themes);
            }
            book.add(rule);
        }
    }
    let mut rules = std::mem::take(&mut book.rules);
    for (n, rule) in rules.iter_mut().enumerate() {
        rule.severity =
            project.config.rules.severity.get(&rule.id).copied().unwrap_or(rule.severity);
        for links in [&mut rule.depends_on, &mut rule.conflicts_with, &mut rule.related] {
            links.retain(|id| !is_off(project, id) && (n < own || book.has(id)));
        }
    }
    rules.retain(|rule| !is_off(project, &rule.id));
    book.rules = rules;
    book
}

/// The rules in `.phaselock/rules`, without the packs or the config's overrides.
pub fn team_rules(project: &Project, with_corpora: bool) -> RuleBook {
    let mut book = RuleBook::default();
    let mut files: Vec<_> =
        files::files_below(&project.root.join(RULES)).map(|file| project.relative(&file)).collect();
    files.retain(|name| RuleBook::reads(name) && (with_corpora || !name.ends_with(".jsonl")));
    files.sort();
    for name in files {
        match std::fs::read(project.root.join(&name)) {
            Ok(content) => book.read(&name, &content),
            Err(error) => book.problems.push(writ::Problem::new(name, error.to_string())),
        }
    }
    book
}

/// Adds the rules of `rules.sources`.
fn add_sources(project: &Project, book: &mut RuleBook) {
    let found = sources::read(project);
    book.problems.extend(found.problems);
    for rule in found.rules {
        // A rule that was also imported is there already.
        let is_copy = |known: &Rule| known.id == rule.id && known.statement == rule.statement;
        if !book.has(&rule.id) || !book.rules.iter().any(is_copy) {
            book.add(rule);
        }
    }
}

/// The team's rules with those of `rules.sources`, and the faults found in reading them.
pub fn with_sources(project: &Project) -> RuleBook {
    let mut book = team_rules(project, true);
    add_sources(project, &mut book);
    book
}

/// A rule's checks, limited to the rule's languages and paths.
pub fn checks_of(rule: &Rule) -> std::result::Result<Vec<Check>, phaselock_lint::Error> {
    let checks = rule
        .check
        .as_ref()
        .map_or(Ok(Vec::new()), |spec| Check::parse(&rule.id, &rule.title, spec))?;
    Ok(checks.into_iter().map(|check| check.within(&rule.languages, &rule.paths)).collect())
}
