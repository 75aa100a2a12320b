//! Where things stand, and who acts next.

use phaselock_gate::Phase;
use serde::Serialize;

use crate::{
    access::{self, Access},
    error::Result,
    layout::STATE,
    ledger::unreviewed::{self, Ledger},
    plan::progress::SliceStatus,
    project::Project,
    review::handoff,
    rules::{book, index, propose},
    setup::hook_checks,
    state::Waiver,
    sys::clock::{now, timestamp},
    text::{clip, list},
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
    /// Files that changed outside the plan and may be anyone's. The agent may not commit them.
    pub unknown: Vec<String>,
    /// How many files differ from the base in a way that no signed review covers. None if git
    /// could not tell; a warning then says why.
    pub unreviewed: Option<usize>,
    /// Those files.
    pub unreviewed_files: Vec<String>,
    /// The revision that they are counted from, if there is a commit.
    pub base: Option<String>,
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

/// The state's name, who acts, and what they do.
fn next_step(access: &Access) -> (&'static str, &'static str, String) {
    let (state, actor, next) = match &access.facts.phase {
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
    match &access.state.decisions.hold {
        hold if hold.is_empty() => (state, actor, next),
        hold if hold.values().all(|held| held.agent_may_restore) => {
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

/// The state in a few sentences, for the agent.
pub fn situation(project: &Project, access: &Access) -> String {
    let (state, actor, next) = next_step(access);
    let mut text = format!("Phaselock state: {}.", state.replace('_', " "));
    match (&access.facts.phase, access.state.active()) {
        (Phase::Open(slice), Some(active)) => {
            let files = list(&access.facts.open_files);
            text += &format!(
                " The plan `{}` is approved, and its slice `{slice}` is open. Writable files: \
                 {files}.",
                active.name
            );
            let previous = handoff::load(project, &access.state.decisions.handoff)
                .filter(|last| last.plan == active.name);
            text.extend(previous.map(|last| format!(" {}", last.brief())));
        }
        _ => text += " Project files are not writable; reading and writing a plan are.",
    }
    text.extend(access.lapse.iter().map(|lapse| format!(" The approval has lapsed: {lapse}.")));
    if access.writable.paused {
        text += " The person has paused the gate, so all but protected files are writable for now.";
    } else if !access.writable.granted.is_empty() {
        text += &format!(
            " The person has also opened: {}.",
            list(&access.writable.granted.iter().map(ToString::to_string).collect::<Vec<_>>())
        );
    }
    if !access.facts.held_files.is_empty() {
        text += &format!(" A hold stands on: {}.", list(&access.facts.held_files));
    }
    format!("{} Next, the {actor}: {next}.", clip(&text, 3000))
}

/// Where things stand, and who acts next.
pub fn report(project: &Project) -> Result<Status> {
    let mut access = access::current(project)?;
    let mut warnings = Vec::from_iter(
        access.lapse.iter().map(|lapse| format!("the approval has lapsed: {lapse}")),
    );
    if access.state.active().is_none() || access.lapse.is_some() {
        access::notice_waiting_plan(project, &mut access, usize::MAX);
        warnings.extend(access::unfit_plan(project, &mut access)?);
    }
    let Access { state, facts, writable, .. } = &access;
    let (decisions, active) = (&state.decisions, state.active());
    if active.is_some_and(|active| handoff::is_outdated(project, active).unwrap_or(false)) {
        warnings.push(
            "files have changed since `slice done`, so its evidence is void; run \
         `phaselock slice done` again"
                .into(),
        );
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
        propose::waiting(project)
            .map(|(file, _)| format!("a proposed rule waits for `phaselock approve`: {file}")),
    );
    warnings.extend(decisions.notices.iter().cloned());
    warnings.extend(state.has_lost_records.then(|| format!(
  "{STATE} was removed or damaged, or is another user's, so what it held is unknown and the \
   agent may commit only what is reviewed. Check the work tree, then run `phaselock accept`")));
    let ledger = unreviewed::of_work_tree(project, state)
        .map_err(|error| warnings.push(format!("what is unreviewed cannot be told: {error}")))
        .ok();
    let unreviewed_files: Vec<_> =
        ledger.iter().flat_map(Ledger::unreviewed).map(|file| file.path.clone()).collect();
    warnings.extend(hook_checks::warnings(project));
    warnings.extend(book::problems(project).iter().take(10).map(ToString::to_string));
    let (name, actor, next) = next_step(&access);
    let waiting = if let Phase::Waiting(plan) = &facts.phase { Some(plan.clone()) } else { None };
    Ok(Status {
        state: name,
        plan: active.map(|active| active.name.clone()).or(waiting),
        slice: active
            .filter(|_| access.lapse.is_none())
            .and_then(|active| Some(active.schedule.current()?.id.clone())),
        slices: active
            .map(|active| SliceStatus::all(&active.schedule, access.lapse.is_none()))
            .unwrap_or_default(),
        actor,
        next,
        hold: facts.held_files.clone(),
        unknown: decisions.unknown.keys().cloned().collect(),
        unreviewed: ledger.as_ref().map(|_| unreviewed_files.len()),
        unreviewed_files,
        base: ledger.and_then(|ledger| ledger.base.tip.map(|_| ledger.base.name)),
        grants: writable.granted.iter().map(ToString::to_string).collect(),
        paused_until: (decisions.paused_until > now()).then(|| timestamp(decisions.paused_until)),
        waivers: decisions.waivers.clone(),
        remark: decisions.remark.clone().map(|(_, remark)| remark),
        retrieval: if index::encoder(project.home()).is_some() { "hybrid" } else { "lexical" },
        warnings,
    })
}
