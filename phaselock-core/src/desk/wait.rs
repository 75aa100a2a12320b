//! Waits until a person has decided.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use phaselock_gate::Phase;
use serde::Serialize;

use super::{inbox, stamp};
use crate::{
    access::{self, Access},
    error::{Result, invalid},
    plan::drafts,
    project::Project,
    status,
};

const PAUSE: Duration = Duration::from_millis(100);

/// How a wait ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waited {
    /// What the person decided.
    pub outcome: WaitOutcome,
    /// Their reason and comments, and the next step.
    pub message: String,
}

/// What a person decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitOutcome {
    /// They approved.
    Approved,
    /// They rejected, revoked or closed it.
    Rejected,
    /// Nothing yet, and the time is up.
    TimedOut,
}

fn answered_at(access: &Access) -> u64 {
    access.state.decisions.answer.as_ref().map_or(0, |answer| answer.time)
}

/// A file's time comes from a coarser clock, which can lag by a few milliseconds.
fn is_unanswered(project: &Project, access: &Access, plan: &str) -> bool {
    const LAG: u64 = 10;
    drafts::was_written_since(project, plan, answered_at(access).saturating_sub(LAG))
}

/// Whether the agent can do nothing but wait for a person.
pub fn is_halted(project: &Project, access: &Access) -> bool {
    matches!(access.facts.phase, Phase::InReview(_))
        || access.state.decisions.hold.values().any(|held| !held.agent_may_restore)
        || access.state.active().is_some_and(|active| active.work.request.is_some())
        || (access.lapse.is_some() && matches!(access.facts.phase, Phase::Waiting(_)))
// A draft that the person has passed over holds nobody up.
|| inbox::waiting_plans(project, access).iter().any(|name| is_unanswered(project, access, name))
}

/// Gives the state in which the agent is no longer halted, or `None` once `longest` has passed or
/// `goes_on` says no.
pub fn until_decided(
    project: &Project,
    longest: Duration,
    goes_on: &dyn Fn() -> bool,
) -> Result<Option<Access>> {
    let (start, mut last, mut at_first) = (Instant::now(), None, None);
    loop {
        // This is asked first, so that a decision just before a desk closes is still seen.
        let is_last_look = start.elapsed() >= longest || !goes_on();
        let stamp = Some(stamp::of(&project.root));
        if std::mem::replace(&mut last, stamp.clone()) != stamp {
            let access = access::current(project)?;
            let here = (access.state.branch.clone(), answered_at(&access));
            let is_first_look = at_first.is_none();
            let (branch, answered) = at_first.get_or_insert_with(|| here.clone());
            // Switching branches takes the plan's files away and parks it, but decides nothing.
            let has_moved = here.0 != *branch || (access.lapse.is_some() && !is_first_look);
            let is_away = has_moved && here.1 <= *answered;
            if !is_away && !is_halted(project, &access) {
                return Ok(Some(access));
            }
        }
        if is_last_look {
            return Ok(None);
        }
        sleep(PAUSE);
    }
}

pub fn wait(project: &Project, longest: Duration, goes_on: &dyn Fn() -> bool) -> Result<Waited> {
    let Some(mut access) = until_decided(project, longest, goes_on)? else {
        let message = "The person has not decided yet. Wait again, or stop.".into();
        return Ok(Waited { outcome: WaitOutcome::TimedOut, message });
    };
    if drafts::names(project).next().is_some_and(|newest| is_unanswered(project, &access, &newest))
        && let Some(problem) = access::unfit_plan(project, &mut access)?
    {
        return invalid(format!("nothing waits for a decision, because {problem}"));
    }
    let (decisions, is_open) = (&access.state.decisions, access.writable.slice.is_some());
    let situation = status::situation(project, &access);
    let is_approval = match &decisions.answer {
        Some(answer) => answer.is_approval && access.lapse.is_none(),
        None if is_open => decisions.remark.is_none(),
        None => return invalid(format!("nothing waits for a decision. {situation}")),
    };
    let summary = decisions.answer.as_ref().map(|answer| &answer.summary);
    let remark = decisions.remark.as_ref().map(|(_, remark)| remark);
    let parts = remark.or(summary).into_iter().chain(is_open.then_some(&situation));
    Ok(Waited {
        outcome: if is_approval { WaitOutcome::Approved } else { WaitOutcome::Rejected },
        message: Vec::from_iter(parts.map(String::as_str)).join("\n"),
    })
}
