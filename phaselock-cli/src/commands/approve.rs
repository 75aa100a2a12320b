//! `approve`: one decision at a terminal.

use std::{
    io::IsTerminal,
    thread::sleep,
    time::{Duration, Instant},
};

use phaselock_core::{Engine, Error, Pending, Presence, Subject};

use super::sitting::{self, Answer};
use crate::{
    Outcome, terminal,
    view::{self, safe, say},
};

const LONGEST_WAIT: Duration = Duration::from_secs(8);
const WAIT_FOR_A_REPORT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(100);

/// Waits a moment for a running command of the agent to end. A decision made while one runs does
/// not count, because the agent could have made it.
pub fn wait_for_agent(engine: &Engine) -> Result<(), Error> {
    wait_while_busy(|| engine.presence())
}

/// The same for the agents in all of this user's work trees, since a desk decides for them all.
pub fn wait_for_every_agent(engine: &Engine) -> Result<(), Error> {
    wait_while_busy(|| Ok(engine.presence_everywhere().0))
}

fn wait_while_busy(presence: impl Fn() -> Result<Presence, Error>) -> Result<(), Error> {
    let (start, mut has_told) = (Instant::now(), false);
    while std::io::stdin().is_terminal() {
        let (command, limit) = match presence()? {
            Presence::Busy(command) => (command, LONGEST_WAIT),
            Presence::Unsettled(command) => (command, WAIT_FOR_A_REPORT),
            _ => break,
        };
        // This goes to standard error, because the desk's first line of output is its address.
        if !std::mem::replace(&mut has_told, true) {
            view::warn(&format!(
                "The agent's command `{command}` has not ended, and a decision made while it is \
                 running is void. Waiting a moment…"
            ));
        } else if start.elapsed() > limit {
            if limit == WAIT_FOR_A_REPORT {
                view::warn(&"No process of it is left, so it was probably interrupted. Going on.");
            }
            break;
        }
        sleep(PAUSE);
    }
    Ok(())
}

fn require_person(engine: &Engine) -> Result<(), Error> {
    match engine.presence()? {
        Presence::Agent => Err(Error::Refused(
            "this process was started by the agent's host, and only a person approves".into(),
        )),
        _ if std::io::stdin().is_terminal() => Ok(()),
        _ => Err(Error::Refused(
            "only a person approves, at a terminal, and standard input is not one".into(),
        )),
    }
}

fn approve(engine: &Engine, pending: &Pending, ahead: Option<usize>) -> Result<String, Error> {
    if matches!(engine.presence()?, Presence::Busy(_)) {
        wait_for_agent(engine)?;
    }
    engine.approve_with(pending, &sitting::with_leave(ahead))
}

fn require_unchanged(engine: &Engine, seen: &Pending) -> Result<(), Error> {
    match engine.waiting()? {
        Some(waiting) if waiting == *seen => Ok(()),
        _ => {
            Err(Error::Refused("it changed while you were reading, so nothing was rejected".into()))
        }
    }
}

/// For a person who leaves while a slice is open, and so has nothing to approve.
fn only_run_ahead(engine: &Engine, halts: usize) -> Outcome {
    terminal::discard_typed()?;
    let is_agreed =
        terminal::confirm("Nothing waits. Set how far the agent may run ahead?", false)?;
    if is_agreed {
        say(safe(&engine.run_ahead(halts)?));
    }
    Ok(is_agreed)
}

fn next(engine: &Engine, plan: Option<&str>, diff: Option<&str>) -> Result<Option<Pending>, Error> {
    if let Some(base) = diff {
        return engine.pending_diff(base);
    }
    match engine.pending(plan)? {
        None if plan.is_none() => engine.pending_leftovers(),
        found => Ok(found),
    }
}

/// The end of a plan is when a branch is likely to be pushed.
fn mention_leftovers(engine: &Engine) {
    if let Ok(Some(leftovers)) = engine.pending_leftovers() {
        let files = view::counted(leftovers.files().len(), "file");
        say(format!("No review covers {files} on this branch yet; run `phaselock approve` again."));
    }
}

pub fn once(
    engine: &Engine,
    plan: Option<&str>,
    diff: Option<&str>,
    ahead: Option<usize>,
) -> Outcome {
    require_person(engine)?;
    wait_for_agent(engine)?;
    let Some(pending) = next(engine, plan, diff)? else {
        if let Some(halts) = ahead.filter(|_| engine.status().is_ok_and(|it| it.state == "open")) {
            return only_run_ahead(engine, halts);
        }
        if let Some(base) = diff {
            let outcome = engine.verify(base, None)?;
            if !outcome.gaps.is_empty() {
                say(view::verification::text(&outcome, base));
                say("What is left needs someone else's signature.");
                return Ok(false);
            }
        }
        say(diff.map_or(
            format!("Nothing waits for approval.\n\n{}", view::status(&engine.status()?)),
            |base| {
                format!(
                    "Reviews cover every change already. Only what differs from `{}` \
                     counts; for commits that it holds, name an earlier one.",
                    view::safe(base)
                )
            },
        ));
        return Ok(diff.is_some());
    };
    let words = match sitting::answer(&pending, &|| true)? {
        Answer::Discard => {
            require_unchanged(engine, &pending)?;
            say(safe(&engine.discard_exploration()?.message));
            return Ok(false);
        }
        Answer::Yes(typed) => {
            say(safe(&approve(engine, &pending, typed.or(ahead))?));
            if matches!(pending.subject(), Subject::Slice(_)) {
                mention_leftovers(engine);
            }
            return Ok(true);
        }
        // No agent waits for these, so there is nothing to send back.
        _ if matches!(pending.subject(), Subject::Diff(_)) => {
            say("Nothing was approved.");
            return Ok(false);
        }
        Answer::Comment => sitting::words_for_the_agent()?,
        Answer::No | Answer::None => String::new(),
    };
    engine.note_read(&pending)?;
    say(match words.as_str() {
        "" => "Nothing was approved. `phaselock reject REASON` tells the agent why.".into(),
        words => safe(&require_unchanged(engine, &pending).and_then(|()| engine.reject(words))?),
    });
    Ok(false)
}
