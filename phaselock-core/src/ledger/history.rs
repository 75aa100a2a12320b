//! What a range of commits changed, read with two git processes however long the range is.

use phaselock_gate::SignedChange;

use super::blobs;
use crate::{error::Result, project::Project, text::names_in};

/// A commit's changes. A merge appears once for each parent.
pub struct Commit {
    pub id: String,
    pub changes: Vec<SignedChange>,
}

/// The commits that `revisions` select and that change something in `folder`, the newest first.
pub fn read(project: &Project, revisions: &[&str], folder: &str) -> Result<Vec<Commit>> {
    let git = project.git();
    let list = [&["rev-list", "--full-history", "--topo-order"], revisions, &["--", folder]];
    let ids = git.feed(&list.concat(), &[])?;
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let flags =
        "diff-tree --stdin -r -m -z --root --no-renames --relative --ignore-submodules=none";
    let words: Vec<_> = flags.split(' ').chain(["--", folder]).collect();
    let (mut records, mut commits) = (names_in(&git.feed(&words, &ids)?).into_iter(), Vec::new());
    while let Some(record) = records.next() {
        if !record.starts_with(':') {
            commits.push(Commit { id: record, changes: Vec::new() });
        } else if let (Some(path), Some(commit)) = (records.next(), commits.last_mut()) {
            commit.changes.extend(blobs::raw_changes(&[record, path]));
        }
    }
    Ok(commits)
}
