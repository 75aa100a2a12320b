//! What patches, pauses and a person's own edits left unreviewed on a branch, as one review.

use super::{pending::Pending, verify};
use crate::{
    error::Result,
    ledger::{base, unreviewed},
    project::Project,
    state::State,
};

/// Work under a plan is reviewed with its slice, and so is what a subagent writes. A hold must be
/// settled first.
fn are_due(state: &State) -> bool {
    state.active().is_none() && state.decisions.hold.is_empty() && state.parent.is_none()
}

/// The files to offer now. No diff is made.
pub fn paths(project: &Project, state: &State) -> Result<Vec<String>> {
    if !are_due(state) {
        return Ok(Vec::new());
    }
    let ledger = unreviewed::of_work_tree(project, state)?;
    let files = ledger.signable().filter(|_| ledger.base.tip.is_some());
    Ok(files.map(|file| file.path.clone()).collect())
}

/// Their review, if there is one to offer now.
pub fn pending(project: &Project, state: &State) -> Result<Option<Pending>> {
    if paths(project, state)?.is_empty() {
        return Ok(None);
    }
    verify::pending_diff(project, &base::of_work_tree(project, state)?.name)
}
