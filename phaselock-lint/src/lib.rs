//! Runs a project's formatters, linters and code-pattern checks, and tells new findings from old.
//!
//! ```
//! use phaselock_lint::{Check, only_new};
//!
//! let spec = serde_json::json!({"regex": r"\bvar_dump\(", "action": "deny"});
//! let checks = Check::parse("PHP-DEBUG-001", "Leave no debug output", &spec)?;
//! let (before, after) = ("<?php\nvar_dump($a);\n", "<?php\nvar_dump($b);\nvar_dump($a);\n");
//! let root = std::path::Path::new(".");
//! let old = Check::run_all(&checks, root, "a.php", before)?;
//! let now = Check::run_all(&checks, root, "a.php", after)?;
//!
//! let new = only_new(now, &old);
//! let expected = "a.php:2:1: error: Leave no debug output [phaselock PHP-DEBUG-001]";
//! assert_eq!(new[0].to_string(), expected);
//! assert_eq!(new.len(), 1);
//! # Ok::<(), phaselock_lint::Error>(())
//! ```

mod adapter;
mod adapters;
mod check;
mod controls;
mod custom;
mod finding;
mod fingerprint;
mod format;
mod group;
mod job;
mod language;
mod launch;
mod linters;
mod loosening;
mod novelty;
pub mod process;
mod program;
mod ruleset;
mod sarif;
mod scope;
mod settings;
mod suppression;
mod sync;
mod tools_not_run;
mod well_formed;

pub use check::Check;
pub use controls::settings_names;
pub use finding::{Due, Finding, Severity};
pub use format::Formatters;
pub use job::{Job, Outcome, Run};
pub use language::{extension_for, language_of};
pub use linters::{Linters, Stage};
pub use loosening::{is_linter_config, loosened};
pub use novelty::{anchor, only_new};
pub use sarif::{to_sarif, to_sarif_at};
pub use settings::Settings;
pub use suppression::suppressions;
pub use well_formed::syntax_error;

/// A tool's settings or a rule's check cannot be used. The message names which, and why.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings of the named linter are wrong.
    #[error("linter `{0}`: {1}")]
    Settings(String, String),
    /// The check of the named rule does not compile, or could not run.
    #[error("the check of rule {0}: {1}")]
    Check(String, String),
    /// The settings of the named formatter are wrong.
    #[error("formatter `{0}`: {1}")]
    Formatter(String, String),
}
