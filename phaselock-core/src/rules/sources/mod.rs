//! `rules.sources`: instruction files such as `AGENTS.md`, read where they lie.

pub mod edits;
pub mod summary;
mod without;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use edits::Edits;
use phaselock_gate::path::resolve;
use phaselock_glob::{Dialect, has_wildcard, literal_prefix};
use writ::{Problem, Rule, RuleBook};

use super::imports;
use crate::{
    host::Host,
    layout::{CONFIG, is_under},
    project::Project,
    sys::{files, ignore_files},
};

/// A file of such a name is about the folder that it lies in.
const ABOUT_THEIR_FOLDER: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

/// What the sources say.
#[derive(Default)]
pub struct Sources {
    pub rules: Vec<Rule>,
    pub problems: Vec<Problem>,
    /// The files from which an edit by the agent is left out.
    pub withheld: Vec<String>,
    /// The files that the config names.
    files: Vec<String>,
    /// The files and folders on which all this depends.
    watched: BTreeSet<String>,
}

/// Whether an entry of `rules.sources` names this file, or a folder in which it is a rule file.
fn names(entry: &str, path: &str) -> bool {
    let entry = Dialect::PLAN.normalise(entry);
    let entry = entry.trim_end_matches("/**");
    let is_in_folder =
        || Dialect::PLAN.matches(&format!("{entry}/**"), path) && RuleBook::reads(path);
    (Dialect::PLAN.matches(entry, path) && (!has_wildcard(entry) || imports::is_prose(path)))
        || (imports::is_prose(path) && is_in_folder())
}

fn is_listed(project: &Project, path: &str) -> bool {
    project.config.rules.sources.iter().any(|entry| names(entry, path))
}

/// Reads the sources, without the agent's unreviewed edits.
pub fn read(project: &Project) -> Sources {
    let mut sources = Sources::default();
    if project.config.rules.sources.is_empty() {
        return sources;
    }
    let edits = match edits::load(project) {
        Ok(edits) => edits,
        Err(error) => {
            sources.problems.push(Problem::new(CONFIG, error.to_string()));
            return sources;
        }
    };
    list(project, &edits, &mut sources);
    let starts: Vec<_> = sources.files.iter().map(|name| project.file(name)).collect();
    let followed = imports::follow(project, &starts, |file| in_force(project, &edits, file));
    sources.problems.extend(followed.problems);
    sources.watched.extend(followed.tried.iter().map(|file| project.relative(file)));
    for (file, content) in followed.files {
        let name = project.relative(&file);
        sources.add(&name, rules_in(&name, &content));
        sources.withheld.extend(edits.taken_out(project, &name).map(|_| name.clone()));
        sources.watched.insert(name);
    }
    sources
}

/// Finds the files that the config names, with those that the agent has removed.
fn list(project: &Project, edits: &Edits, sources: &mut Sources) {
    let in_git = std::cell::LazyCell::new(|| project.git().files().unwrap_or_default());
    let removed = edits.files.keys().filter(|path| edits.taken_out(project, path).is_some());
    let removed: Vec<_> = removed.cloned().collect();
    let own: Vec<_> = Host::wired().filter_map(|(_, wiring)| Some(wiring.rule_file?.0)).collect();
    for entry in &project.config.rules.sources {
        let glob = Dialect::PLAN.normalise(entry);
        let glob = glob.trim_end_matches("/**");
        let mut found = vec![glob.to_owned()];
        if has_wildcard(glob) {
            let folder = literal_prefix(glob).rsplit_once('/');
            sources.watched.extend(folder.map(|(folder, _)| folder.to_owned()));
            found.clone_from(&in_git);
        } else {
            for (path, kind) in files::walk(&project.file(glob)) {
                sources.watched.extend(kind.is_dir().then(|| project.relative(&path)));
                found.push(project.relative(&path));
            }
            sources.watched.insert(glob.to_owned());
        }
        found.retain(|path| names(entry, path) && project.file(path).is_file());
        found.extend(removed.iter().filter(|path| names(entry, path)).cloned());
        if found.is_empty() && !project.file(glob).is_dir() {
            let message =
                format!("`{entry}` in `rules.sources` names no file; correct or remove it");
            sources.problems.push(Problem::new(CONFIG, message));
        }
        sources.files.extend(found.into_iter().filter(|path| !own.contains(&path.as_str())));
    }
    sources.files.sort();
    sources.files.dedup();
}

/// A file's real path and its text without the agent's edits. A file is read only if such edits
/// would be noticed, and could be reviewed.
fn in_force(project: &Project, edits: &Edits, file: &Path) -> Result<(PathBuf, Vec<u8>), String> {
    // The agent may have put a link in the file's place, so the name as given is looked up first.
    let real = resolve(file, true);
    let earlier = [file, &real].into_iter().find_map(|file| {
        Some((file.to_owned(), edits.taken_out(project, &project.relative(file))?.into_bytes()))
    });
    if let Some(earlier) = earlier {
        return Ok(earlier);
    }
    let name = project.relative(&real);
    let is_ignored = || {
        ignore_files::may_ignore(&real, &project.environment.user_home)
            && project.git().ignored([&*name].into_iter()).is_ok_and(|found| !found.is_empty())
    };
    let why = if !real.starts_with(&project.root) || is_under(&name, ".git") {
        "it lies outside the project"
    } else if !edits::are_kept(project, &name) {
        "it lies in .phaselock, or is a link to a file that is not prose"
    } else if is_ignored() {
        "git ignores it"
    } else {
        return Ok((real.clone(), imports::content_of(&real)?));
    };
    Err(format!("{why}, so no review would cover it; `phaselock rules import` can copy its rules"))
}

fn rules_in(name: &str, content: &[u8]) -> RuleBook {
    let mut book = RuleBook::default();
    book.read(name, content);
    book
}

impl Sources {
    fn add(&mut self, name: &str, book: RuleBook) {
        self.problems.extend(book.problems);
        let folder = name.rsplit_once('/').filter(|(folder, file)| {
            ABOUT_THEIR_FOLDER.contains(file)
                && !folder.starts_with('.')
                && self.files.iter().any(|listed| listed == name)
        });
        for mut rule in book.rules {
            // A check can deny a write or run a program, so it must lie in a protected file.
            if rule.check.take().is_some() {
                let message = "its `check` is not in force; move the rule to .phaselock/rules";
                self.problems.push(Problem::new(name, message));
            }
            if rule.paths.is_empty() {
                rule.paths.extend(folder.map(|(folder, _)| format!("{folder}/**")));
            }
            let is_same = |it: &&mut Rule| it.id == rule.id && it.statement == rule.statement;
            match self.rules.iter_mut().find(is_same) {
                Some(same) if same.paths.is_empty() || rule.paths.is_empty() => same.paths.clear(),
                Some(same) => same.paths.extend(rule.paths),
                None => self.rules.push(rule),
            }
        }
    }
}
