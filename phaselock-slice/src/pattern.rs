use std::fmt;

use serde::{Deserialize, Serialize};

/// A project-relative file name, or a glob with `*`, `**`, `?` or `{a,b}`.
///
/// Square brackets are ordinary characters, as in `pages/[id].tsx`. A final `/` means `/**`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Pattern(String);

const WILDCARDS: [char; 3] = ['*', '?', '{'];

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl Pattern {
    /// Accepts backslashes and `./`, as people type them.
    pub fn new(text: &str) -> Self {
        let text = text.trim().replace('\\', "/");
        let mut parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.ends_with('/') || text == "." {
            parts.push("**");
        }
        Self(format!("{}{}", if text.starts_with('/') { "/" } else { "" }, parts.join("/")))
    }

    /// The pattern in its normal form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it can match more than the one file that it names.
    pub fn is_wildcard(&self) -> bool {
        self.0.contains(WILDCARDS)
    }

    /// Whether it matches a project-relative path with `/` separators.
    pub fn matches(&self, path: &str) -> bool {
        self.0 == path
            || (self.is_wildcard()
                && path.starts_with(self.literal_prefix())
                && fast_glob::glob_match(self.glob(), path))
    }

    /// Why no plan or grant may use it, if so.
    pub fn fault(&self) -> Option<String> {
        let rooted = self.0.starts_with(['/', '~']) || self.0.get(1..2) == Some(":");
        if rooted || self.0.split('/').any(|part| part == "..") {
            Some("leaves the repository; give a path relative to the project's root".into())
        } else if self.0.is_empty() || self.0.contains(char::is_control) {
            Some("is not a file name".into())
        } else {
            fast_glob::validate(self.glob()).err().map(|error| format!("is not a glob: {error}"))
        }
    }

    pub(crate) fn literal_prefix(&self) -> &str {
        self.0.split(WILDCARDS).next().unwrap_or_default()
    }

    fn glob(&self) -> String {
        self.0.replace('[', "\\[").replace('!', "\\!")
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
