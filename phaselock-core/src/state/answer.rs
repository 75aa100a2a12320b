//! What a person last answered, and what they had in front of them when they sent work back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A person's latest yes or no, for an agent that waits for it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    pub time: u64,
    pub is_approval: bool,
    /// What was decided, in a sentence for the agent.
    pub summary: String,
}

/// A remark on some lines of a file or of a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Comment {
    /// The file, relative to the root.
    pub path: String,
    /// The first line, counted from one. Zero means the whole file.
    pub line: usize,
    /// The last line of a range, or zero for a single line.
    pub end_line: usize,
    /// The lines are removed ones, so their numbers are those of the old text.
    pub is_on_removed: bool,
    /// The passage that is meant. If it is left empty, the lines themselves are quoted.
    pub quote: String,
    /// What the person says.
    pub text: String,
}

impl Comment {
    /// Reads `path:line: text` or `path:first-last: text`, as a person types a comment.
    pub fn parse(typed: &str) -> Option<Self> {
        let (place, text) = typed.trim().split_once(": ")?;
        let (path, lines) = place.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, "0"));
        Some(Self {
            path: path.trim_start_matches("./").to_owned(),
            line: first.parse().ok()?,
            end_line: last.parse().ok()?,
            text: text.trim().to_owned(),
            ..Self::default()
        })
    }

    /// Where it is, such as `src/cart.py:3-5`.
    pub fn place(&self) -> String {
        let side = if self.is_on_removed { " (removed)" } else { "" };
        match (self.line, self.end_line) {
            (0, _) => self.path.clone(),
            (first, last) if last > first => format!("{}:{first}-{last}{side}", self.path),
            (line, _) => format!("{}:{line}{side}", self.path),
        }
    }
}

/// A plan or a slice as it was when a person read it and sent it back.
#[derive(Clone, Serialize, Deserialize)]
pub struct Look {
    pub files: BTreeMap<String, SeenFile>,
    pub reason: String,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SeenFile {
    /// The names of the saved copies of its text, before and after the change.
    pub texts: [String; 2],
    pub note: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::Comment;

    #[test]
    fn a_typed_comment_needs_a_path_and_a_line() {
        let read = |typed| Comment::parse(typed).map(|found| (found.place(), found.text));
        assert_eq!(read("./a b.py:3: why: this?"), Some(("a b.py:3".into(), "why: this?".into())));
        assert_eq!(read("src/a.py:3-5: no"), Some(("src/a.py:3-5".into(), "no".into())));
        for plain in ["Too soon", "note: see a.py", "a.py:x: no", "a.py:3:"] {
            assert_eq!(read(plain), None, "{plain}");
        }
    }
}
