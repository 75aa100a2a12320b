//! A slice's share of the work tree.

use std::collections::{BTreeSet, HashSet};

use phaselock_gate::{Class, SignedChange};
use serde::{Deserialize, Serialize};

use super::{
    submodules,
    unreviewed::{Ledger, LedgerFile},
};
use crate::{
    access::targets,
    error::Result,
    layout::{GATES, is_under},
    project::{Project, classes::classify},
    state::{ActivePlan, command::Writable},
    tree::{
        compare::{self, Change},
        routine, snapshot,
    },
};

/// What has changed since the slice opened.
pub struct SinceOpened {
    /// In the slice's own files.
    pub own: Vec<Change>,
    /// The names of the others, except those of a slice that was run past or interrupted.
    pub outside: Vec<String>,
}

/// Whether a file is the slice's own: its patterns open it, or it joined the slice.
fn is_own(project: &Project, active: &ActivePlan, writable: &Writable, path: &str) -> bool {
    classify(path) != Class::Draft
        && (active.work.joined.contains(path) || targets::opens(project, writable, path))
}

pub fn since_opened(project: &Project, active: &ActivePlan) -> Result<SinceOpened> {
    let (writable, keys) = (Writable::of(active), project.home().keys());
    let mut changes =
        compare::changes_since(project, &snapshot::load(project, &active.work.baseline)?)?;
    changes.retain(|Change { path, .. }| {
        classify(path) != Class::Draft
            && !is_under(path, GATES)
            && !project.file(path).starts_with(&keys)
    });
    let (own, others): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| is_own(project, active, &writable, &change.path));
    let shelved =
        active.schedule.slices().filter(|(slice, _)| active.ahead.shelf.contains_key(&slice.id));
    let shelved: Vec<_> = shelved.flat_map(|(slice, _)| &slice.files).collect();
    let outside = others.into_iter().map(|change| change.path);
    Ok(SinceOpened {
        own,
        outside: outside.filter(|path| !shelved.iter().any(|it| it.matches(path))).collect(),
    })
}

/// The slice's share of the ledger.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Share {
    /// What its review shows and signs: all that is unreviewed in its files, whenever it was
    /// written.
    pub signed: Vec<SignedChange>,
    /// Files that changed since it opened, and not by it: a pull or a merge brought them from the
    /// base, or they are a queued slice's.
    pub from_base: BTreeSet<String>,
}

/// `changes` are the slice's own since it opened.
pub fn share(
    project: &Project,
    active: &ActivePlan,
    ledger: &Ledger,
    changes: &[Change],
) -> Result<Share> {
    let mut from_base = brought_from_base(project, active, ledger)?;
    from_base.retain(|path| changes.iter().any(|change| change.path == *path));
    Ok(Share { signed: to_sign(project, active, ledger, changes)?, from_base })
}

fn to_sign(
    project: &Project,
    active: &ActivePlan,
    ledger: &Ledger,
    changes: &[Change],
) -> Result<Vec<SignedChange>> {
    let writable = Writable::of(active);
    let changed: HashSet<_> = changes.iter().map(|change| &change.path).collect();
    let moved = submodules::holding(project, changed.iter().map(|path| path.as_str()));
    let is_for_review = |file: &&LedgerFile| {
        let is_new_litter = routine::is_litter(&file.path) && !file.is_in_base();
        (!file.is_seen() || (file.has_news() && changed.contains(&file.path)))
            && !is_new_litter
            && (moved.contains(&file.path) || is_own(project, active, &writable, &file.path))
    };
    ledger.changes_to_sign(&Vec::from_iter(ledger.files.iter().filter(is_for_review)))
}

fn brought_from_base(
    project: &Project,
    active: &ActivePlan,
    ledger: &Ledger,
) -> Result<BTreeSet<String>> {
    let (git, baseline) = (project.git(), snapshot::load(project, &active.work.baseline)?);
    let moved =
        baseline.head().zip(ledger.base.fork.as_deref()).filter(|(head, fork)| head != fork);
    Ok(moved.map(|(head, fork)| git.differing(&[&format!("{head}...{fork}")])).unwrap_or_default())
}
