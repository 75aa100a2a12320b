//! The rules' checks, stored by language so that a write reads only those that may concern it.
//!
//! A stored file has the rules' stamp on its first line, then a line for each check: its needles, a
//! tab, and its JSON. A check can only match a source that contains one of its needles. A check
//! that is broken has its name and its fault in place of the JSON.

use std::collections::HashMap;

use phaselock_lint::{Check, Finding, Run, language_of};
use writ::{Rule, RuleBook};

use crate::{
    error::Result,
    layout::RULES,
    project::{Project, local},
    rules::{book, stamp, unread},
    sys::files,
    text::json,
};

const BETWEEN_NEEDLES: &str = "\u{1f}";

/// Stands in place of the needles of a broken check that was meant to deny.
const LOST_DENIAL: &str = "\u{1e}";

/// Stands in place of a language for the checks on commands.
const COMMANDS: &str = "commands";

type Stored = std::result::Result<Check, (String, String)>;

/// With more rule files than this, a write notices only added, removed and replaced ones.
const MOST_FILES_LOOKED_AT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    Quick,
    /// Read the rules themselves, and trust no cache.
    Rebuild,
}

pub struct Checks<'a> {
    project: &'a Project,
    thoroughness: Thoroughness,
    by_language: HashMap<&'static str, String>,
    book: Option<RuleBook>,
}

/// Prepares the project's checks. Those of a language are loaded when first needed.
pub fn open(project: &Project, thoroughness: Thoroughness) -> Checks<'_> {
    Checks { project, thoroughness, by_language: HashMap::new(), book: None }
}

impl Checks<'_> {
    fn lines(&mut self, path: &str) -> Result<std::iter::Skip<std::str::Lines<'_>>> {
        Ok(self.lines_for(language_of(path).unwrap_or("other")))
    }

    /// The checks on commands that may concern a call of these programs.
    pub fn on_commands(&mut self, programs: &str) -> Vec<Check> {
        let programs = programs.to_ascii_lowercase();
        let lines = self.lines_for(COMMANDS).filter_map(|line| line.split_once('\t'));
        let lines = lines.filter(|(needles, _)| {
            needles.split(BETWEEN_NEEDLES).any(|needle| programs.contains(needle))
        });
        lines.filter_map(|(_, line)| serde_json::from_str::<Stored>(line).ok()?.ok()).collect()
    }

    fn lines_for(&mut self, language: &'static str) -> std::iter::Skip<std::str::Lines<'_>> {
        if !self.by_language.contains_key(language) {
            let file = self.project.local("checks").join(language);
            let is_current = |text: &String| {
                stamp::is_current(
                    self.project,
                    text.lines().next().unwrap_or_default(),
                    MOST_FILES_LOOKED_AT,
                )
            };
            let stored = files::read_text(&file)
                .ok()
                .flatten()
                .filter(|_| self.thoroughness == Thoroughness::Quick)
                .filter(is_current);
            let text = stored.unwrap_or_else(|| {
                let text = self.compile(language);
                // A failure to cache is ignored, so that a read-only checkout can still be linted.
                let _ = local::prepare(self.project).and_then(|()| files::write(&file, &text));
                text
            });
            self.by_language.insert(language, text);
        }
        self.by_language[language].lines().skip(1)
    }

    fn compile(&mut self, language: &str) -> String {
        let mut text = json(&stamp::take(self.project)) + "\n";
        let book = self.book.get_or_insert_with(|| book::load(self.project, false));
        for problem in unread::lost_denials(self.project, book) {
            text += &broken_line(LOST_DENIAL, &problem.source, &problem.to_string());
        }
        text.extend(book.rules.iter().map(|rule| lines_of(rule, language)));
        text
    }

    /// The name to waive and the fault of each `deny` that should apply to this file, and cannot.
    pub fn lost_denials(&mut self, path: &str) -> Result<Vec<(String, String)>> {
        let lines = self.lines(path)?.filter_map(|line| line.strip_prefix(LOST_DENIAL));
        let lost: Vec<_> =
            lines.filter_map(|line| serde_json::from_str::<Stored>(line).ok()?.err()).collect();
        if lost.is_empty() || self.thoroughness == Thoroughness::Rebuild {
            return Ok(lost);
        }
        // Among many files, the stamp misses a repair that was made in place.
        *self = open(self.project, Thoroughness::Rebuild);
        self.lost_denials(path)
    }

    /// Whether there is any check for this file's language.
    pub fn may_concern(&mut self, path: &str) -> Result<bool> {
        Ok(self.lines(path)?.next().is_some())
    }

    /// Runs the checks on one file. A check that cannot run is recorded in `runs`, and the others
    /// still run.
    pub fn run(&mut self, path: &str, source: &str, runs: &mut Vec<Run>) -> Result<Vec<Finding>> {
        self.run_some(path, source, runs, |_| true)
    }

    /// Runs only the checks that can refuse a write.
    pub fn run_denying(&mut self, path: &str, source: &str) -> Result<Vec<Finding>> {
        self.run_some(path, source, &mut Vec::new(), Check::denies)
    }

    fn run_some(
        &mut self,
        path: &str,
        source: &str,
        runs: &mut Vec<Run>,
        is_wanted: fn(&Check) -> bool,
    ) -> Result<Vec<Finding>> {
        let (lower, root) = (source.to_ascii_lowercase(), &self.project.root);
        let mut checks = Vec::new();
        for (needles, line) in self.lines(path)?.filter_map(|line| line.split_once('\t')) {
            if needles == LOST_DENIAL
                || needles.split(BETWEEN_NEEDLES).any(|needle| lower.contains(needle))
            {
                match serde_json::from_str::<Stored>(line) {
                    Ok(Ok(check)) => checks.extend(Some(check).filter(is_wanted)),
                    Ok(Err((rule, fault))) => {
                        let run = Run::failed(&rule, fault);
                        runs.extend((!runs.contains(&run)).then_some(run));
                    }
                    Err(error) => runs.push(Run::failed(
                        "phaselock",
                        format!(
                            "its stored checks are damaged ({error}); run `phaselock rules index`"
                        ),
                    )),
                }
            }
        }
        let one_by_one = |_| {
            let alone = |check: &Check| {
                Check::run_all(std::slice::from_ref(check), root, path, source)
                    .map_err(|error| runs.push(Run::failed(check.rule(), error.to_string())))
            };
            checks.iter().flat_map(alone).flatten().collect()
        };
        Ok(Check::run_all(&checks, root, path, source).unwrap_or_else(one_by_one))
    }
}

/// The stored lines of one rule's checks for a language.
fn lines_of(rule: &Rule, language: &str) -> String {
    let fits = |languages: &[&str]| languages.is_empty() || languages.contains(&language);
    let checks = book::checks_of(rule).and_then(|mut checks| {
        checks.retain(|check| match language {
            COMMANDS => check.concerns_commands(),
            _ => check.concerns_files() && fits(&check.languages()),
        });
        // Only the team's checks are validated here; the packs' are tested before they ship.
        if rule.source.starts_with(RULES) {
            checks.iter().try_for_each(Check::validate)?;
        }
        Ok(checks)
    });
    let fault = match checks {
        Ok(checks) => return checks.iter().map(line_of).collect(),
        Err(error) => format!("{}: {error}", rule.source),
    };
    if unread::asks_to_deny(&json(&rule.check)) {
        broken_line(LOST_DENIAL, &rule.id, &fault)
    } else if fits(&rule.languages.iter().map(String::as_str).collect::<Vec<_>>()) {
        broken_line("", &rule.id, &fault)
    } else {
        String::new()
    }
}

fn line_of(check: &Check) -> String {
    let has_plain_needles = !check.needles().iter().any(|needle| needle.contains(char::is_control));
    let needles = if has_plain_needles { check.needles() } else { &[] };
    format!("{}\t{}\n", needles.join(BETWEEN_NEEDLES), json(&Ok::<_, ()>(check)))
}

fn broken_line(needles: &str, name: &str, fault: &str) -> String {
    format!("{needles}\t{}\n", json(&Stored::Err((name.to_owned(), fault.to_owned()))))
}
