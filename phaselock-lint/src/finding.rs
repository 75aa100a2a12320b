use std::fmt;

use serde::{Deserialize, Serialize};

/// Errors block a slice; warnings show at review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Must be fixed or waived.
    Error,
    /// Worth a look.
    Warning,
}

impl Severity {
    pub(crate) fn error_if(is_error: bool) -> Self {
        if is_error { Self::Error } else { Self::Warning }
    }
}

/// When a finding stops being normal for unfinished work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Due {
    /// At once, like an undefined variable.
    #[default]
    Now,
    /// When the slice ends, like an unused import.
    SliceEnd,
    /// When the class or module that it misses should exist.
    OnceCreated,
}

/// One thing that a tool objects to. Findings sort with errors first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it blocks.
    pub severity: Severity,
    /// Relative to the project's root, with `/`.
    pub path: String,
    /// Counted from one; one where the tool gives none.
    pub line: u32,
    /// Counted from one, in the tool's own units; one where it gives none.
    pub column: u32,
    /// The linter's name, or `phaselock` for a rule's check.
    pub tool: String,
    /// The linter's code, or the rule's id.
    pub rule: String,
    /// What is wrong.
    pub message: String,
    /// When it should be raised.
    #[serde(skip)]
    pub due: Due,
    /// The source line and its neighbours, which identify the finding when lines move.
    #[serde(skip)]
    pub anchor: [String; 3],
}

impl Finding {
    /// A finding at the start of a file.
    pub fn new(tool: &str, rule: &str, severity: Severity, path: &str, message: &str) -> Self {
        let [tool, rule, path, message] = [tool, rule, path, message.trim()].map(str::to_owned);
        let (due, anchor) = Default::default();
        Self { severity, path, line: 1, column: 1, tool, rule, message, due, anchor }
    }

    /// Whether the file did not parse, which keeps the tool from finding anything else.
    pub fn is_syntax_error(&self) -> bool {
        self.rule.to_lowercase().ends_with("syntax")
            || self.rule == "phpstan.parse"
            || (self.rule.starts_with("TS1")
                && self.rule.len() == 6
                && self.message.ends_with("expected."))
    }

    /// The same finding at a line and column.
    #[must_use]
    pub fn at(self, line: u32, column: u32) -> Self {
        Self { line: line.max(1), column: column.max(1), ..self }
    }
}

/// Reads like a compiler's message.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, column, tool, rule, .. } = self;
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        let message = self.message.replace('\n', " ");
        write!(f, "{path}:{line}:{column}: {severity}: {message} [{tool} {rule}]")
    }
}
