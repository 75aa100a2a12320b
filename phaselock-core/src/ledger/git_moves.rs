//! Which changes git itself made, by a switch, stash, pull, merge or rebase.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    error::Result,
    host::settings,
    project::Project,
    state::command::GitBefore,
    sys::files,
    text::names_in,
    tree::{checkout, snapshot::Snapshot, version},
};

pub fn before(project: &Project, is_mixed: bool) -> Result<GitBefore> {
    if !is_mixed {
        return Ok(GitBefore::default());
    }
    let tips = project.git().text(&["rev-parse", "--all"])?.lines().map(str::to_owned).collect();
    Ok(GitBefore {
        is_mixed,
        tips,
        stash: stash(project),
        merged: taken_from(project, "HEAD", "AUTO_MERGE"),
    })
}

fn stash(project: &Project) -> Option<String> {
    project.git().commit("refs/stash").ok()
}

/// None, if git does not know a revision.
fn differing(project: &Project, revisions: &[&str]) -> BTreeSet<String> {
    let words =
        [&["diff", "--name-only", "--no-renames", "--relative", "-z"], revisions, &["--"]].concat();
    project.git().names(&words).into_iter().flatten().collect()
}

/// The files that `tree` changes from `base`, and that are now as it has them.
fn taken_from(project: &Project, base: &str, tree: &str) -> BTreeSet<String> {
    &differing(project, &[base, tree]) - &differing(project, &[tree])
}

fn in_stash(project: &Project, stash: &str) -> BTreeSet<String> {
    differing(project, &[&format!("{stash}^"), stash])
        .into_iter()
        .chain(untracked_in(project, stash))
        .collect()
}

fn untracked_in(project: &Project, stash: &str) -> Vec<String> {
    project
        .git()
        .names(&["ls-tree", "-r", "-z", "--name-only", &format!("{stash}^3")])
        .unwrap_or_default()
}

/// The files of a stash that a mixed command made.
pub fn newly_stashed(project: &Project, git_before: &GitBefore) -> BTreeSet<String> {
    let is_on_top = || {
        git_before.stash.is_none()
            || project.git().commit("refs/stash@{1}").ok() == git_before.stash
    };
    let stash = git_before
        .is_mixed
        .then(|| stash(project))
        .flatten()
        .filter(|stash| Some(stash) != git_before.stash.as_ref() && is_on_top());
    stash.map(|stash| in_stash(project, &stash)).unwrap_or_default()
}

/// Those of `paths` that git's moves account for.
pub fn moved_by_git(
    project: &Project,
    git_before: &GitBefore,
    before: &Snapshot,
    after: &Snapshot,
    paths: &BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    let mut moved = paths.clone();
    // Git moves only what lies in the tree, which a host's local settings do not.
    moved.retain(|path| {
        !path.starts_with(".git/") && !path.starts_with('/') && !path.ends_with(".local.json")
    });
    if git_before.is_mixed {
        let known: String = git_before
            .tips
            .iter()
            .map(|tip| format!("^{tip}\n"))
            .chain(["HEAD\n".into()])
            .collect();
        let words =
            "log --stdin --cc --name-only --no-renames --relative --format= -z --not --remotes";
        let committed =
            names_in(&project.git().feed(&Vec::from_iter(words.split(' ')), known.as_bytes())?);
        let mut gits = &taken_from(project, "HEAD", "AUTO_MERGE") | &after.conflicted;
        gits.extend(
            git_before
                .merged
                .iter()
                .cloned()
                .chain(newly_stashed(project, git_before))
                .filter(|path| after.is_clean(path)),
        );
        if let Some(old) = &git_before.stash {
            gits.extend(
                untracked_in(project, old).into_iter().filter(|path| before.is_clean(path)),
            );
            gits.extend(if stash(project) == git_before.stash {
                taken_from(project, &format!("{old}^"), old)
            } else {
                in_stash(project, old)
            });
        }
        moved.retain(|path| {
            gits.contains(path)
                || (before.is_clean(path) && after.is_clean(path) && !committed.contains(path))
        });
    }
    let wiring = moved
        .iter()
        .filter(|path| settings::in_project().any(|name| name == *path))
        .cloned()
        .collect();
    for (path, old) in checkout::versions(project, before, wiring)? {
        let (old, now) = (
            version::text(project, old.as_ref()).unwrap_or_default(),
            files::read_source(&project.root.join(&path)).unwrap_or_default(),
        );
        let [old, now] = [old, now].map(|text| settings::parse(&text).unwrap_or_default());
        let calls_us = |all: &Value| !settings::our_commands(all).is_empty();
        if settings::switch_hooks_off(&now) || (calls_us(&old) && !calls_us(&now)) {
            moved.remove(&path);
        }
    }
    Ok(moved)
}
