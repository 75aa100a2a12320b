//! What an adapter says about its tool, and the helpers that adapters share.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use crate::{Finding, Severity, controls::Controls, process::Output};

/// Gives a path as the tool sees it.
pub(crate) type Outward<'a> = dyn Fn(&Path) -> String + 'a;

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
    /// The whole project at once. Such a tool is slow, and also reports on unchanged files.
    Project,
}

/// All that is known of one built-in linter.
#[derive(Clone, Copy)]
pub(crate) struct Adapter {
    /// Its name in findings and in the project's settings.
    pub name: &'static str,
    /// The name of its executable.
    pub program: &'static str,
    /// The extensions of the files that it checks.
    pub extensions: &'static [&'static str],
    /// The names of its config files, the preferred one first.
    pub configs: &'static [&'static str],
    /// Shared files, each with the text that makes it a config. They are tried after `configs`.
    pub config_sections: &'static [(&'static str, &'static str)],
    /// Whether it runs only in a project that has a config or settings for it.
    pub needs_config: bool,
    /// Folders in which a project keeps its own copy of the program.
    pub bins: &'static [&'static str],
    pub input: Input,
    /// Whether a whole-project tool must be given files, and so cannot run after only a deletion.
    pub needs_files: bool,
    /// Environment variables to set, or with `None` to remove. They apply to every linter's call,
    /// because a project's own command may start this tool under another name.
    pub environment: &'static [(&'static str, Option<&'static str>)],
    /// Files that the tool creates in the project, and that the runner removes again.
    pub leftovers: &'static [&'static str],
    /// Whether its output names every file that it checked.
    pub lists_files: bool,
    /// The files and folders to which a config limits the tool. Empty means no limit.
    pub scope: fn(&Path) -> Vec<PathBuf>,
    /// The text to use in place of a config that would make the tool write into the project.
    pub tamed_config: fn(&Path, &Outward) -> Option<String>,
    /// Whether a change in one file can cause a finding in another, so that the tool checks its
    /// whole scope when a slice ends.
    pub follows_callers: bool,
    /// For a tool of which only newer versions take several files: how many its output covers.
    pub files_covered: Option<fn(&Output) -> usize>,
    /// Builds the arguments that follow the program.
    pub arguments: fn(&Call) -> Vec<String>,
    /// Reads the output. `None` means that the tool failed.
    pub read: fn(&Output) -> Option<Reading>,
    /// Prefixes of its codes for unused imports and variables, which are normal until a slice ends.
    pub unused: &'static [&'static str],
    /// Prefixes of its codes for a class or module that does not exist.
    pub missing: &'static [&'static str],
    /// Recognises its parse errors. A code that ends in `syntax` is recognised without this.
    pub is_syntax_error: fn(&Finding) -> bool,
    /// Its settings files and suppression comments.
    pub controls: Controls,
}

impl Adapter {
    pub const DEFAULT: Self = Self {
        name: "",
        program: "",
        extensions: &[],
        configs: &[],
        config_sections: &[],
        needs_config: false,
        bins: &[],
        input: Input::FilesOrStdin,
        needs_files: false,
        environment: &[],
        leftovers: &[],
        lists_files: false,
        scope: |_| Vec::new(),
        tamed_config: |_, _| None,
        follows_callers: false,
        files_covered: None,
        arguments: |call| call.files.to_vec(),
        read: |_| None,
        unused: &[],
        missing: &[],
        is_syntax_error: |_| false,
        controls: Controls::NONE,
    };
}

/// What an adapter needs to build its arguments. All the strings are absolute paths as the tool
/// sees them, which may be inside a container.
pub(crate) struct Call<'a> {
    pub files: &'a [String],
    /// Whether the content of the only file arrives on stdin.
    pub stdin: bool,
    pub config: Option<&'a str>,
    pub cache: &'a str,
    /// The working folder as this process sees it.
    pub folder: &'a Path,
}

impl Call<'_> {
    /// Splits `flags` at spaces, and appends each item of `rest` as one argument.
    pub fn with(flags: &str, rest: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
        flags
            .split_whitespace()
            .map(str::to_owned)
            .chain(rest.into_iter().map(Into::into))
            .collect()
    }

    /// The files' paths or, when the content arrives on stdin, the arguments `piped` with each
    /// `{}` replaced by the file's path.
    pub fn files_or(&self, piped: &[&str]) -> Vec<String> {
        match self.files {
            [file] if self.stdin => piped.iter().map(|word| word.replace("{}", file)).collect(),
            files => files.to_vec(),
        }
    }
}

/// What an adapter made of the output. `None` in its place means that the tool failed.
pub(crate) enum Reading {
    /// What the tool found. A finding with an empty path is about the call's only file.
    Findings(Vec<Finding>),
    /// The tool's own settings exclude the files.
    Skipped,
}

impl Reading {
    /// Wraps the findings, or gives `None` if the tool found nothing and yet exited with an error.
    pub fn of(findings: Vec<Finding>, output: &Output) -> Option<Self> {
        (!findings.is_empty() || output.code == Some(0)).then_some(Self::Findings(findings))
    }
}

/// The first JSON value that starts a line and that `fits` accepts. Tools may print other text
/// before and after their report.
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

/// A finding without the tool's name, which the runner fills in.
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
