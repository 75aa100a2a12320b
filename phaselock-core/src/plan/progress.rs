//! How far a plan's slices have come.

use phaselock_slice::{Plan, Progress, Schedule};
use serde::Serialize;

use super::{meaning, signing};
use crate::{
    error::{Error, Result},
    layout::plan_path,
    project::Project,
};

/// One slice of a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SliceStatus {
    /// The slice as declared.
    #[serde(flatten)]
    pub slice: phaselock_slice::Slice,
    /// How far the slice has come.
    pub progress: Progress,
}

impl SliceStatus {
    pub(crate) fn all(schedule: &Schedule, has_begun: bool) -> Vec<Self> {
        let progress = |progress| {
            if has_begun || matches!(progress, Progress::Done | Progress::Queued) {
                progress
            } else {
                Progress::Pending
            }
        };
        schedule
            .slices()
            .map(|(slice, now)| Self { slice: slice.clone(), progress: progress(now) })
            .collect()
    }
}

/// The plan's schedule. An `earlier` schedule is amended to fit the plan. Otherwise a new one
/// starts after the slices that already have a signed review for what the plan says.
pub fn schedule(
    project: &Project,
    name: &str,
    plan: &Plan,
    digest: &str,
    earlier: Option<Schedule>,
) -> Result<Schedule> {
    if let Some(mut schedule) = earlier {
        return schedule.amend(plan).map(|()| schedule).map_err(Error::within(plan_path(name)));
    }
    let mut schedule = Schedule::new(plan).map_err(Error::within(plan_path(name)))?;
    let is_reviewed = |id: &str| {
        signing::valid_gate(project, name, &signing::slice_gate(id))
            .is_some_and(|gate| meaning::is_about_plan(project, &gate, digest, plan))
    };
    while schedule.current().is_some_and(|slice| is_reviewed(&slice.id)) {
        schedule.submit().and_then(|()| schedule.approve()).map_err(Error::within(name))?;
    }
    Ok(schedule)
}
