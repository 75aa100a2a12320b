//! This work tree's plans, each with where it stands.

use phaselock_slice::{Plan, Progress, Tier};
use serde::Serialize;

use super::{
    drafts,
    signing::{self, PLAN_GATE},
};
use crate::{
    error::Result,
    layout::gate_path,
    project::Project,
    state::{State, store},
};

/// One plan of a work tree.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedPlan {
    /// Its name.
    pub name: String,
    /// Its first heading.
    pub title: String,
    /// Its tier, if it can be read.
    pub tier: Option<Tier>,
    /// `active`, `parked`, `waiting`, `draft`, `finished`, `closed`, or `elsewhere` for one that
    /// was approved in another work tree.
    pub state: &'static str,
    /// The branch of an active or parked plan.
    pub branch: Option<String>,
    /// The slice at which an active or parked plan stands.
    pub slice: Option<String>,
    /// How many of its slices are done.
    pub done: usize,
    /// How many slices it has.
    pub slices: usize,
}

/// The active plan comes first, then the parked ones, then the others with the newest first.
pub fn all(project: &Project) -> Result<Vec<ListedPlan>> {
    let state = store::current(project)?;
    let approved = || state.decisions.plans.iter().rev().map(|plan| plan.name.clone());
    let others = drafts::names(project).filter(|name| approved().all(|known| known != *name));
    let waiting: Vec<_> = drafts::waiting(project, &state.decisions, usize::MAX).collect();
    let list = |name: String| one(project, &state, waiting.contains(&name), name);
    let mut plans: Vec<_> = approved().chain(others).map(list).collect();
    plans.sort_by_key(|plan| plan.state != "active");
    Ok(plans)
}

fn one(project: &Project, state: &State, is_waiting: bool, name: String) -> ListedPlan {
    let plan = drafts::text(project, &name).ok().and_then(|text| Plan::parse(&text).ok());
    let approved = state.decisions.plans.iter().find(|plan| plan.name == name);
    let has_gate = |gate: &str| project.root.join(gate_path(&name, gate)).exists();
    let are_done: Vec<_> = match (approved, &plan) {
        (Some(it), _) => it.schedule.slices().map(|(_, now)| now == Progress::Done).collect(),
        (None, plan) => {
            let slices = plan.iter().flat_map(Plan::slices);
            slices.map(|slice| has_gate(&signing::slice_gate(&slice.id))).collect()
        }
    };
    let (done, slices) = (are_done.iter().filter(|is_done| **is_done).count(), are_done.len());
    let tier = approved.map(|it| it.tier).or(plan.as_ref().map(Plan::tier));
    let stands = match approved {
        Some(_) if state.active().is_some_and(|active| active.name == name) => "active",
        Some(_) => "parked",
        None if is_waiting => "waiting",
        None if has_gate(PLAN_GATE) && (done == slices || tier == Some(Tier::Patch)) => "finished",
        None if drafts::has_ended(project, &name, &state.decisions) => "closed",
        None if has_gate(PLAN_GATE) => "elsewhere",
        None => "draft",
    };
    ListedPlan {
        title: plan.as_ref().map_or("", Plan::title).to_owned(),
        state: stands,
        branch: approved.and_then(|it| it.branch.clone()),
        slice: approved.and_then(|it| Some(it.schedule.current()?.id.clone())),
        name,
        tier,
        done: if stands == "finished" { slices } else { done },
        slices,
    }
}
