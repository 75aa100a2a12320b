//! Uncommitted work that a command threw away, where that starts no hold: in the slice's own
//! files, under a move by git, or in a stash that was dropped.

use std::collections::BTreeSet;

use super::{
    comparison::Compared,
    git_record::{self, GitRecord},
    kept,
};
use crate::{
    access::targets,
    error::Result,
    project::{Project, classes::is_protected},
    state::{State, Stray, journal},
    text::list,
    tree::{
        compare::{self, Change},
        snapshot::Snapshot,
    },
};

/// Keeps what was thrown away, and gives what to tell the agent. `free` are the changed files that
/// are no stray change.
pub fn record(
    project: &Project,
    state: &mut State,
    compared: &Compared,
    record: &GitRecord,
    free: &BTreeSet<String>,
) -> Result<Option<String>> {
    let mut lost = from_work_tree(project, compared, record, free)?;
    let mut stashes = Vec::new();
    for (stash, files) in &record.dropped {
        let not_applied = from_stash(project, compared, stash, files)?;
        stashes.extend((!not_applied.is_empty()).then(|| stash.clone()));
        lost.extend(not_applied);
    }
    let discarded = &state.decisions.discarded;
    lost.retain(|change| {
        discarded.get(&change.path).is_none_or(|known| known.before != change.before)
    });
    if lost.is_empty() {
        return Ok(None);
    }
    let mut notice = format!(
        "`{}` discarded uncommitted work in {}. `phaselock restore FILE` brings it back, and a \
         copy is in {}",
        compared.running.summary,
        list(lost.iter().map(|change| &change.path)),
        kept::earlier_versions(project, &lost),
    );
    notice.extend(
        (!stashes.is_empty()).then(|| format!(". The dropped stash was {}", list(&stashes))),
    );
    for Change { path, before, after } in lost {
        let agent_may_restore = targets::opens(project, &compared.running.writable, &path);
        state.decisions.discarded.insert(path, Stray { before, after, agent_may_restore });
    }
    journal::log(project, "discard", &notice);
    state.decisions.notify(notice.clone());
    Ok(Some(format!("Phaselock: {notice}.")))
}

/// `restore` can undo a stray change only while the state knows of it. Where one has wiped out
/// uncommitted work, that work is also kept as plain files.
pub fn keep_copies<'c>(
    project: &Project,
    compared: &Compared,
    strays: impl Iterator<Item = &'c Change>,
) {
    let is_wiped = |change: &&Change| {
        !compared.before.is_clean(&change.path)
            && compared.after.is_clean(&change.path)
            && !is_protected(&change.path)
    };
    kept::earlier_versions(project, strays.filter(is_wiped));
}

fn from_work_tree(
    project: &Project,
    compared: &Compared,
    record: &GitRecord,
    free: &BTreeSet<String>,
) -> Result<Vec<Change>> {
    let Compared { running, before, after, .. } = compared;
    // What an unfinished merge left is git's own work, and aborting the merge loses nobody's.
    let is_from_a_merge = |path: &String| {
        !before.conflicted.is_empty()
            || running.git_before.as_ref().is_some_and(|git| git.merged.contains(path))
    };
    let is_lost = |path: &&String| {
        before.files.get(*path).is_some_and(|entry| entry.version.is_some())
            && (after.is_clean(path) || running.overwrites_with_git)
            && !record.stashed.contains(*path)
            && !record.committed.contains(*path)
            && !is_from_a_merge(path)
    };
    let paths = free.iter().filter(|_| running.may_discard).filter(is_lost);
    compare::changes(project, before, after, paths.cloned().collect())
}

/// The files of a dropped stash that neither are in the work tree nor went into it just now.
fn from_stash(
    project: &Project,
    compared: &Compared,
    stash: &str,
    files: &BTreeSet<String>,
) -> Result<Vec<Change>> {
    let Compared { before, after, .. } = compared;
    let version_in = |snapshot: &Snapshot, path: &str| {
        snapshot.files.get(path).map(|entry| entry.version.clone())
    };
    let was_applied = |path: &&String| {
        !after.is_clean(path) && version_in(before, path) != version_in(after, path)
    };
    let waiting: BTreeSet<_> = files.iter().filter(|path| !was_applied(path)).cloned().collect();
    let untracked =
        &waiting & &git_record::untracked_in_stash(project.git(), stash).into_iter().collect();
    let mut changes = Vec::new();
    for (commit, paths) in
        [(stash.to_owned(), &waiting - &untracked), (format!("{stash}^3"), untracked)]
    {
        changes.extend(compare::changes(project, &Snapshot::of_commit(commit), after, paths)?);
    }
    changes.retain(|change| change.before.is_some());
    Ok(changes)
}
