//! Plan files, and their life from a draft to signed reviews.

mod approve;
mod coverage;
mod diff;
mod evidence;
mod pending;
mod review;
mod signing;
mod template;
mod verify;

use std::path::Path;

pub use diff::FileDiff;
pub use evidence::{Evidence, TestRun};
pub use pending::{Pending, PlanView, Subject};
use phaselock_gate::Phase;
use phaselock_slice::{Plan, Problem, Schedule, Surroundings, Tier};
pub use review::Review;
use serde::Serialize;
pub use verify::Verification;

use crate::{
    Engine, SliceStatus,
    error::{Error, Result, invalid, refuse},
    project::{GATES, PLANS, Project},
    standing::{Standing, is_protected},
    state::{Active, Decisions},
    store,
    text::{digest, slug},
};

/// The gate that opens the first slice.
const PLAN_GATE: &str = "plan";

/// The outcome of checking a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanCheck {
    /// The plan's name.
    pub plan: String,
    /// Its file, relative to the root.
    pub path: String,
    /// None means that it can be approved.
    pub problems: Vec<Problem>,
}

fn plan_path(name: &str) -> String {
    format!("{PLANS}/{name}.md")
}

fn gate_path(plan: &str, gate: &str) -> String {
    format!("{GATES}/{plan}/{gate}.approved")
}

/// The gate files that come before any code.
pub fn opening_gates(plan: &str) -> impl Iterator<Item = String> {
    Tier::Complex
        .sections()
        .iter()
        .chain([&PLAN_GATE])
        .map(move |gate| gate_path(plan, &slug(gate)))
}

fn name_of(path: &Path) -> Option<String> {
    Some(
        path.file_name()?
            .to_str()?
            .strip_suffix(".md")
            .filter(|name| !name.starts_with('.') && !name.is_empty())?
            .to_owned(),
    )
}

impl Project<'_> {
    /// Normalised, as approvals see it.
    fn plan_text(&self, name: &str) -> Result<String> {
        match store::read_text(&self.plan_file(name))? {
            Some(text) => Ok(Plan::normalise(&text)),
            None => invalid(format!("{} does not exist", plan_path(name))),
        }
    }

    pub fn plan_digest(&self, name: &str) -> Option<String> {
        self.plan_text(name).ok().map(digest)
    }

    /// The last changed first.
    fn plan_names(&self) -> impl Iterator<Item = String> + use<> {
        store::newest_first(&self.root.join(PLANS)).into_iter().filter_map(|path| name_of(&path))
    }

    /// Takes a name or a path; with neither, the active plan or the newest.
    fn chosen_plan(&self, given: Option<&str>) -> Result<String> {
        let given = given.map(|given| name_of(given.as_ref()).unwrap_or_else(|| given.to_owned()));
        match given
            .or(self.current_state()?.active().map(|active| active.name.clone()))
            .or_else(|| self.plan_names().next())
        {
            Some(name) if name.contains(['/', '\\']) || name.starts_with('.') => {
                invalid(format!("`{name}` is not a plan in {PLANS}"))
            }
            Some(name) => Ok(name),
            None => refuse("there is no plan; start one with `phaselock plan new NAME`"),
        }
    }

    /// Leaving out the project's files saves starting git, and skips only the checks of size.
    fn problems(&self, text: &str, files: Vec<String>) -> Vec<Problem> {
        let mut surroundings = Surroundings::default();
        (surroundings.files, surroundings.is_protected) = (files, is_protected);
        (surroundings.most_files, surroundings.tiers) =
            (self.config.plan.max_files, self.config.tiers());
        Plan::parse(text).map_or_else(|problem| vec![problem], |plan| plan.check(&surroundings))
    }

    pub fn check_plan(&self, name: &str) -> Result<PlanCheck> {
        let problems = self.problems(&self.plan_text(name)?, self.git().files()?);
        Ok(PlanCheck { plan: name.to_owned(), path: plan_path(name), problems })
    }

    pub fn can_be_approved(&self, name: &str, decisions: &Decisions) -> bool {
        self.plan_text(name).is_ok_and(|text| {
            decisions.ended.get(name) != Some(&digest(&text))
                && self.problems(&text, Vec::new()).is_empty()
        })
    }

    /// Whether no one has approved, rejected or closed the plan as it stands.
    fn is_undecided(&self, name: &str, decisions: &Decisions) -> bool {
        let digest = self.plan_digest(name).unwrap_or_default();
        let gate = store::read_source(&self.root.join(gate_path(name, PLAN_GATE)));
        decisions.ended.get(name) != Some(&digest)
            && !gate.is_some_and(|gate| gate.contains(&digest))
            && decisions.plans.iter().all(|plan| plan.name != name)
    }

    /// Those of the `most` newest plans that wait for a first approval.
    pub fn new_plans<'a>(
        &'a self,
        decisions: &'a Decisions,
        most: usize,
    ) -> impl Iterator<Item = String> + 'a {
        self.plan_names().take(most).filter(|name| {
            self.is_undecided(name, decisions) && self.can_be_approved(name, decisions)
        })
    }

    pub fn partly_approved_plan(&self, decisions: &Decisions) -> Option<String> {
        self.new_plans(decisions, usize::MAX)
            .find(|name| opening_gates(name).any(|gate| self.root.join(gate).exists()))
    }

    /// Names a plan that would wait if it passed its check; the state is then locked.
    pub fn unfit_plan(&self, standing: &mut Standing) -> Result<Option<String>> {
        let name = match &standing.facts.phase {
            Phase::Waiting(name) => Some(name.clone()),
            Phase::Locked => standing
                .state
                .active()
                .map(|active| active.name.clone())
                .or_else(|| self.draft(&standing.state.decisions)),
            _ => None,
        };
        let Some(name) = name else { return Ok(None) };
        let fault = match self.check_plan(&name) {
            Ok(check) => check
                .problems
                .first()
                .map(|problem| format!("{}:{}: {}", check.path, problem.line, problem.message)),
            Err(error) => Some(error.to_string()),
        };
        if fault.is_some() {
            standing.facts.phase = Phase::Locked;
        }
        Ok(fault.map(|fault| {
            format!("the plan `{name}` does not pass `phaselock plan check`: {fault}")
        }))
    }

    fn draft(&self, decisions: &Decisions) -> Option<String> {
        self.plan_names().next().filter(|name| self.is_undecided(name, decisions))
    }

    /// Why an active plan opens nothing, if so.
    pub fn lapse(&self, active: &Active) -> Option<String> {
        match self.plan_text(&active.name) {
            Err(error) => return Some(error.to_string()),
            Ok(text) if digest(&text) != active.digest => {
                return Some(format!(
                    "{} has changed since it was approved",
                    plan_path(&active.name)
                ));
            }
            Ok(_) => {}
        }
        active.gates.iter().find_map(|(gate, expected)| {
            let path = gate_path(&active.name, gate);
            match store::read_source(&self.root.join(&path)).map(|text| Plan::normalise(&text)) {
                None => Some(format!("{path} is missing")),
                Some(text) if digest(&text) != *expected => Some(format!("{path} was edited")),
                Some(text)
                    if gate == PLAN_GATE
                        && self.local_signers().map(digest).ok().as_ref()
                            != Some(&active.signers) =>
                {
                    match self.statement(&text, &active.name, gate) {
                        Ok(statement) => (statement.digest != active.digest)
                            .then(|| format!("{path} is about another text")),
                        Err(error) => Some(format!("{path} is not valid: {error}")),
                    }
                }
                Some(_) => None,
            }
        })
    }
}

impl Engine {
    /// Checks the named plan, or else the active or the newest one.
    pub fn check_plan(&self, plan: Option<&str>) -> Result<PlanCheck> {
        let project = self.project()?;
        project.check_plan(&project.chosen_plan(plan)?)
    }

    /// A plan's slices in order, with their progress.
    pub fn plan_graph(&self, plan: Option<&str>) -> Result<Vec<SliceStatus>> {
        let project = self.project()?;
        let (name, state) = (project.chosen_plan(plan)?, project.current_state()?);
        let text = project.plan_text(&name)?;
        let plan = Plan::parse(&text).map_err(Error::within(plan_path(&name)))?;
        let active = state.active().filter(|active| active.name == name);
        let mut schedule = project.schedule(
            &name,
            &plan,
            &digest(&text),
            active.map(|active| active.schedule.clone()),
        )?;
        // A patch ends with no signed review.
        let is_finished = project
            .handoff(&state.decisions.handoff)
            .is_some_and(|last| last.plan_digest == digest(&text));
        if active.is_none()
            && is_finished
            && plan.tier() == Tier::Patch
            && schedule.submit().is_ok()
        {
            schedule.approve().map_err(Error::within(&name))?;
        }
        Ok(SliceStatus::all(&schedule, active.is_some()))
    }

    /// Abandons the active plan, or the one that waits, and gives its name. Its files stay.
    pub fn close_plan(&self) -> Result<String> {
        let project = self.any_project()?;
        let state = project.current_state()?;
        let name = state.active().map(|active| active.name.clone());
        let name = name.or_else(|| project.new_plans(&state.decisions, usize::MAX).next());
        let is_orphan = |plan: &&Active| {
            plan.branch.as_ref().is_none_or(|branch| project.git().commit(branch).is_err())
        };
        let Some(name) =
            name.or_else(|| Some(state.decisions.plans.iter().find(is_orphan)?.name.clone()))
        else {
            return refuse("no plan is active or waiting on this branch");
        };
        let digest = project.plan_digest(&name);
        project.restrict(&[], |decisions| {
            decisions.end_plan(&name, digest.clone());
            decisions.tell(format!("The person closed the plan `{name}`. Do not go on with it."));
        })?;
        project.log("close", &name);
        Ok(name)
    }
}

impl Project<'_> {
    /// Goes on from an earlier schedule, or after the slices that have a signed review for this text.
    fn schedule(
        &self,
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
            self.valid_gate(name, &review::gate_name(id))
                .is_some_and(|gate| gate.digest.starts_with(digest))
        };
        while schedule.current().is_some_and(|slice| is_reviewed(&slice.id)) {
            schedule.submit().and_then(|()| schedule.approve()).map_err(Error::within(name))?;
        }
        Ok(schedule)
    }
}
