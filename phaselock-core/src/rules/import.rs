//! Brings the rules that a team already has into its rule book.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use serde::Serialize;
use writ::{Problem, Rule, RuleBook};

use super::propose::file_name;
use crate::{
    Engine,
    error::{Error, Result},
    project::RULES,
    store,
    text::{json, short_digest, slashed},
};

/// What an import did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// Rules that are new, or changed since their last import.
    pub added: usize,
    /// Rules that were there already.
    pub skipped: usize,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

fn gist(rule: &Rule) -> String {
    json(&(&rule.title, &rule.statement, &rule.paths, &rule.languages))
}

impl Engine {
    /// Imports rule files, and the rule files in folders. A second import adds nothing.
    pub fn import_rules(&self, paths: &[PathBuf]) -> Result<Imported> {
        let project = self.project()?;
        project.refuse_agent()?;
        let mut sources = Vec::new();
        for path in paths.iter().map(|path| self.folder.join(path)) {
            if path.metadata().map_err(Error::io(&path))?.is_dir() {
                sources.extend(
                    store::files_below(&path).filter(|file| RuleBook::reads(&slashed(file))),
                );
            } else {
                sources.push(path);
            }
        }
        let existing = project.team_rules(true).rules;
        let mut gists: HashSet<_> = existing.iter().map(gist).collect();
        let mut ids: HashMap<_, _> =
            existing.into_iter().map(|rule| (rule.id.clone(), rule)).collect();
        let (mut outcome, folder) = (Imported::default(), format!("{RULES}/imported"));
        for source in sources {
            let (name, mut book) = (
                project.relative(&phaselock_gate::path::resolve(&source, false)),
                RuleBook::default(),
            );
            book.read(&name, &std::fs::read(&source).map_err(Error::io(&source))?);
            outcome.problems.append(&mut book.problems);
            let mut corpus = String::new();
            for rule in book.rules {
                let (path, is_corpus) =
                    (format!("{folder}/{}", file_name(&rule.id)), name.ends_with(".jsonl"));
                let old = ids.get(&rule.id);
                let is_repeated = !gists.insert(gist(&rule))
                    && old.map_or(!is_corpus, |old| {
                        old.source != path || old.to_markdown() == rule.to_markdown()
                    });
                if is_repeated {
                    outcome.skipped += 1;
                    continue;
                } else if let Some(old) = old.filter(|old| old.source != path) {
                    outcome.problems.push(Problem::new(
                        &name,
                        format!("the id {} is taken by {}; rename one", rule.id, old.source),
                    ));
                    continue;
                } else if is_corpus {
                    let text = format!("{}\n{}", rule.statement, rule.details);
                    corpus += &format!(
                        "{}\n",
                        serde_json::json!({"_id": rule.id, "title": rule.title, "text": text, "metadata": {"language": rule.languages}})
                    );
                } else {
                    store::publish(&project.root.join(&path), rule.to_markdown())?;
                }
                outcome.added += 1;
                ids.insert(rule.id.clone(), rule);
            }
            if !corpus.is_empty() {
                store::publish(
                    &project
                        .root
                        .join(format!("{folder}/corpus-{}.jsonl", &short_digest(&corpus)[..8])),
                    corpus,
                )?;
            }
        }
        project.log("import", &format!("{} rules", outcome.added));
        Ok(outcome)
    }
}
