//! Reads rule files of every format into rules, and reports what it could not read.

pub(crate) mod beir;
mod book;
mod imports;
mod instructions;
mod markdown;
mod native;

use std::{collections::HashMap, fmt};

pub(crate) use markdown::examples;
use serde::{Deserialize, Serialize};

use crate::Rule;

/// A line number and what is wrong there.
type Fault = (usize, String);

/// Something wrong with one rule file or rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file or pack.
    pub source: String,
    /// The line, counted from one, where it is known.
    pub line: Option<usize>,
    /// What is wrong and how to repair it.
    pub message: String,
}

impl Problem {
    /// A problem with no particular line.
    pub fn new(source: impl Into<String>, message: impl Into<String>) -> Self {
        Self { source: source.into(), line: None, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.source, self.message),
            None => write!(f, "{}: {}", self.source, self.message),
        }
    }
}

/// Rules gathered from files. A bad file or line is recorded as a problem, and the rest is still
/// read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RuleBook {
    /// The rules, with unique ids.
    pub rules: Vec<Rule>,
    /// What could not be read.
    pub problems: Vec<Problem>,
    sources: HashMap<String, String>,
}

impl RuleBook {
    /// Whether a file of this name can hold rules.
    pub fn reads(name: &str) -> bool {
        let name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
        let known = [".md", ".mdc", ".jsonl", ".cursorrules", ".windsurfrules"];
        name != "readme.md" && known.iter().any(|ending| name.ends_with(ending))
    }

    /// Adds the rules in a file. The format is recognised from its path, `name`, and its content.
    pub fn read(&mut self, name: &str, content: &[u8]) {
        let not_utf8 = |at: usize| {
            let line = content[..at].split(|byte| *byte == b'\n').count();
            vec![Err((line, "this line has another encoding; save the file as UTF-8".to_owned()))]
        };
        let parsed = match std::str::from_utf8(content) {
            // PowerShell's `>>` appends UTF-16, which in English is valid UTF-8 too.
            Ok(text) => match text.find('\0') {
                Some(at) => not_utf8(at),
                None => parse(name, &plain(text)),
            },
            Err(error) => not_utf8(error.valid_up_to()),
        };
        for outcome in parsed {
            match outcome {
                Ok(rule) => self.add(Rule { source: name.to_owned(), ..rule }),
                Err((line, message)) => {
                    self.problems.push(Problem { line: Some(line), ..Problem::new(name, message) });
                }
            }
        }
    }

    /// The paths that a file imports with `@path`, as they are written. The caller finds and reads
    /// those files. A `.jsonl` corpus imports nothing.
    pub fn imports(name: &str, content: &[u8]) -> Vec<String> {
        if name.to_lowercase().ends_with(".jsonl") {
            return Vec::new();
        }
        let text = &plain(&String::from_utf8_lossy(content));
        imports::named_in(markdown::split_front_matter(text).map_or(&**text, |(_, body)| body))
    }

    /// Adds one rule, unless its id is taken.
    pub fn add(&mut self, mut rule: Rule) {
        if let Some(first) = self.sources.get(&rule.id) {
            let message = format!("the id {} is repeated from {first}; rename one", rule.id);
            self.problems.push(Problem::new(rule.source, message));
            return;
        }
        rule.languages.iter_mut().for_each(|language| *language = language.trim().to_lowercase());
        for glob in &mut rule.paths {
            *glob = phaselock_glob::Dialect::RULE.normalise(glob);
        }
        self.sources.insert(rule.id.clone(), rule.source.clone());
        self.rules.push(rule);
    }

    /// Whether a rule has this id.
    pub fn has(&self, id: &str) -> bool {
        self.sources.contains_key(id)
    }
}

/// A text without its byte order mark, and with one kind of line end.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn parse(name: &str, text: &str) -> Vec<Result<Rule, Fault>> {
    if name.to_lowercase().ends_with(".jsonl") {
        return beir::read(text);
    } else if book::claims(text) {
        return book::read(text);
    }
    match markdown::split_front_matter(text) {
        Err(message) => vec![Err((1, message.to_owned()))],
        Ok((Some(front), body)) if native::claims(front) => vec![native::read(front, body)],
        Ok((front, body)) => {
            instructions::read(name, front.unwrap_or_default(), body).into_iter().map(Ok).collect()
        }
    }
}
