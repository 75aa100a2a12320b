//! The file names and globs that a slice lists.

use std::fmt;

use phaselock_glob::Dialect;
use serde::{Deserialize, Serialize};

/// A project-relative file name, or a glob with `*`, `**`, `?` or `{a,b}`.
///
/// Square brackets are ordinary characters, as in `pages/[id].tsx`. A final `/` means `/**`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Pattern(String);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl Pattern {
    /// Accepts backslashes and `./`, as people type them.
    pub fn new(text: &str) -> Self {
        Self(Dialect::PLAN.normalise(text))
    }

    /// The pattern in its normal form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it can match more than the one file that it names.
    pub fn is_wildcard(&self) -> bool {
        phaselock_glob::has_wildcard(&self.0)
    }

    /// Whether it matches a project-relative path with `/` separators.
    pub fn matches(&self, path: &str) -> bool {
        Dialect::PLAN.matches(&self.0, path)
    }

    /// The reason why no plan or grant may use this pattern, or `None` if it is usable.
    pub fn fault(&self) -> Option<String> {
        let rooted = self.0.starts_with(['/', '~']) || self.0.get(1..2) == Some(":");
        if rooted || self.0.split('/').any(|part| part == "..") {
            Some("leaves the repository; give a path relative to the project's root".into())
        } else if self.0.is_empty() || self.0.contains(char::is_control) {
            Some("is not a file name".into())
        } else {
            Dialect::PLAN.validate(&self.0).err().map(|error| format!("is not a glob: {error}"))
        }
    }

    pub(crate) fn literal_prefix(&self) -> &str {
        phaselock_glob::literal_prefix(&self.0)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
