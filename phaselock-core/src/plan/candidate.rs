//! A plan that is about to be approved.

use phaselock_gate::Statement;
use phaselock_slice::{Plan, Progress, Schedule, Slice, Tier};

use super::{
    drafts, meaning, progress,
    signing::{self, PLAN_GATE},
};
use crate::{
    error::{Error, Result, refuse},
    layout::plan_path,
    project::Project,
    state::{ActivePlan, State},
    text::digest,
    tree::objects,
};

/// A plan that passed its check, with the schedule that it would have once approved.
pub struct Candidate {
    pub text: String,
    pub plan: Plan,
    pub schedule: Schedule,
    pub earlier: Option<ActivePlan>,
    /// The digest and the tier of the text that was last approved, if this is a change to it.
    pub approved_before: Option<(String, Tier)>,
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
        .filter(|(_, progress)| matches!(progress, Progress::Done | Progress::Queued));
    if let Some((slice, _)) = finished.into_iter().find(|(slice, _)| is_redone(slice)) {
        return refuse(format!(
            "slice `{}` is finished, so changing its files opens nothing; put them in a slice \
             with a new id",
            slice.id
        ));
    }
    let followed_up =
        earlier.is_none().then(|| finished_before(project, state, name, &plan)).flatten();
    let (so_far, approved_before) = match (&earlier, followed_up) {
        (Some(earlier), _) => {
            (Some(earlier.schedule.clone()), Some((earlier.digest.clone(), earlier.tier)))
        }
        (None, finished) => finished.unzip(),
    };
    let mut schedule = progress::schedule(project, name, &plan, &digest(&text), so_far)?;
    if earlier.is_none() && schedule.current().is_none() {
        schedule = Schedule::new(&plan).map_err(Error::within(plan_path(name)))?;
    }
    Ok(Candidate { text, plan, schedule, earlier, approved_before })
}

/// The schedule, digest and tier of the finished plan to which this one adds slices. A plan that
/// only reuses the name has another title, or lacks one of the reviewed slices.
fn finished_before(
    project: &Project,
    state: &State,
    name: &str,
    plan: &Plan,
) -> Option<(Schedule, (String, Tier))> {
    let digest = signing::valid_gate(project, name, PLAN_GATE)?.digest;
    // After a follow-up was rejected, the copy that is left is of the rejected text.
    let copy = |digest: &String| objects::load(project, digest).ok();
    let text = copy(&digest).or_else(|| copy(state.decisions.ended.get(name)?))?;
    let old = Plan::parse(&String::from_utf8_lossy(&text)).ok()?;
    let mut schedule = Schedule::new(&old).ok()?;
    let is_reviewed = |slice: &&Slice| {
        signing::valid_gate(project, name, &signing::slice_gate(&slice.id)).is_some()
    };
    while let Some(slice) = schedule.current().filter(is_reviewed) {
        plan.slices().contains(slice).then_some(())?;
        schedule.submit().and_then(|()| schedule.approve()).ok()?;
    }
    let done = schedule.slices().filter(|(_, progress)| *progress == Progress::Done).count();
    let adds_slices = (1..plan.slices().len()).contains(&done) && old.title() == plan.title();
    (adds_slices && state.decisions.ended.contains_key(name))
        .then(|| (schedule, (digest, old.tier())))
}
