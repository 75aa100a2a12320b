use phaselock_glob::Dialect;
use serde::{Deserialize, Serialize};

/// How much breaking a rule matters. It settles near ties in ranking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// A matter of style.
    #[serde(alias = "Low", alias = "LOW")]
    Low,
    /// The default.
    #[default]
    #[serde(alias = "Medium", alias = "MEDIUM")]
    Medium,
    /// Likely to cause a fault.
    #[serde(alias = "High", alias = "HIGH")]
    High,
    /// A security hole or loss of data.
    #[serde(alias = "Critical", alias = "CRITICAL")]
    Critical,
}

/// One rule. Start from [`Rule::new`] and set the fields that you need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rule {
    /// An id that no other rule in the book has.
    pub id: String,
    /// A one-line summary of the rule.
    pub title: String,
    /// When it applies and what to do. This is what gets embedded.
    pub statement: String,
    /// Examples and reasons, as Markdown.
    pub details: String,
    /// How much breaking it matters.
    pub severity: Severity,
    /// Lower-case language names; empty means any.
    pub languages: Vec<String>,
    /// Globs of the files that it concerns; empty means any.
    pub paths: Vec<String>,
    /// Whether the rule is sent in every conversation, without being ranked.
    pub always: bool,
    /// The ids of rules that are sent whenever this one is.
    pub depends_on: Vec<String>,
    /// Rules that say the opposite.
    pub conflicts_with: Vec<String>,
    /// Rules worth reading next.
    pub related: Vec<String>,
    /// Linter codes that mean this rule was broken.
    pub lint: Vec<String>,
    /// How someone who needs the rule would ask. They only help to find it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asks: Vec<String>,
    /// Signs that the rule bears on some work: a piece of code, or `file:` and a glob.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cues: Vec<String>,
    /// A mechanical check. Writ stores it and does not interpret it.
    pub check: Option<serde_json::Value>,
    /// The file or pack that it came from.
    pub source: String,
}

/// A fenced code block in a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// What follows the opening fence: a language, and perhaps a file name.
    pub info: String,
    /// The code.
    pub code: String,
}

impl Rule {
    /// A rule for any language and path.
    pub fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        statement: impl Into<String>,
    ) -> Self {
        Self { id: id.into(), title: title.into(), statement: statement.into(), ..Self::default() }
    }

    /// The title and the statement as one text, for a model that gives a rule one vector.
    pub fn embedding_text(&self) -> String {
        format!("{}. {}", self.title, self.statement)
    }

    /// Whether `paths` allows a project-relative path. A glob without `/` matches at any depth.
    pub fn concerns(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|glob| Dialect::RULE.matches(glob, path))
    }

    /// The code under the "Bad" heading.
    pub fn bad_examples(&self) -> Vec<Example> {
        crate::read::examples(&self.details, "bad")
    }

    /// The code under the "Good" heading.
    pub fn good_examples(&self) -> Vec<Example> {
        crate::read::examples(&self.details, "good")
    }
}
