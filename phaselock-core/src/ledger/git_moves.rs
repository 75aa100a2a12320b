//! Which changes git itself made, by a switch, stash, pull, merge or rebase.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    comparison::Compared,
    git_record::{self, GitRecord},
};
use crate::{
    access::targets,
    error::Result,
    host::settings,
    project::{Project, classes::is_protected},
    state::{Decisions, command::GitBefore},
    sys::{files, git::Git},
    text::{list, names_in},
    tree::{checkout, snapshot::Snapshot, version},
};

/// Notes what git has before a command that visibly moves the tree. `is_mixed` says that the
/// command also runs something opaque, which is when this is needed.
pub fn before(project: &Project, is_mixed: bool) -> Result<GitBefore> {
    let git = project.git();
    if !is_mixed {
        return Ok(GitBefore::default());
    }
    let tips = git.text(&["rev-parse", "--all"])?.lines().map(str::to_owned).collect();
    let stash = git.stashes().into_iter().next();
    Ok(GitBefore { is_mixed, tips, stash, merged: taken_from(git, "HEAD", "AUTO_MERGE") })
}

/// The files that `tree` changes from `base`, and that are now as it has them.
fn taken_from(git: Git, base: &str, tree: &str) -> BTreeSet<String> {
    &git.differing(&[base, tree]) - &git.differing(&[tree])
}

/// Those of `paths` that git's moves account for.
pub fn moved(
    project: &Project,
    decisions: &mut Decisions,
    compared: &Compared,
    record: &GitRecord,
    paths: &BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    let Compared { running, before, after, .. } = compared;
    let mut moved = paths.clone();
    // Git moves only what it tracks, which leaves out its own folder and a host's local settings.
    moved.retain(|path| {
        !path.starts_with(".git/") && !path.starts_with('/') && !path.ends_with(".local.json")
    });
    match &running.git_before {
        None => moved.retain(|path| is_in_record(compared, record, path)),
        Some(git_before) if git_before.is_mixed => {
            keep_those_of_git(project, git_before, compared, record, &mut moved)?
        }
        Some(_) => {}
    }
    moved = &moved - &that_weaken_hooks(project, before, &moved)?;
    // A stray change stays one on its way through the stash.
    moved.retain(|path| after.is_clean(path) || !decisions.stashed_strays.remove(path));
    let is_made_meanwhile =
        |path: &&String| before.is_clean(path) && !targets::opens(project, &running.writable, path);
    let was_stray = |path: &&String| {
        decisions.hold.contains_key(*path)
            || running.held.contains_key(*path)
            || running.accounted_for.contains_key(*path)
    };
    let hidden: Vec<_> = record
        .stashed
        .iter()
        .filter(|path| is_made_meanwhile(path) || was_stray(path))
        .cloned()
        .collect();
    decisions.stashed_strays.extend(hidden);
    Ok(moved)
}

/// For a command that shows no move: a person, a script or another agent may have run git
/// meanwhile.
fn is_in_record(Compared { before, after, .. }: &Compared, record: &GitRecord, path: &str) -> bool {
    let is_moved = record.moved.contains(path)
        && !record.committed.contains(path)
        && !(is_protected(path) && record.moved_anywhere.contains(path));
    let is_from_a_stash = || record.dropped.iter().any(|(_, files)| files.contains(path));
    match (before.is_clean(path), after.is_clean(path)) {
        (true, true) | (false, false) if is_moved => true,
        (_, true) => record.stashed.contains(path),
        (_, false) => {
            after.conflicted.contains(path) && !before.conflicted.contains(path)
                || is_from_a_stash()
        }
    }
}

/// For a command that moves the tree and also runs something opaque.
fn keep_those_of_git(
    project: &Project,
    git_before: &GitBefore,
    compared: &Compared,
    record: &GitRecord,
    paths: &mut BTreeSet<String>,
) -> Result<()> {
    let (git, Compared { before, after, .. }) = (project.git(), compared);
    let known: String = git_before.tips.iter().map(|tip| format!("^{tip}\n")).collect();
    let log = "log --stdin --cc --name-only --no-renames --relative --format= -z --not --remotes";
    let in_new_commits =
        names_in(&git.feed(&Vec::from_iter(log.split(' ')), (known + "HEAD\n").as_bytes())?);
    let mut of_git = &taken_from(git, "HEAD", "AUTO_MERGE") | &after.conflicted;
    of_git.extend(
        git_before
            .merged
            .iter()
            .chain(&record.stashed)
            .filter(|path| after.is_clean(path))
            .cloned(),
    );
    if let Some(old) = &git_before.stash {
        of_git.extend(
            git_record::untracked_in_stash(git, old)
                .into_iter()
                .filter(|path| before.is_clean(path)),
        );
        // A stash that is still on top may have been applied; one that is not may have been popped.
        of_git.extend(match after.stashes.first() == Some(old) {
            true => taken_from(git, &format!("{old}^"), old),
            false => git_record::in_stash(git, old),
        });
    }
    paths.retain(|path| {
        of_git.contains(path)
            || (before.is_clean(path) && after.is_clean(path) && !in_new_commits.contains(path))
    });
    Ok(())
}

/// Hook settings that no longer call Phaselock. A move does not excuse those.
fn that_weaken_hooks(
    project: &Project,
    before: &Snapshot,
    paths: &BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    let is_setting = |path: &&String| settings::in_project().any(|name| name == *path);
    let calls_us = |all: &Value| !settings::our_commands(all).is_empty();
    let mut weakened = BTreeSet::new();
    for (path, old) in
        checkout::versions(project, before, paths.iter().filter(is_setting).cloned().collect())?
    {
        let texts =
            [version::text(project, old.as_ref()), files::read_source(&project.file(&path))];
        let [old, now] = texts.map(Option::unwrap_or_default).map(|text| {
            let is_plugin = path.ends_with(".js");
            if is_plugin { text.into() } else { settings::parse(&text).unwrap_or_default() }
        });
        if settings::switch_hooks_off(&now) || (calls_us(&old) && !calls_us(&now)) {
            weakened.insert(path);
        }
    }
    Ok(weakened)
}

/// What the agent is told of the moved files, and of conflicts that its own command left.
pub fn notes(compared: &Compared, moved: &BTreeSet<String>) -> Vec<String> {
    let conflicts =
        compared.after.conflicted.iter().filter(|_| compared.running.git_before.is_some());
    let (closed, open): (Vec<_>, Vec<_>) = conflicts.partition(|path| is_protected(path));
    let parts = [
        ("Phaselock: git changed these files", Vec::from_iter(moved)),
        ("These have conflicts, and are writable until `git add` marks them resolved", open),
        (
            "These have conflicts, and are protected: a person must resolve them, or you can abort",
            closed,
        ),
    ];
    let parts = parts.into_iter().filter(|(_, paths)| !paths.is_empty());
    parts.map(|(words, paths)| format!("{words}: {}.", list(paths))).collect()
}
