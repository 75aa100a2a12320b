//! Reads the keys `command`, `script` and `invokes`, and tries checks on an agent's commands.

use serde::Deserialize;

use super::{
    Check, Matcher,
    invocation::{Invocation, Offence},
    planned,
    wording::{self, Meaning},
};

/// One command, or a list of them.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a command, or a list of commands")]
pub(super) enum Lines {
    One(String),
    Many(Vec<String>),
}

impl Lines {
    pub fn into_vec(self) -> Vec<String> {
        match self {
            Self::One(line) => vec![line],
            Self::Many(lines) => lines,
        }
    }
}

/// The matcher for the meaning that one `command` is taken to have.
pub(super) fn matcher_of(line: &str, names_files: bool) -> Result<Matcher, String> {
    let script = match wording::meaning(line, names_files) {
        Meaning::Script | Meaning::LikelyScript => return Ok(Matcher::Command(line.to_owned())),
        Meaning::Either(file) => Some(file),
        Meaning::Invocation | Meaning::LikelyInvocation => None,
    };
    Ok(Matcher::Invocation(Invocation::of(&[line.to_owned()])?, script))
}

impl Check {
    pub(super) fn names_files(&self) -> bool {
        [&self.languages, &self.paths, &self.exclude].iter().any(|list| !list.is_empty())
    }

    /// Whether it judges the commands that an agent runs.
    pub fn concerns_commands(&self) -> bool {
        matches!(self.matcher, Matcher::Invocation(..))
    }

    /// Whether it judges the content of files.
    pub fn concerns_files(&self) -> bool {
        !matches!(self.matcher, Matcher::Invocation(_, None))
    }

    /// The commands that it looks for, as the rule words them.
    pub fn commands(&self) -> Vec<String> {
        let Matcher::Invocation(wanted, _) = &self.matcher else { return Vec::new() };
        wanted.commands.iter().map(|words| words.join(" ")).collect()
    }

    /// Whether an approved plan can allow a command by naming it.
    pub fn yields_to_a_plan(&self) -> bool {
        matches!(&self.matcher, Matcher::Invocation(wanted, _) if wanted.unless_planned)
    }

    /// Its objection to one call of a program, if it has one. `input` is what the call reads on
    /// stdin, and `plan` is the text of the approved plan, or empty.
    pub fn objection(&self, words: &[String], input: Option<&str>, plan: &str) -> Option<String> {
        let Matcher::Invocation(wanted, _) = &self.matcher else { return None };
        let mut offences = wanted.offences(words, input).into_iter();
        let offence = offences.find(|it| !(wanted.unless_planned && planned::names(plan, it)))?;
        // The whole call is not quoted, because it may hold a password.
        let what = match offence {
            Offence::Statement(statement) => statement.chars().take(200).collect(),
            Offence::Words(found) => {
                let mut given: Vec<_> = found.iter().filter_map(|it| it.last().cloned()).collect();
                given.dedup();
                given.join(" ")
            }
        };
        Some(format!("{} (`{}`)", self.message.trim_end_matches('.'), what.replace('\0', "…")))
    }

    /// If its `command` could be meant either way: how it is taken, and how to make that certain.
    pub fn ambiguity(&self) -> Option<String> {
        let line = self.wording.as_ref()?;
        let taken = match wording::meaning(line, self.names_files()) {
            Meaning::Script | Meaning::Invocation => return None,
            Meaning::LikelyScript => "it is run on each file's content".into(),
            Meaning::LikelyInvocation => "it is looked for in commands, and never run".into(),
            Meaning::Either(file) => {
                format!("it is looked for in commands, and run only if {file} reads its input")
            }
        };
        Some(format!(
            "`command: {line}` in rule {} is ambiguous, and {taken}. Write `script` in place of \
             `command` to run it on files, or `invokes` to look for it in the agent's commands",
            self.rule
        ))
    }
}
