//! What the agent may do right now, and who may change that.

pub mod decisions;
pub mod desks;
pub mod grants;
pub mod parent;
pub mod person;
pub mod targets;

use phaselock_gate::{Facts, Hold, Phase};

use crate::{
    error::Result,
    plan::{approval, drafts},
    project::{Project, classes::is_protected},
    state::{ActivePlan, Decisions, State, command::Writable, store},
    sys::clock::now,
    tree::version,
};

/// The state, and what it lets the agent do.
pub struct Access {
    pub state: State,
    pub facts: Facts,
    pub writable: Writable,
    /// Why the active plan opens nothing, if so.
    pub lapse: Option<String>,
}

impl Access {
    /// The active plan, unless its approval has lapsed.
    pub fn approved_plan(&self) -> Option<&ActivePlan> {
        self.state.active().filter(|_| self.lapse.is_none())
    }
}

/// What the agent may do now. Nothing is written.
pub fn current(project: &Project) -> Result<Access> {
    let mut state = store::current(project)?;
    drop_settled(project, &mut state.decisions);
    Ok(of_state(project, state))
}

/// As [`current`], for a hook, which also stores what has changed by itself.
pub fn refreshed(project: &Project) -> Result<Access> {
    let mut state = store::refresh(project)?;
    if drop_settled(project, &mut state.decisions) {
        store::update(project, |state| Ok(drop_settled(project, &mut state.decisions)))?;
    }
    Ok(of_state(project, state))
}

pub fn of_state(project: &Project, state: State) -> Access {
    let (facts, writable, lapse) = derive(project, &state);
    Access { state, facts, writable, lapse }
}

/// What the state lets the agent write at this moment.
pub fn writable_now(project: &Project, state: &State) -> Writable {
    derive(project, state).1
}

fn derive(project: &Project, state: &State) -> (Facts, Writable, Option<String>) {
    let lapse = state
        .active()
        .filter(|_| project.fault.is_none())
        .and_then(|active| approval::lapse(project, active));
    let open = state.active().filter(|active| lapse.is_none() && !active.schedule.in_review());
    let parents = parent::plan(project, state);
    let (open, decisions, time) = (open.or(parents.as_ref()), &state.decisions, now());
    let grants = decisions.grants.iter().filter(|grant| grant.until > time);
    let writable = Writable {
        granted: grants.flat_map(|grant| grant.files.clone()).collect(),
        paused: decisions.paused_until > time,
        ..open.map(Writable::of).unwrap_or_default()
    };
    let mut facts = writable.facts();
    if let Some(fault) = &project.fault {
        facts.phase = Phase::Broken(fault.clone());
    } else if let Some(active) = state.active().filter(|_| open.is_none()) {
        facts.phase = match active.schedule.current() {
            Some(slice) if lapse.is_none() => Phase::InReview(slice.id.clone()),
            _ if drafts::can_be_approved(project, &active.name, decisions) => {
                Phase::Waiting(active.name.clone())
            }
            _ => Phase::Locked,
        };
    }
    facts.held_files = decisions.hold.keys().cloned().collect();
    facts.hold = Hold::over(
        facts.held_files.iter().map(|path| is_protected(path)),
        decisions.hold_is_repeated,
    );
    (facts, writable, lapse)
}

/// Changes the phase from locked to waiting if one of the `most` newest plans could be approved.
/// This reads plan files, so it is done only when the difference is shown.
pub fn notice_waiting_plan(project: &Project, access: &mut Access, most: usize) {
    if access.facts.phase == Phase::Locked
        && access.state.active().is_none()
        && let Some(name) = drafts::waiting(project, &access.state.decisions, most).next()
    {
        access.facts.phase = Phase::Waiting(name);
    }
}

/// Forgets stray changes whose files are back as they were, and says whether there were any.
pub fn drop_settled(project: &Project, decisions: &mut Decisions) -> bool {
    let mut has_dropped = false;
    for strays in [&mut decisions.hold, &mut decisions.unknown, &mut decisions.discarded] {
        let count = strays.len();
        strays.retain(|path, stray| !version::matches(project, path, stray.before.as_ref()));
        has_dropped |= strays.len() < count;
    }
    decisions.hold_is_repeated &= !decisions.hold.is_empty();
    has_dropped
}

/// Names a plan that would wait if it passed its check; the state is then locked.
pub fn unfit_plan(project: &Project, access: &mut Access) -> Result<Option<String>> {
    let name = match &access.facts.phase {
        Phase::Waiting(name) => Some(name.clone()),
        Phase::Locked => access
            .state
            .active()
            .map(|active| active.name.clone())
            .or_else(|| drafts::newest_undecided(project, &access.state.decisions)),
        _ => None,
    };
    let Some(name) = name else { return Ok(None) };
    let fault = match drafts::check(project, &name) {
        Ok(check) => check
            .problems
            .first()
            .map(|problem| format!("{}:{}: {}", check.path, problem.line, problem.message)),
        Err(error) => Some(error.to_string()),
    };
    if fault.is_some() {
        access.facts.phase = Phase::Locked;
    }
    Ok(fault
        .map(|fault| format!("the plan `{name}` does not pass `phaselock plan check`: {fault}")))
}
