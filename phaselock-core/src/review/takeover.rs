//! A real plan takes over the changes of an exploration.

use phaselock_slice::{Plan, Tier};

use crate::{
    error::Result,
    ledger::{exploration, work},
    project::Project,
    state::{State, plan::SliceWork},
};

/// The work with which this plan's first slice begins, if the plan takes over the active
/// exploration. Only a patch of other files is an interruption, and leaves the exploration be.
pub fn of(project: &Project, state: &State, plan: &Plan) -> Result<Option<SliceWork>> {
    let Some(explored) = exploration::active(state) else { return Ok(None) };
    let changed = work::since_opened(project, explored)?.own.into_iter().map(|change| change.path);
    let files = plan.slices().iter().flat_map(|slice| &slice.files);
    let is_planned = |path: &String| files.clone().any(|file| file.matches(path));
    let (planned, others): (Vec<_>, Vec<_>) = changed.partition(is_planned);
    if plan.tier() == Tier::Patch && planned.is_empty() {
        return Ok(None);
    }
    // A file that no slice names joins the first one, so that it is tidied up or reviewed there.
    let mut work = SliceWork { handoff: None, request: None, ..explored.work.clone() };
    work.calls_with_unknown.clear();
    work.edits.retain(|_, _| plan.tier() == Tier::Explore);
    work.accepted.extend(others.iter().cloned());
    work.joined.extend(others);
    Ok(Some(work))
}
