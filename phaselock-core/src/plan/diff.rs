//! Unified diffs. Only `\n` ends a line, so that no other character can hide one.

use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT: usize = 3;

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
pub(super) type Side = Option<(&'static str, Option<Vec<u8>>)>;

impl FileDiff {
    pub(super) fn new(path: &str, planned: bool, before: Side, after: Side) -> Self {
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
                unified(&old, &new)
            }
            _ => {
                note = Some("binary or very large, and NOT SHOWN".into());
                String::new()
            }
        };
        Self { path: path.to_owned(), change, planned, note, diff }
    }
}

/// A header, and lines with their signs.
type Hunk<'a> = (String, Vec<(char, &'a [u8])>);

pub(super) fn hunks<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<Hunk<'a>> {
    let [old, new] =
        [old, new].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let steps = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + Duration::from_secs(5)),
    );
    let hunk = |steps: Vec<DiffOp>| {
        let mut lines = Vec::new();
        for (tag, removed, added) in steps.iter().map(DiffOp::as_tag_tuple) {
            lines.extend(
                old[removed]
                    .iter()
                    .map(|line| (if tag == DiffTag::Equal { ' ' } else { '-' }, *line)),
            );
            lines.extend(
                new[added].iter().filter(|_| tag != DiffTag::Equal).map(|line| ('+', *line)),
            );
        }
        let range = |start: usize, other: char| {
            let count = lines.iter().filter(|(sign, _)| *sign != other).count();
            format!("{},{count}", start + usize::from(count > 0))
        };
        (
            format!(
                "@@ -{} +{} @@\n",
                range(steps[0].old_range().start, '+'),
                range(steps[0].new_range().start, '-')
            ),
            lines,
        )
    };
    similar::group_diff_ops(steps, CONTEXT)
        .into_iter()
        .filter(|steps| !steps.is_empty())
        .map(hunk)
        .collect()
}

pub(super) fn unified(old: &[u8], new: &[u8]) -> String {
    let mut text = String::new();
    for (header, lines) in hunks(old, new) {
        text += &header;
        for (sign, line) in lines {
            let end = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{sign}{}{end}", String::from_utf8_lossy(line));
        }
    }
    text
}
