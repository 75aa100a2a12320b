//! What git itself recorded between two snapshots, in its log of HEAD and in its stash.

use std::collections::BTreeSet;

use crate::{project::Project, sys::git::Git, tree::snapshot::Snapshot};

/// More steps than this, such as those of a long rebase, are not followed.
const MOST_STEPS: &str = "--max-count=200";

/// The files that git's own records account for, whoever ran git.
#[derive(Default)]
pub struct GitRecord {
    /// Changed by a switch, pull, merge, rebase or reset.
    pub moved: BTreeSet<String>,
    /// Among those, changed by a step that can reach a commit which is on no branch.
    pub moved_anywhere: BTreeSet<String>,
    /// Changed by a commit of what was in the work tree.
    pub committed: BTreeSet<String>,
    /// In a stash that is new.
    pub stashed: BTreeSet<String>,
    /// The stashes that are gone, each with its files.
    pub dropped: Vec<(String, BTreeSet<String>)>,
}

impl GitRecord {
    /// Starts git only if HEAD or the stash has changed.
    pub fn between(project: &Project, before: &Snapshot, after: &Snapshot) -> Self {
        let (git, mut record) = (project.git(), Self::default());
        let new = after.stashes.iter().filter(|stash| !before.stashes.contains(stash));
        record.stashed = new.flat_map(|stash| in_stash(git, stash)).collect();
        let gone = before.stashes.iter().filter(|stash| !after.stashes.contains(stash));
        record.dropped = gone.map(|stash| (stash.clone(), in_stash(git, stash))).collect();
        if let Some(old) = before.head().filter(|old| Some(*old) != after.head()) {
            record.follow_head(git, old);
        }
        record
    }

    fn follow_head(&mut self, git: Git, old: &str) {
        let log = git
            .text(&["log", "--walk-reflogs", MOST_STEPS, "--format=%H %gs", "HEAD", "--"])
            .unwrap_or_default();
        let steps: Vec<_> = log.lines().filter_map(|line| line.split_once(' ')).collect();
        let Some(count) = steps.iter().position(|(commit, _)| *commit == old) else { return };
        for ((to, action), (from, _)) in steps[..count].iter().zip(&steps[1..]) {
            let files = git.differing(&[from, to]);
            if ["commit", "am:", "rebase (continue)"].iter().any(|start| action.starts_with(start))
            {
                self.committed.extend(files);
                continue;
            } else if action.starts_with("reset") || git.branch().is_none() {
                self.moved_anywhere.extend(files.iter().cloned());
            }
            self.moved.extend(files);
        }
    }
}

pub fn in_stash(git: Git, stash: &str) -> BTreeSet<String> {
    let mut files = git.differing(&[&format!("{stash}^"), stash]);
    files.extend(untracked_in_stash(git, stash));
    files
}

/// A stash keeps untracked files in its third parent.
pub fn untracked_in_stash(git: Git, stash: &str) -> Vec<String> {
    git.names(&["ls-tree", "-r", "-z", "--name-only", &format!("{stash}^3")]).unwrap_or_default()
}
