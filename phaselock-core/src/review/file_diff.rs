//! One file's change, as a reviewer sees it.

use std::{rc::Rc, sync::Arc};

use phaselock_gate::SignedChange;
use phaselock_lint::language_of;
use serde::Serialize;

use super::secrets;
use crate::{
    error::{Result, refuse},
    layout::STATE,
    ledger::blobs::{self, Blobs},
    project::Project,
    text::list,
    tree::{
        compare::Change,
        diff,
        version::{self, Version},
    },
};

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
    /// The lines of `diff`, counted from 0, that were added or removed before the slice opened.
    pub earlier: Vec<usize>,
    /// For a Magento theme's override: the file that it overrides, and how it differs from that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Box<FileDiff>>,
    /// For a Composer patch: the installed files that it changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<String>,
    #[serde(skip)]
    texts: Option<Arc<[String; 2]>>,
}

impl FileDiff {
    /// The whole text before and after the change, unless it is binary or must not be shown.
    pub fn texts(&self) -> Option<[&str; 2]> {
        self.texts.as_ref().map(|texts| texts.each_ref().map(String::as_str))
    }
}

/// The change from one text to another.
pub fn of_texts(path: &str, old: &str, new: &str) -> FileDiff {
    let side = |text: &str| Side { mode: "100644".into(), content: Some(text.as_bytes().into()) };
    between(path, Some(side(old)), Some(side(new)), AtOpening::Unknown)
}

/// A file on one side of a change.
pub struct Side {
    /// As git writes it.
    pub mode: String,
    /// None if there is no copy.
    pub content: Option<Rc<[u8]>>,
}

/// How a file was when the slice opened.
pub enum AtOpening {
    /// No slice is concerned, or nothing is known.
    Unknown,
    AsNow,
    Was(Vec<u8>),
}

/// A change that is signed is shown in full. Fails if either side cannot be read.
pub fn of_signed(blobs: &Blobs, change: &SignedChange, at_opening: AtOpening) -> Result<FileDiff> {
    let side = |version: &String| match blobs.content(version) {
        None => {
            refuse(format!("git no longer has {} as it is to be reviewed; try again", change.path))
        }
        content => Ok(Side { mode: blobs::mode_of(version).to_owned(), content }),
    };
    let [before, after] =
        [&change.before, &change.after].map(|version| version.as_ref().map(side).transpose());
    Ok(between(&change.path, before?, after?, at_opening))
}

/// A change that is shown and not signed. Of an ignored file of secrets, only the keys are named.
pub fn of_snapshots(project: &Project, change: &Change, is_ignored: bool) -> FileDiff {
    let side = |version: &Version| Side {
        mode: version.mode.in_git().to_owned(),
        content: version::content(project, Some(version)).ok().map(Rc::from),
    };
    let (path, [before, after]) = (&change.path, [&change.before, &change.after]);
    let mut file =
        between(path, before.as_ref().map(side), after.as_ref().map(side), AtOpening::Unknown);
    if path == STATE {
        (file.diff, file.texts) = Default::default();
        file.note = Some("Phaselock's own records were removed or edited".into());
    } else if is_ignored && secrets::may_hold_secrets(path) {
        let [before, after] =
            [before, after].map(|side| version::text(project, side.as_ref()).unwrap_or_default());
        let keys = list(&secrets::changed_keys(&before, &after));
        (file.diff, file.texts) = Default::default();
        file.note = Some(format!("git ignores it, so values are not shown; changed keys: {keys}"));
    }
    file
}

fn between(
    path: &str,
    before: Option<Side>,
    after: Option<Side>,
    at_opening: AtOpening,
) -> FileDiff {
    let change = match (&before, &after) {
        (None, _) => "added",
        (_, None) => "deleted",
        _ => "modified",
    };
    let mut notes = Vec::from_iter(note_on_modes(
        [&before, &after].map(|side| side.as_ref().map(|side| &*side.mode)),
    ));
    let (mut text, mut earlier, mut texts) = (String::new(), Vec::new(), None);
    // A stray zero byte does not make source code or other text binary.
    let is_text = |content: &[u8]| {
        language_of(path).is_some() || !content.contains(&0) || str::from_utf8(content).is_ok()
    };
    match [before, after].map(|side| side.map_or(Some(Rc::default()), |side| side.content)) {
        [Some(old), Some(new)] if is_text(&old) && is_text(&new) => {
            let has_crlf = |text: &[u8]| text.windows(2).any(|pair| pair == b"\r\n");
            notes.extend(
                (change == "modified" && has_crlf(&old) != has_crlf(&new))
                    .then(|| "line endings changed".into()),
            );
            text = diff::unified(&old, &new);
            texts = Some(Arc::new([&old, &new].map(|side| String::from_utf8_lossy(side).into())));
            earlier = match &at_opening {
                AtOpening::Unknown => Vec::new(),
                AtOpening::AsNow => diff::lines_changed_by(&text, &old, &new, &new),
                AtOpening::Was(between) => diff::lines_changed_by(&text, &old, between, &new),
            };
        }
        _ => notes.push("binary or very large, and NOT SHOWN".into()),
    }
    let note = (!notes.is_empty()).then(|| notes.join(", "));
    let (path, overrides, patches) = (path.to_owned(), None, Vec::new());
    FileDiff { path, change, planned: true, note, diff: text, earlier, overrides, patches, texts }
}

fn note_on_modes(modes: [Option<&str>; 2]) -> Option<String> {
    match modes {
        [_, Some("120000")] => Some("a symbolic link".into()),
        [_, Some("160000")] => Some("a submodule, whose own changes are NOT SHOWN".into()),
        [None, Some("100755")] => Some("executable".into()),
        [Some(old), Some(new)] if old != new => Some(format!("mode {old} to {new}")),
        _ => None,
    }
}
