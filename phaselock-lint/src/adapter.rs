//! What an adapter says about its tool, and the helpers that adapters share.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::{Finding, Severity, process::Output};

/// How a tool takes its input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    /// Many files, or one file's content on stdin.
    FilesOrStdin,
    /// One file a call, or its content on stdin.
    FileOrStdin,
    /// Always content on stdin, because the tool may rewrite a file that it is given.
    Stdin,
    /// Files on disk only.
    Files,
    /// A whole project, slowly. It reports on other files too.
    Project,
}

#[derive(Clone, Copy)]
pub(crate) struct Adapter {
    pub name: &'static str,
    pub program: &'static str,
    pub extensions: &'static [&'static str],
    /// File names; `name#text` counts only if the file holds that text.
    pub configs: &'static [&'static str],
    /// Whether the tool is any use without one of them.
    pub needs_config: bool,
    /// Folders in which a project keeps its own copy of the program.
    pub bins: &'static [&'static str],
    pub input: Input,
    /// Files that the tool creates in the project, and that the runner removes again.
    pub leftovers: &'static [&'static str],
    /// Its output names every file that it checked.
    pub lists_files: bool,
    pub arguments: fn(&Call) -> Vec<String>,
    pub read: fn(&Output) -> Option<Reading>,
    /// Beginnings of the codes that are normal until a slice ends.
    pub unused: &'static [&'static str],
    /// Beginnings of the codes for a class or module that does not exist.
    pub missing: &'static [&'static str],
}

impl Adapter {
    pub const DEFAULT: Self = Self {
        name: "",
        program: "",
        extensions: &[],
        configs: &[],
        needs_config: false,
        bins: &[],
        input: Input::FilesOrStdin,
        leftovers: &[],
        lists_files: false,
        arguments: |call| call.files.to_vec(),
        read: |_| None,
        unused: &[],
        missing: &[],
    };
}

/// One call. All the strings are absolute paths as the tool sees them.
pub(crate) struct Call<'a> {
    pub files: &'a [String],
    /// The content of the only file arrives on stdin.
    pub stdin: bool,
    pub config: Option<&'a str>,
    pub cache: &'a str,
    /// The working folder as this process sees it.
    pub folder: &'a Path,
}

impl Call<'_> {
    /// Space-separated flags, then `rest`.
    pub fn with(flags: &str, rest: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
        flags
            .split_whitespace()
            .map(str::to_owned)
            .chain(rest.into_iter().map(Into::into))
            .collect()
    }

    /// The files, or `piped` with `{}` standing for the file's name.
    pub fn files_or(&self, piped: &[&str]) -> Vec<String> {
        match self.files {
            [file] if self.stdin => piped.iter().map(|word| word.replace("{}", file)).collect(),
            files => files.to_vec(),
        }
    }
}

/// What an adapter made of the output. `None` in its place means that the tool failed.
pub(crate) enum Reading {
    /// An empty path means the only file of the call.
    Findings(Vec<Finding>),
    /// The tool's own settings exclude the files.
    Skipped,
}

impl Reading {
    /// No findings means clean only if the tool also exited with success.
    pub fn of(findings: Vec<Finding>, output: &Output) -> Option<Self> {
        (!findings.is_empty() || output.code == Some(0)).then_some(Self::Findings(findings))
    }
}

/// The first JSON value that starts a line and that `fits`: notices may surround it.
pub(crate) fn json_in(text: &str, fits: fn(&Value) -> bool) -> Option<Value> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    starts
        .filter(|at| text[*at..].starts_with(['{', '[']))
        .filter_map(|at| serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok())
        .find(fits)
}

pub(crate) fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(Value::is_object)
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn number(value: &Value) -> u32 {
    value.as_u64().and_then(|n| n.try_into().ok()).unwrap_or(0)
}

/// The runner fills in the tool's name.
pub(crate) fn finding(rule: &str, is_error: bool, path: &str, message: &Value) -> Finding {
    Finding::new("", rule, Severity::error_if(is_error), path, text(message))
}

/// A finding for each match, from the groups path, line, column, severity, rule and message.
pub(crate) fn matches(pattern: &str, output: &str, default_rule: &str) -> Option<Vec<Finding>> {
    let pattern = Regex::new(&format!("(?mR){pattern}")).ok()?;
    let finding = |found: regex::Captures| {
        let group = |name| found.name(name).map(|group| group.as_str());
        let [line, column] =
            ["line", "column"].map(|n| group(n).and_then(|n| n.parse().ok()).unwrap_or(1));
        let mild = ["w", "note", "info", "style", "hint", "deprecated"];
        let level = group("severity").unwrap_or_default().to_lowercase();
        let severity = Severity::error_if(!mild.iter().any(|word| level.starts_with(word)));
        let [path, message] = ["path", "message"].map(|name| group(name).unwrap_or_default());
        Finding::new("", group("rule").unwrap_or(default_rule), severity, path, message)
            .at(line, column)
    };
    Some(pattern.captures_iter(output).map(finding).collect())
}
