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
    review::{handoff, pending},
    rules::{audit, index, propose, sources},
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
    /// The slices that the agent has run past, and that wait for review.
    pub queued: Vec<String>,
    /// How many more halts the agent may go past, if not all.
    pub ahead: Option<usize>,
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
fn next_step(project: &Project, access: &Access) -> (&'static str, &'static str, String) {
    let (state, actor, next) = match &access.facts.phase {
        Phase::Waiting(plan) => (
            "waiting",
            "person",
            format!("read the plan `{plan}` and decide, with `phaselock approve`"),
        ),
        Phase::Open(_) if access.state.active().is_none() => (
            "open",
            "agent",
            "write the slice's files here, and leave `phaselock slice done` to the agent that \
             sent you, once it has merged them"
                .into(),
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
        _ if access.writable.paused => {
            ("locked", "agent", "work without a plan until the pause ends".into())
        }
        _ if !access.writable.granted.is_empty() => (
            "locked",
            "agent",
            "write the allowed files; any other needs `phaselock plan new NAME`".into(),
        ),
        _ => ("locked", "agent", "write a plan, starting with `phaselock plan new NAME`".into()),
    };
    let asked = access.approved_plan().and_then(|active| {
        let request = active.work.request.as_ref();
        let plan = pending::interruption(project, &access.state);
        let queued = active.schedule.first_queued().filter(|_| active.schedule.in_review());
        (plan.map(|plan| format!("read the plan `{plan}`")))
            .or(request.map(|request| format!("read the request for {}", list(&request.files))))
            .or(queued.map(|slice| format!("review slice `{}`", slice.id)))
    });
    let (actor, next) = asked.map_or((actor, next), |what| {
        ("person", format!("{what} and decide, with `phaselock approve`"))
    });
    match &access.state.decisions.hold {
        hold if hold.is_empty() || access.writable.paused => (state, actor, next),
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
    let (state, actor, next) = next_step(project, access);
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
        (Phase::Open(slice), None) => {
            let files = list(&access.facts.open_files);
            text +=
                &format!(" This work tree works under slice `{slice}`. Writable files: {files}.");
        }
        _ if access.writable.paused || !access.writable.granted.is_empty() => {}
        _ => text += " Project files are not writable; reading and writing a plan are.",
    }
    text.extend(access.lapse.iter().map(|lapse| format!(" The approval has lapsed: {lapse}.")));
    if access.writable.paused {
        text += " The person has paused the gate, so all but protected files are writable for now.";
    } else if !access.writable.granted.is_empty() {
        text += &format!(
            " The person has opened these files without a plan: {}.",
            list(&access.writable.granted.iter().map(ToString::to_string).collect::<Vec<_>>())
        );
    }
    if !access.facts.held_files.is_empty() {
        text += &format!(" A hold stands on: {}.", list(&access.facts.held_files));
    }
    format!("{} Next, the {actor}: {next}.", clip(&text, 3000))
}

/// The state in a few words. It starts no program, and does not ask the ledger.
pub fn line(project: &Project) -> Result<String> {
    let mut access = access::current(project)?;
    access::notice_waiting_plan(project, &mut access, 3);
    let (active, writable) = (access.state.active(), &access.writable);
    let place = |slice: &str| match active {
        Some(active) => {
            let number = active.schedule.slices().take_while(|(it, _)| it.id != slice).count() + 1;
            format!("{} {number}/{} {slice}", active.name, active.schedule.slices().len())
        }
        None => slice.to_owned(),
    };
    let stands = match &access.facts.phase {
        Phase::Open(slice) => Some(format!("{} open", place(slice))),
        Phase::InReview(slice) => Some(format!("{} in review", place(slice))),
        Phase::Waiting(plan) => Some(format!("{plan} waiting")),
        Phase::Broken(_) => Some("broken".into()),
        _ => (!writable.paused).then(|| "locked".into()),
    };
    let minutes_left = access.state.decisions.paused_until.saturating_sub(now()).div_ceil(60_000);
    let counted = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
    let parts = [
        writable.paused.then(|| format!("paused {minutes_left} min")),
        stands,
        counted(active.map_or(0, |active| active.queued().count()), "queued"),
        active.and_then(|active| active.work.request.as_ref()).map(|_| "request waiting".into()),
        counted(writable.granted.len(), "allowed"),
        counted(access.facts.held_files.len(), "held"),
        counted(access.state.decisions.plans.len() - usize::from(active.is_some()), "parked"),
    ];
    Ok(Vec::from_iter(parts.into_iter().flatten()).join(", "))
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
    let parked =
        decisions.plans.iter().filter(|plan| plan.branch != state.branch || plan.is_parked);
    warnings.extend(parked.map(|plan| match plan.branch.as_deref().unwrap_or("HEAD") {
        _ if plan.branch == state.branch => {
            format!("the plan `{}` is parked until the active one ends", plan.name)
        }
        branch => {
            format!("the plan `{}` is parked until its branch {branch} is checked out", plan.name)
        }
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
    warnings.extend(sources::read(project).withheld.iter().map(|file| {
        format!("the agent's edit of {file} is not in force as rules until a person reviews it")
    }));
    warnings.extend(hook_checks::warnings(project));
    warnings.extend(audit::faults_of_files(project).iter().take(10).map(ToString::to_string));
    let (name, actor, next) = next_step(project, &access);
    let parent = state.parent.as_ref().filter(|_| writable.slice.is_some());
    let waiting = if let Phase::Waiting(plan) = &facts.phase { Some(plan.clone()) } else { None };
    Ok(Status {
        state: name,
        plan: active
            .map(|active| active.name.clone())
            .or(waiting)
            .or(parent.map(|it| it.plan.clone())),
        slice: access
            .approved_plan()
            .and_then(|active| Some(active.schedule.current()?.id.clone()))
            .or(writable.slice.clone()),
        slices: active
            .map(|active| SliceStatus::all(&active.schedule, access.lapse.is_none()))
            .unwrap_or_default(),
        actor,
        next,
        queued: active.iter().flat_map(|active| active.queued()).cloned().collect(),
        ahead: Some(active.map_or(0, |active| active.ahead.halts_left))
            .filter(|left| *left != usize::MAX),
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
