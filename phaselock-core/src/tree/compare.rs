//! What changed between two snapshots.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    checkout, routine,
    snapshot::{self, Snapshot},
    version::{self, Mode, Version},
};
use crate::{
    error::Result,
    project::{Project, classes::is_protected},
    sys::git::Git,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// Paths that may have changed, found without reading any old content.
pub fn candidates(
    project: &Project,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<BTreeSet<String>> {
    let differs = |path: &&String| {
        let [old, new] =
            [before, after].map(|snapshot| snapshot.files.get(*path).map(|entry| &entry.version));
        old != new
    };
    let mut paths: BTreeSet<_> =
        before.files.keys().chain(after.files.keys()).filter(differs).cloned().collect();
    for prefix in before.heads.keys().chain(after.heads.keys()).collect::<BTreeSet<_>>() {
        let folder = project.file(prefix);
        let git = Git::at(&folder);
        let names =
            match [before, after].map(|snapshot| checkout::head_of(project, snapshot, prefix)) {
                [old, new] if old == new => continue,
                // A nested repository that was removed cannot be asked.
                _ if !prefix.is_empty() && !folder.join(".git").exists() => continue,
                [Some(old), Some(new)] => git.names(&[
                    "diff-tree",
                    "-r",
                    "-z",
                    "--name-only",
                    "--no-renames",
                    "--relative",
                    &old,
                    &new,
                ])?,
                [old, new] => git.names(&[
                    "ls-tree",
                    "-r",
                    "-z",
                    "--name-only",
                    &old.or(new).unwrap_or_default(),
                ])?,
            };
        paths.extend(names.iter().map(|name| format!("{prefix}{name}")));
    }
    Ok(paths)
}

/// Those of `paths` that really changed. `after` must be a snapshot of the present.
pub fn changes(
    project: &Project,
    before: &Snapshot,
    after: &Snapshot,
    paths: BTreeSet<String>,
) -> Result<Vec<Change>> {
    let (mut changes, tracks_modes) =
        (Vec::new(), std::cell::LazyCell::new(|| project.git().tracks_modes()));
    for (path, old) in checkout::versions(project, before, paths)? {
        let new = after
            .files
            .get(&path)
            .map_or_else(|| version::current(project, &path), |entry| Ok(entry.version.clone()))?;
        let change = Change { path, before: old, after: new };
        // A file that git used to ignore, and now does not, has not changed.
        let was_only_hidden = change.before.is_none() && before.ignores(&change.path);
        let is_untracked_mode = || only_changes_executable_bit(&change) && !*tracks_modes;
        if change.before != change.after
            && !was_only_hidden
            && !is_untracked_mode()
            && !is_routine(project, &change)
        {
            changes.push(change);
        }
    }
    Ok(changes)
}

fn only_changes_executable_bit(change: &Change) -> bool {
    let sides = change.before.as_ref().zip(change.after.as_ref());
    sides.is_some_and(|(old, new)| {
        old.digest == new.digest && ![old.mode, new.mode].contains(&Mode::Link)
    })
}

fn is_routine(project: &Project, change: &Change) -> bool {
    let before = || version::content(project, change.before.as_ref()).ok();
    let is_same =
        |after: Vec<u8>| routine::means_the_same(&project.root, &change.path, before, &after);
    is_protected(&change.path)
        && version::content(project, change.after.as_ref()).is_ok_and(is_same)
}

pub fn changes_since(project: &Project, before: &Snapshot) -> Result<Vec<Change>> {
    let now = snapshot::take(project)?;
    changes(project, before, &now, candidates(project, before, &now)?)
}
