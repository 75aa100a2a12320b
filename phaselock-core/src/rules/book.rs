//! The project's rule book: the team's own rules, and those of the chosen packs.

use phaselock_glob::Dialect;
use phaselock_lint::Check;
use writ::{Rule, RuleBook};

use super::{packs, storefront};
use crate::{layout::RULES, project::Project, sys::files};

/// Whether the config switches this rule off.
pub fn is_off(project: &Project, id: &str) -> bool {
    project.config.rules.off.iter().any(|glob| Dialect::PLAIN.matches(glob, id))
}

/// Loads the rules in force. The gate passes `with_corpora: false` to skip `.jsonl` files, which
/// are large and hold no checks.
pub fn load(project: &Project, with_corpora: bool) -> RuleBook {
    let mut book = team_rules(project, with_corpora);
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

/// The faults found in reading the team's rule files.
pub fn problems(project: &Project) -> Vec<writ::Problem> {
    team_rules(project, true).problems
}

/// A rule's checks, limited to the rule's languages and paths.
pub fn checks_of(rule: &Rule) -> std::result::Result<Vec<Check>, phaselock_lint::Error> {
    let checks = rule
        .check
        .as_ref()
        .map_or(Ok(Vec::new()), |spec| Check::parse(&rule.id, &rule.title, spec))?;
    Ok(checks.into_iter().map(|check| check.within(&rule.languages, &rule.paths)).collect())
}
