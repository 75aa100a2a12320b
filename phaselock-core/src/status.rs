//! Where things stand, and who acts next.

use phaselock_gate::Phase;
use phaselock_slice::{Progress, Schedule};
use serde::Serialize;

use crate::{
    Engine, Waiver,
    error::Result,
    project::Project,
    standing::Standing,
    text::{clip, list, now, timestamp},
};

/// Where a work tree stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// `locked`, `waiting`, `open`, `in_review` or `broken`.
    pub state: &'static str,
    /// The plan that is active or waits.
    pub plan: Option<String>,
    /// The slice that is open or in review.
    pub slice: Option<String>,
    /// The active plan's slices, in order.
    pub slices: Vec<SliceStatus>,
    /// `person` or `agent`.
    pub actor: &'static str,
    /// What they do next.
    pub next: String,
    /// Files that changed without approval.
    pub hold: Vec<String>,
    /// Globs that a person has opened without a plan.
    pub grants: Vec<String>,
    /// When a pause ends, in RFC 3339.
    pub paused_until: Option<String>,
    /// What a person has set aside.
    pub waivers: Vec<Waiver>,
    /// What a person last said to the agent.
    pub remark: Option<String>,
    /// `hybrid`, or `lexical` without the model.
    pub retrieval: &'static str,
    /// Faults, each with its repair.
    pub warnings: Vec<String>,
}

/// One slice of a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SliceStatus {
    /// The slice as declared.
    #[serde(flatten)]
    pub slice: phaselock_slice::Slice,
    /// Where it stands.
    pub progress: Progress,
}

impl SliceStatus {
    pub(crate) fn all(schedule: &Schedule, has_begun: bool) -> Vec<Self> {
        let progress = |progress| {
            if has_begun || progress == Progress::Done { progress } else { Progress::Pending }
        };
        schedule
            .slices()
            .map(|(slice, now)| Self { slice: slice.clone(), progress: progress(now) })
            .collect()
    }
}

/// The state's name, who acts, and what they do.
fn next_step(standing: &Standing) -> (&'static str, &'static str, String) {
    let (state, actor, next) = match &standing.facts.phase {
        Phase::Waiting(plan) => (
            "waiting",
            "person",
            format!("read the plan `{plan}` and decide, with `phaselock approve`"),
        ),
        Phase::Open(slice) => (
            "open",
            "agent",
            format!("write the files of slice `{slice}`, then run `phaselock slice done`"),
        ),
        Phase::InReview(slice) => (
            "in_review",
            "person",
            format!("review slice `{slice}` and decide, with `phaselock approve`"),
        ),
        Phase::Broken(fault) => return ("broken", "person", fault.clone()),
        _ => ("locked", "agent", "write a plan, starting with `phaselock plan new NAME`".into()),
    };
    match &standing.state.decisions.hold {
        hold if hold.is_empty() => (state, actor, next),
        hold if hold.values().all(|held| held.is_agents) => {
            (state, "agent", "undo the held changes with `phaselock restore`".into())
        }
        _ => (
            state,
            "person",
            "undo the held changes with `phaselock restore`, or keep them with `phaselock accept`"
                .into(),
        ),
    }
}

impl Project<'_> {
    /// The state in a few sentences, for the agent.
    pub fn situation(&self, standing: &Standing) -> String {
        let (state, actor, next) = next_step(standing);
        let mut text = format!("Phaselock state: {}.", state.replace('_', " "));
        match (&standing.facts.phase, standing.state.active()) {
            (Phase::Open(slice), Some(active)) => {
                let files = list(&standing.facts.open_files);
                text += &format!(
                    " The plan `{}` is approved, and its slice `{slice}` is open. Writable files: {files}.",
                    active.name
                );
                let previous = self
                    .handoff(&standing.state.decisions.handoff)
                    .filter(|last| last.plan == active.name);
                text.extend(previous.map(|last| format!(" {}", last.brief())));
            }
            _ => text += " Project files are not writable; reading and writing a plan are.",
        }
        text.extend(
            standing.lapse.iter().map(|lapse| format!(" The approval has lapsed: {lapse}.")),
        );
        if standing.opening.paused {
            text +=
                " The person has paused the gate, so all but protected files are writable for now.";
        } else if !standing.opening.granted.is_empty() {
            text += &format!(
                " The person has also opened: {}.",
                list(&standing.opening.granted.iter().map(ToString::to_string).collect::<Vec<_>>())
            );
        }
        if !standing.facts.held_files.is_empty() {
            text += &format!(" A hold stands on: {}.", list(&standing.facts.held_files));
        }
        format!("{} Next, the {actor}: {next}.", clip(&text, 3000))
    }
}

impl Engine {
    /// Where things stand, and who acts next.
    pub fn status(&self) -> Result<Status> {
        let project = self.any_project()?;
        let mut standing = project.standing()?;
        let mut warnings = Vec::from_iter(
            standing.lapse.iter().map(|lapse| format!("the approval has lapsed: {lapse}")),
        );
        if standing.state.active().is_none() || standing.lapse.is_some() {
            project.notice_waiting_plan(&mut standing, usize::MAX);
            warnings.extend(project.unfit_plan(&mut standing)?);
        }
        let Standing { state, facts, opening, .. } = &standing;
        let (decisions, active) = (&state.decisions, state.active());
        if active.is_some_and(|active| project.is_void(active).unwrap_or(false)) {
            warnings.push("files have changed since `slice done`, so its evidence is void; run `phaselock slice done` again".into());
        }
        let aside = decisions.plans.iter().filter(|plan| plan.branch != state.branch);
        warnings.extend(aside.map(|plan| {
            format!(
                "the plan `{}` is set aside until its branch {} is checked out",
                plan.name,
                plan.branch.as_deref().unwrap_or("HEAD")
            )
        }));
        warnings.extend(
            project
                .pending_proposal()
                .map(|(file, _)| format!("a proposed rule waits for `phaselock approve`: {file}")),
        );
        warnings.extend(project.wiring_warnings());
        warnings.extend(project.rule_problems().iter().take(10).map(ToString::to_string));
        let (name, actor, next) = next_step(&standing);
        let waiting =
            if let Phase::Waiting(plan) = &facts.phase { Some(plan.clone()) } else { None };
        Ok(Status {
            state: name,
            plan: active.map(|active| active.name.clone()).or(waiting),
            slice: active
                .filter(|_| standing.lapse.is_none())
                .and_then(|active| Some(active.schedule.current()?.id.clone())),
            slices: active
                .map(|active| SliceStatus::all(&active.schedule, standing.lapse.is_none()))
                .unwrap_or_default(),
            actor,
            next,
            hold: facts.held_files.clone(),
            grants: opening.granted.iter().map(ToString::to_string).collect(),
            paused_until: (decisions.paused_until > now())
                .then(|| timestamp(decisions.paused_until)),
            waivers: decisions.waivers.clone(),
            remark: decisions.remark.clone().map(|(_, remark)| remark),
            retrieval: if self.encoder().is_some() { "hybrid" } else { "lexical" },
            warnings,
        })
    }
}
