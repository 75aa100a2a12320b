//! A subagent's work tree works under the slice that the subagent was sent from.

use std::path::Path;

use crate::{
    error::Result,
    plan::approval,
    project::{Project, discovery},
    state::{ActivePlan, State, plan::Parent, store},
    sys::platform,
    text::slashed,
};

/// The plan whose slice is open in the work tree at `root`, if that is another work tree of this
/// project's repository.
fn open_plan(project: &Project, root: &Path) -> Option<ActivePlan> {
    let other = discovery::load(&project.environment, root);
    let is_sibling = other.root != project.root
        && other.fault.is_none()
        && other.config.id == project.config.id
        && other.git().common_folder() == project.git().common_folder();
    let state = is_sibling.then(|| store::current(&other).ok())??;
    let is_open =
        |plan: &&ActivePlan| !plan.schedule.in_review() && approval::lapse(&other, plan).is_none();
    state.active().filter(is_open).cloned()
}

/// Ties this work tree to the slice that is open at `root`, and says whether it did. A work tree is
/// tied only once, so that a subagent does not move on to a later slice.
pub fn adopt(project: &Project, root: &Path) -> Result<bool> {
    let Some(plan) = open_plan(project, root) else { return Ok(false) };
    let Some(slice) = plan.schedule.current() else { return Ok(false) };
    let parent = Parent { root: slashed(root), plan: plan.name.clone(), slice: slice.id.clone() };
    store::update(project, |state| Ok(*state.parent.get_or_insert(parent.clone()) == parent))
}

/// The state of the work tree that this one was sent from.
pub fn state(project: &Project, state: &State) -> Option<State> {
    let root = platform::path_of(&state.parent.as_ref()?.root);
    store::read(&discovery::load(&project.environment, &root)).ok()
}

/// The parent's plan, for as long as the slice that this work tree was sent from is open there.
pub fn plan(project: &Project, state: &State) -> Option<ActivePlan> {
    let parent = state.parent.as_ref().filter(|_| state.active().is_none())?;
    open_plan(project, &platform::path_of(&parent.root)).filter(|plan| {
        plan.name == parent.plan && plan.schedule.current().is_some_and(|it| it.id == parent.slice)
    })
}
