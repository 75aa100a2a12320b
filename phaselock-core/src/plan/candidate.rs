//! A plan that is about to be approved.

use phaselock_gate::Statement;
use phaselock_slice::{Plan, Progress, Schedule, Slice};

use super::{drafts, meaning, progress};
use crate::{
    error::{Error, Result, refuse},
    layout::plan_path,
    project::Project,
    state::{ActivePlan, State},
    text::digest,
};

/// A plan that passed its check, with the schedule that it would have once approved.
pub struct Candidate {
    pub text: String,
    pub plan: Plan,
    pub schedule: Schedule,
    pub earlier: Option<ActivePlan>,
}

impl Candidate {
    pub fn section_digest(&self, section: &str) -> String {
        digest(self.plan.section(section).map_or("", |section| &section.text))
    }

    /// Whether `gate` approves what the section says now.
    pub fn is_approved_by(&self, gate: &Statement, section: &str) -> bool {
        self.plan.section(section).is_some_and(|section| meaning::is_about_section(gate, section))
    }
}

/// Loads a plan for approval, keeping the progress made under an earlier approval. A plan that
/// fails its check, or changes a finished slice's files, is refused.
pub fn load(project: &Project, state: &State, name: &str) -> Result<Candidate> {
    let text = drafts::text(project, name)?;
    let problems = drafts::problems(project, &text, project.git().files()?);
    if !problems.is_empty() {
        let lines: String = problems
            .iter()
            .map(|problem| format!("\n{}:{}: {}", plan_path(name), problem.line, problem.message))
            .collect();
        return refuse(format!(
            "the plan `{name}` cannot be approved until it passes its check:{lines}"
        ));
    }
    let plan = Plan::parse(&text).map_err(Error::within(plan_path(name)))?;
    let earlier = state
        .decisions
        .plans
        .iter()
        .chain(&state.decisions.revoked)
        .find(|earlier| earlier.name == name)
        .cloned();
    let is_redone =
        |old: &Slice| plan.slices().iter().any(|new| new.id == old.id && new.files != old.files);
    let finished = earlier
        .iter()
        .flat_map(|earlier| earlier.schedule.slices())
        .filter(|(_, progress)| *progress == Progress::Done);
    if let Some((slice, _)) = finished.into_iter().find(|(slice, _)| is_redone(slice)) {
        return refuse(format!(
            "slice `{}` is finished, so changing its files opens nothing; put them in a slice \
             with a new id",
            slice.id
        ));
    }
    let mut schedule = progress::schedule(
        project,
        name,
        &plan,
        &digest(&text),
        earlier.as_ref().map(|earlier| earlier.schedule.clone()),
    )?;
    if earlier.is_none() && schedule.current().is_none() {
        schedule = Schedule::new(&plan).map_err(Error::within(plan_path(name)))?;
    }
    Ok(Candidate { text, plan, schedule, earlier })
}
