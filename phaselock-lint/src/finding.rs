//! One objection of a linter or a check.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::adapters;

/// The `tool` of findings that come from Phaselock itself rather than from a linter.
pub(crate) const OWN_TOOL: &str = "phaselock";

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

/// When a finding should be reported. Some findings are normal while the work is unfinished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Due {
    /// At once, like an undefined variable.
    #[default]
    Now,
    /// When the slice ends, like an unused import.
    SliceEnd,
    /// Once the plan should have created the class or module that the finding says is missing.
    OnceCreated,
}

/// One thing that a tool objects to. Findings sort with errors first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it is an error or a warning.
    pub severity: Severity,
    /// Relative to the project's root, with `/`.
    pub path: String,
    /// The line, counted from one. It is 1 if the tool names no line.
    pub line: u32,
    /// The column, counted from one in the tool's own units. It is 1 if the tool names none.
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
            || adapters::ALL.iter().any(|adapter| (adapter.is_syntax_error)(self))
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
