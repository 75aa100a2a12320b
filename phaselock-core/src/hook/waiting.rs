//! Holds a stop while a desk is open, and gives the agent the decision when it comes.

use serde::{Deserialize, Serialize};

use super::{
    call::Hook,
    context::{self, News},
    session,
};
use crate::{
    access::{self, Access, desks},
    desk::wait,
    error::Result,
    host::LONGEST_CONTEXT,
    project::Project,
    state::answer::Answer,
    sys::{
        clock::now,
        files, platform,
        processes::{self, Process},
    },
    text::json,
};

/// The one hook that waits in a work tree. If every conversation there woke up, each would write
/// the next slice.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Waiter {
    token: String,
    conversation: String,
    /// Its conversation has written files, and is not merely asking questions beside the work.
    has_written: bool,
    process: Option<Process>,
    /// The time of the last answer that woke a conversation.
    delivered: u64,
}

fn read(project: &Project) -> Waiter {
    let text = files::read_source(&project.local("waiter")).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// Changes the record under a lock, and gives what `change` says.
fn update(project: &Project, change: impl FnOnce(&mut Waiter) -> bool) -> Result<bool> {
    let _lock = files::lock(&project.local("waiter.lock"))?;
    let mut waiter = read(project);
    let is_changed = change(&mut waiter);
    files::write(&project.local("waiter"), json(&waiter)).map(|()| is_changed)
}

/// Waits if the agent is halted, and gives what it must hear in order to go on.
pub fn decision(hook: &Hook, project: &Project, access: &Access) -> Result<Option<String>> {
    let (longest, conversation) = (hook.environment.longest_wait, &hook.event.conversation);
    if longest.is_zero() || hook.event.is_subagent || !desks::any_is_open(project.home()) {
        return Ok(None);
    }
    let (has_written, caught_up) = session::update(project, conversation, |session| {
        Ok((session.has_written, session.caught_up))
    })?;
    if !wait::is_halted(project, access) {
        // A quick reviewer decides before the agent has come to its stop.
        return deliver(hook, project, if has_written { caught_up } else { u64::MAX });
    }
    let (token, processes) = (platform::random_hex()?, processes::host_and_hook());
    let takes_over = update(project, |waiter| {
        let yields = !has_written
            && waiter.has_written
            && waiter.conversation != *conversation
            && waiter.process.is_some_and(Process::is_alive);
        if !yields {
            (waiter.token, waiter.conversation) = (token.clone(), conversation.clone());
            (waiter.has_written, waiter.process) = (has_written, processes.map(|(_, own)| own));
        }
        !yields
    })?;
    let is_ours = || read(project).token == token;
    let goes_on = || {
        is_ours()
            && desks::any_is_open(project.home())
            && processes.is_none_or(|(host, _)| host.is_alive())
    };
    let before = access.state.decisions.answer.as_ref().map_or(0, |answer| answer.time);
    match takes_over && wait::until_decided(project, longest, &goes_on)?.is_some() && is_ours() {
        true => deliver(hook, project, before),
        false => Ok(None),
    }
}

/// The person's answer, if it is later than `since` and has woken nobody yet.
fn deliver(hook: &Hook, project: &Project, since: u64) -> Result<Option<String>> {
    let access = access::current(project)?;
    let answer = access.state.decisions.answer.clone();
    let Some(Answer { time, summary, .. }) = answer.filter(|answer| answer.time > since) else {
        return Ok(None);
    };
    if !update(project, |waiter| std::mem::replace(&mut waiter.delivered, time) != time)? {
        return Ok(None);
    }
    let remark = session::update(project, &hook.event.conversation, |session| {
        (session.remark, session.caught_up) = (0, now());
        session.is_blank |= access.writable.slice.is_some();
        Ok(session.take_remark(&access.state).filter(|remark| remark.contains(&summary)))
    })?;
    let said = remark.unwrap_or_else(|| format!("Phaselock: {summary}"));
    if access.writable.slice.is_none() {
        return Ok(Some(said));
    }
    let hook = Hook { takes_context: true, ..hook.clone() };
    let room = LONGEST_CONTEXT - said.len() - 1;
    let next = context::tell(&hook, project, access, News::default(), room)?;
    Ok(Some(format!("{said}\n{}", next.unwrap_or_default())))
}
