//! A snapshot that is taken before the state is locked, so that commands which run side by side do
//! not wait for one another's.

use std::time::{Duration, Instant};

use crate::{
    error::Result,
    project::Project,
    state::State,
    text::json,
    tree::{
        objects,
        snapshot::{self, Snapshot},
    },
};

/// What a person saves between the snapshot and the command's start counts as the command's work.
const LONGEST_WAIT_BEFORE_A_COMMAND: Duration = Duration::from_millis(100);

pub struct Early {
    /// What the state said when the snapshot began.
    basis: String,
    snapshot: Snapshot,
    finished: Instant,
}

fn basis(state: &State) -> String {
    json(&(state.revision, &state.decisions))
}

impl Early {
    /// After a command, `before` is the snapshot from before it. A failure is left for
    /// [`or_fresh`] to meet again and report.
    pub fn take(project: &Project, state: &State, before: Option<&Snapshot>) -> Option<Self> {
        let snapshot =
            snapshot::take_for_command(project, state.surveyed_snapshot.as_deref(), before).ok()?;
        Some(Self { basis: basis(state), snapshot, finished: Instant::now() })
    }
}

/// The snapshot to use while `state` is locked. An early one is dropped if a decision was made
/// meanwhile, if Phaselock itself has written files or removed saved copies, or if the lock was
/// long in coming.
pub fn or_fresh(
    early: Option<Early>,
    project: &Project,
    state: &State,
    before: Option<&Snapshot>,
) -> Result<Snapshot> {
    let is_recent = |early: &Early| {
        before.is_some() || early.finished.elapsed() < LONGEST_WAIT_BEFORE_A_COMMAND
    };
    match early.filter(|early| early.basis == basis(state)).filter(is_recent) {
        Some(early) => Ok(early.snapshot),
        None => snapshot::take_for_command(project, state.surveyed_snapshot.as_deref(), before),
    }
}

/// Removes the saved copies that nothing leads to. An early snapshot may rely on some of them, so
/// it is spoiled.
pub fn sweep(project: &Project, state: &mut State) {
    state.revision += 1;
    objects::sweep(project, state);
}
