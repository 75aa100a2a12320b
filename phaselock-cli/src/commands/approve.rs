//! Asks a person for decisions at a terminal.

use std::{
    io::{IsTerminal, Write},
    thread::sleep,
    time::{Duration, Instant},
};

use console::style;
use phaselock_core::{Engine, Error, Pending, Presence, Subject};

use crate::{
    Outcome,
    view::{self, safe, say},
};

const LONGEST_WAIT: Duration = Duration::from_secs(8);
const WAIT_FOR_A_REPORT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(100);

/// Asks a question and reads one line. Returns `None` at the end of input.
pub fn ask(question: &str) -> std::io::Result<Option<String>> {
    write!(std::io::stdout(), "{} ", style(question).bold())?;
    std::io::stdout().flush()?;
    Ok(std::io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}

/// Discards pending input, so that keys pressed before a question appeared cannot answer it.
fn discard_typed() -> std::io::Result<()> {
    #[cfg(unix)]
    rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    Ok(())
}

/// Repeats a question until the answer is yes, no or empty. The end of input counts as no.
pub fn confirm(question: &str, default: bool) -> std::io::Result<bool> {
    loop {
        match ask(&format!("{question} [{}]", if default { "Y/n" } else { "y/N" }))?
            .map(|answer| answer.to_lowercase())
            .as_deref()
        {
            Some("") => return Ok(default),
            Some("y" | "yes") => return Ok(true),
            Some("n" | "no") | None => return Ok(false),
            Some(_) => say("Please answer y or n, and nothing else."),
        }
    }
}

/// Waits a moment for a running command of the agent to end. A decision made while one runs does
/// not count, because the agent could have made it.
pub fn wait_for_agent(engine: &Engine) -> Result<(), Error> {
    let (start, mut has_told) = (Instant::now(), false);
    while std::io::stdin().is_terminal() {
        let (command, limit) = match engine.presence()? {
            Presence::Busy(command) => (command, LONGEST_WAIT),
            Presence::Unsettled(command) => (command, WAIT_FOR_A_REPORT),
            _ => break,
        };
        if !std::mem::replace(&mut has_told, true) {
            say(safe(&format!(
                "The agent's command `{command}` has not ended, and a decision made while it is \
                 running is void. Waiting a moment…"
            )));
        } else if start.elapsed() > limit {
            if limit == WAIT_FOR_A_REPORT {
                say("No process of it is left, so it was probably interrupted. Going on.");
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

fn question(pending: &Pending) -> String {
    safe(&match pending.subject() {
        Subject::Plan(plan) => match (&plan.section, &plan.changes) {
            (Some((section, ..)), _) => format!("Approve the section \"{section}\"?"),
            (None, Some(_)) => "Approve this change to the plan?".into(),
            (None, None) => format!("Approve the plan `{}`?", plan.name),
        },
        Subject::Slice(review) => format!("Approve slice `{}`?", review.slice),
        Subject::Rule { .. } => "Approve this rule?".into(),
        _ => "Approve and sign these changes?".into(),
    })
}

fn approve(engine: &Engine, pending: &Pending) -> Result<String, Error> {
    if matches!(engine.presence()?, Presence::Busy(_)) {
        wait_for_agent(engine)?;
    }
    engine.approve(pending)
}

fn reject(engine: &Engine, seen: &Pending, reason: &str) -> Result<String, Error> {
    match engine.waiting()? {
        Some(waiting) if waiting == *seen => engine.reject(reason),
        _ => {
            Err(Error::Refused("it changed while you were reading, so nothing was rejected".into()))
        }
    }
}

pub fn once(engine: &Engine, plan: Option<&str>, diff: Option<&str>) -> Outcome {
    require_person(engine)?;
    wait_for_agent(engine)?;
    let Some(pending) =
        diff.map_or_else(|| engine.pending(plan), |base| engine.pending_diff(base))?
    else {
        say(diff.map_or(
            format!("Nothing waits for approval.\n\n{}", view::status(&engine.status()?)),
            |_| "Reviews cover every change already.".into(),
        ));
        return Ok(diff.is_some());
    };
    say(view::pending(&pending) + "\n");
    let is_approved = confirm(&question(&pending), false)?;
    say(if is_approved {
        safe(&approve(engine, &pending)?)
    } else {
        "Nothing was approved. `phaselock reject REASON` tells the agent why.".into()
    });
    Ok(is_approved)
}

pub fn watch(engine: &Engine) -> Outcome {
    require_person(engine)?;
    say(style("Watching for plans, slices and rules. Ctrl-C leaves.").dim());
    let (mut put_off, mut last_fault, mut held) = (None, String::new(), Vec::new());
    loop {
        let hold = engine.held_files().unwrap_or_default();
        if std::mem::replace(&mut held, hold) != held && !held.is_empty() {
            say(safe(&format!(
                "\x07A hold stands on {}. `phaselock status` says who acts.",
                held.join(", ")
            )));
        }
        let outcome = match engine.waiting() {
            Ok(Some(pending))
                if put_off.as_ref() != Some(&pending)
                    && !matches!(engine.presence()?, Presence::Busy(_)) =>
            {
                discard_typed()?;
                say(format!("\x07\n{}\n", view::pending(&pending)));
                let Some(outcome) = decide(engine, &pending)? else { return Ok(true) };
                put_off = matches!(outcome, Ok(None)).then_some(pending);
                last_fault.clear();
                outcome
            }
            other => other.map(|_| None),
        };
        match outcome {
            Ok(Some(said)) => say(format!("{}\n{}", safe(&said), style("Watching…").dim())),
            Err(fault) if fault.to_string() != last_fault => {
                last_fault = fault.to_string();
                view::warn(&fault);
            }
            _ => sleep(5 * PAUSE),
        }
    }
}

/// Asks for a decision and records it. Returns `None` at the end of input. Otherwise the result
/// holds the message to show, or `None` if the person chose to decide later.
fn decide(
    engine: &Engine,
    pending: &Pending,
) -> std::io::Result<Option<Result<Option<String>, Error>>> {
    loop {
        let Some(answer) = ask(&format!("{} [y/N]", question(pending)))? else { return Ok(None) };
        match answer.to_lowercase().as_str() {
            "y" | "yes" => return Ok(Some(approve(engine, pending).map(Some))),
            "" | "n" | "no" => {
                let reason = ask("Reason for the agent (leave it empty to decide later):")?;
                return Ok(reason.map(|reason| {
                    (!reason.is_empty()).then(|| reject(engine, pending, &reason)).transpose()
                }));
            }
            _ => say("Please answer y or n, and nothing else. After n you can give a reason."),
        }
    }
}
