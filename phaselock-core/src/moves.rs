//! Git's own moves of the tree: what they account for, and that they leave the guard on.

use std::collections::BTreeSet;

use phaselock_gate::{
    Denial, HOOK_SETTINGS,
    shell::{Analysis, Stash},
};
use serde::{Deserialize, Serialize};

use crate::{
    config::CONFIG, error::Result, git::names_in, project::Project, setup::HOOK_MARK, store,
    tree::Snapshot,
};

/// What git had before a command that switches, stashes, pulls, merges or rebases.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Moves {
    /// The command also runs something opaque, so not every change is git's.
    is_mixed: bool,
    tips: Vec<String>,
    stash: Option<String>,
    /// The files of an unfinished merge.
    merged: BTreeSet<String>,
}

impl Project<'_> {
    pub fn before_moves(&self, is_mixed: bool) -> Result<Moves> {
        if !is_mixed {
            return Ok(Moves::default());
        }
        let tips = self.git().text(&["rev-parse", "--all"])?.lines().map(str::to_owned).collect();
        Ok(Moves {
            is_mixed,
            tips,
            stash: self.stash(),
            merged: self.taken_from("HEAD", "AUTO_MERGE"),
        })
    }

    fn stash(&self) -> Option<String> {
        self.git().commit("refs/stash").ok()
    }

    /// None, if git does not know a revision.
    fn differing(&self, revisions: &[&str]) -> BTreeSet<String> {
        let words =
            [&["diff", "--name-only", "--no-renames", "--relative", "-z"], revisions, &["--"]]
                .concat();
        self.git().names(&words).into_iter().flatten().collect()
    }

    /// The files that `tree` changes from `base`, and that are now as it has them.
    fn taken_from(&self, base: &str, tree: &str) -> BTreeSet<String> {
        &self.differing(&[base, tree]) - &self.differing(&[tree])
    }

    fn in_stash(&self, stash: &str) -> BTreeSet<String> {
        self.differing(&[&format!("{stash}^"), stash])
            .into_iter()
            .chain(self.untracked_in(stash))
            .collect()
    }

    fn untracked_in(&self, stash: &str) -> Vec<String> {
        self.git()
            .names(&["ls-tree", "-r", "-z", "--name-only", &format!("{stash}^3")])
            .unwrap_or_default()
    }

    /// The files of a stash that a mixed command made.
    pub fn newly_stashed(&self, moves: &Moves) -> BTreeSet<String> {
        let is_on_top =
            || moves.stash.is_none() || self.git().commit("refs/stash@{1}").ok() == moves.stash;
        let stash = moves
            .is_mixed
            .then(|| self.stash())
            .flatten()
            .filter(|stash| Some(stash) != moves.stash.as_ref() && is_on_top());
        stash.map(|stash| self.in_stash(&stash)).unwrap_or_default()
    }

    /// Those of `paths` that git's moves account for.
    pub fn moved_by_git(
        &self,
        moves: &Moves,
        before: &Snapshot,
        after: &Snapshot,
        paths: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let mut moved = paths.clone();
        // Git moves only what lies in the tree, which a host's local settings do not.
        moved.retain(|path| {
            !path.starts_with(".git/") && !path.starts_with('/') && !path.ends_with(".local.json")
        });
        if moves.is_mixed {
            let known: String =
                moves.tips.iter().map(|tip| format!("^{tip}\n")).chain(["HEAD\n".into()]).collect();
            let words =
                "log --stdin --cc --name-only --no-renames --relative --format= -z --not --remotes";
            let committed =
                names_in(&self.git().feed(&Vec::from_iter(words.split(' ')), known.as_bytes())?);
            let mut gits = &self.taken_from("HEAD", "AUTO_MERGE") | &after.conflicted;
            gits.extend(
                moves
                    .merged
                    .iter()
                    .cloned()
                    .chain(self.newly_stashed(moves))
                    .filter(|path| after.is_clean(path)),
            );
            if let Some(old) = &moves.stash {
                gits.extend(
                    self.untracked_in(old).into_iter().filter(|path| before.is_clean(path)),
                );
                gits.extend(if self.stash() == moves.stash {
                    self.taken_from(&format!("{old}^"), old)
                } else {
                    self.in_stash(old)
                });
            }
            moved.retain(|path| {
                gits.contains(path)
                    || (before.is_clean(path) && after.is_clean(path) && !committed.contains(path))
            });
        }
        let wiring =
            moved.iter().filter(|path| HOOK_SETTINGS.contains(&path.as_str())).cloned().collect();
        for (path, old) in self.versions(before, wiring)? {
            let (old, now) = (
                self.source(old.as_ref()).unwrap_or_default(),
                store::read_source(&self.root.join(&path)).unwrap_or_default(),
            );
            if now.contains("disableAllHooks")
                || (old.contains(HOOK_MARK) && !now.contains(HOOK_MARK))
            {
                moved.remove(&path);
            }
        }
        Ok(moved)
    }

    /// Git must not take the config, the hooks or the local state out of the work tree.
    pub fn keep_guard_on(&self, analysis: &Analysis) -> std::result::Result<(), Denial> {
        let git = self.git();
        let is_committed = || git.show("HEAD", CONFIG).is_some();
        let on_a_remote = |name: &str| {
            git.line(&[
                "for-each-ref",
                "--count=1",
                "--format=%(objectname)",
                &format!("refs/remotes/*/{name}"),
            ])
            .ok()
            .filter(|id| !id.is_empty())
        };
        let is_older = |name: &&String| {
            git.commit(name)
                .ok()
                .or_else(|| on_a_remote(name))
                .is_some_and(|commit| git.show(&commit, CONFIG).is_none())
                && is_committed()
        };
        let deny = |reason: String, next| Err(Denial::new("guard-off", reason, next));
        if let Some(name) = analysis.switches_to.iter().find(is_older) {
            let reason = format!(
                "`{name}` is older than Phaselock in this project, so switching to it would turn the guard off."
            );
            return deny(
                reason,
                "ask the person to merge the commit that adds .phaselock into it.",
            );
        }
        match analysis.stashes {
            Some(Stash::Ignored) => deny("stashing ignored files would take Phaselock's records with them.".into(), "stash without `--all`."),
            Some(stash) if self.fault.is_none() && !is_committed() && (stash == Stash::Untracked || analysis.stages || git.show("", CONFIG).is_some()) => {
                deny("Phaselock's files are not committed yet, so this stash would turn the guard off.".into(), "ask the person to commit .phaselock and the hook settings.")
            }
            _ => Ok(()),
        }
    }
}
