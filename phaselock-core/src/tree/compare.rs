//! What changed between two snapshots.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    checkout,
    snapshot::{self, Snapshot},
    version::{self, Version},
    watched,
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
        let folder = project.root.join(prefix);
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

/// `after` must be of the present.
pub fn changes(
    project: &Project,
    before: &Snapshot,
    after: &Snapshot,
    paths: BTreeSet<String>,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for (path, old) in checkout::versions(project, before, paths)? {
        let new = after
            .files
            .get(&path)
            .map_or_else(|| version::current(project, &path), |entry| Ok(entry.version.clone()))?;
        let was_only_hidden = old.is_none() && before.ignores(&path);
        let is_routine = || {
            version::content(project, new.as_ref()).is_ok_and(|new| {
                watched::means_the_same(
                    &path,
                    || version::content(project, old.as_ref()).ok(),
                    &new,
                )
            })
        };
        if old != new && !was_only_hidden && !(is_protected(&path) && is_routine()) {
            changes.push(Change { path, before: old, after: new });
        }
    }
    Ok(changes)
}

pub fn changes_since(project: &Project, before: &Snapshot) -> Result<Vec<Change>> {
    let now = snapshot::take(project)?;
    changes(project, before, &now, candidates(project, before, &now)?)
}
