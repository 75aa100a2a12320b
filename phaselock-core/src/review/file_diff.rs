//! One file's change, as a reviewer sees it.

use serde::Serialize;

use crate::tree::diff;

/// One file's change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileDiff {
    /// Relative to the root.
    pub path: String,
    /// `added`, `modified` or `deleted`.
    pub change: &'static str,
    /// Whether the slice's patterns cover it; if not, it joined later.
    pub planned: bool,
    /// What the hunks do not show, such as a changed mode.
    pub note: Option<String>,
    /// The hunks of a unified diff.
    pub diff: String,
}

/// Git's mode, and the content if there is a copy.
pub type Side = Option<(&'static str, Option<Vec<u8>>)>;

impl FileDiff {
    pub(crate) fn new(path: &str, planned: bool, before: Side, after: Side) -> Self {
        let change = match (&before, &after) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        };
        let modes = [&before, &after].map(|side| side.as_ref().map(|(mode, _)| *mode));
        let mut note = match modes {
            [_, Some("120000")] => Some("a symbolic link".to_owned()),
            [None, Some("100755")] => Some("executable".to_owned()),
            [Some(old), Some(new)] if old != new => Some(format!("mode {old} to {new}")),
            _ => None,
        };
        // A stray zero byte does not make source code binary.
        let is_shown =
            |content: &[u8]| phaselock_lint::language_of(path).is_some() || !content.contains(&0);
        let diff = match [before, after]
            .map(|side| side.map_or(Some(Vec::new()), |(_, content)| content))
        {
            [Some(old), Some(new)] if is_shown(&old) && is_shown(&new) => {
                let has_crlf = |text: &[u8]| text.windows(2).any(|pair| pair == b"\r\n");
                if change == "modified" && has_crlf(&old) != has_crlf(&new) {
                    note = Some(
                        note.map_or(String::new(), |note| note + ", ") + "line endings changed",
                    );
                }
                diff::unified(&old, &new)
            }
            _ => {
                note = Some("binary or very large, and NOT SHOWN".into());
                String::new()
            }
        };
        Self { path: path.to_owned(), change, planned, note, diff }
    }
}
