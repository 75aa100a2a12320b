//! `approve --watch`: the desk, at a terminal.

use std::{cell::Cell, collections::HashSet, error::Error, thread::sleep};

use console::style;
use phaselock_core::{Desk, Engine, Feedback, Inbox, Kind, Pending, Subject, Waiting};

use super::{
    approve,
    sitting::{self, Answer},
};
use crate::{
    Outcome, terminal,
    view::{self, one_line, safe, say},
};

const BELL: char = '\x07';

/// How one question ended.
enum Ending {
    Decided(Result<String, phaselock_core::Error>),
    PutOff,
    /// It was decided elsewhere, or changed.
    Gone,
    EndOfInput,
}

pub fn run(engine: &Engine) -> Outcome {
    approve::wait_for_every_agent(engine)?;
    let desk = engine.open_desk()?;
    say(style("Watching for plans, slices and rules in all of your work trees. Ctrl-C leaves.")
        .dim());
    // The digests of what the person put off, and the faults that they have been told of.
    let (mut known, mut gone_through) = (HashSet::new(), Inbox::default());
    'watching: loop {
        let inbox = desk.inbox();
        if inbox == gone_through {
            if leftovers(&inbox).next().is_none() {
                sleep(desk.rest());
            } else if terminal::has_line_within(desk.rest()) && !review_leftovers(&desk, &inbox)? {
                return Ok(true);
            }
            continue;
        }
        inbox.faults.iter().filter(|fault| known.insert((*fault).clone())).for_each(view::warn);
        for item in inbox.waiting.iter().filter(|item| item.after.is_none()) {
            let pending = match desk.show(item) {
                Ok(pending) if known.contains(&pending.digest()) => continue,
                Ok(pending) => pending,
                Err(fault) => {
                    view::warn(&fault);
                    continue;
                }
            };
            match ask_about(&desk, item, &pending)? {
                Ending::Decided(Ok(said)) => say(safe(&said)),
                Ending::Decided(Err(fault)) => view::warn(&fault),
                Ending::PutOff => drop(known.insert(pending.digest())),
                Ending::Gone => {}
                Ending::EndOfInput => return Ok(true),
            }
            say(style("Watching…").dim());
            gone_through = Inbox::default();
            continue 'watching;
        }
        if !leftovers(&inbox).map(offer).eq(leftovers(&gone_through).map(offer)) {
            leftovers(&inbox).for_each(|item| say(style(offer(item)).dim()));
        }
        gone_through = inbox;
    }
}

/// These hold nobody up, so they get a line and no question, which would stand in a plan's way.
fn leftovers(inbox: &Inbox) -> impl Iterator<Item = &Waiting> {
    inbox.unreviewed.iter().filter(|item| item.kind == Kind::Changes)
}

fn offer(item: &Waiting) -> String {
    let place = view::place(item);
    one_line(&format!("Unreviewed in {place}: {}. Press Enter to review.", item.title))
}

/// Takes the line that asked for them, and says whether the input goes on.
fn review_leftovers(desk: &Desk, inbox: &Inbox) -> Result<bool, Box<dyn Error>> {
    if terminal::read_line()?.is_none() {
        return Ok(false);
    }
    for item in leftovers(inbox) {
        let ending = match desk.show(item) {
            Ok(pending) => ask_about(desk, item, &pending)?,
            Err(fault) => Ending::Decided(Err(fault)),
        };
        match ending {
            Ending::Decided(Ok(said)) => say(safe(&said)),
            Ending::Decided(Err(fault)) => view::warn(&fault),
            Ending::PutOff | Ending::Gone => {}
            Ending::EndOfInput => return Ok(false),
        }
    }
    say(style("Watching…").dim());
    Ok(true)
}

fn ask_about(desk: &Desk, item: &Waiting, pending: &Pending) -> Result<Ending, Box<dyn Error>> {
    say(format!("{BELL}\n{}", style(one_line(&view::place(item))).cyan()));
    let (digest, stands) = (pending.digest(), Cell::new(true));
    let await_line = || {
        stands.set(stands_until_a_line_is_typed(desk, item));
        stands.get()
    };
    let reject = |feedback: Feedback| Ending::Decided(desk.reject(item, &digest, &feedback));
    Ok(match sitting::answer(pending, &await_line)? {
        Answer::None if stands.get() => Ending::EndOfInput,
        Answer::None => Ending::Gone,
        Answer::Discard => Ending::Decided(desk.discard(item, &digest)),
        Answer::Yes(_) if pending.obstacle().is_some() => reject(Feedback::default()),
        Answer::Yes(ahead) => {
            Ending::Decided(desk.approve(item, &digest, &sitting::with_leave(ahead)))
        }
        Answer::No if pending.obstacle().is_some() || item.kind == Kind::Changes => Ending::PutOff,
        _ if matches!(pending.subject(), Subject::Strays(_)) => {
            match terminal::confirm("Undo them? What that replaces is kept.", false)? {
                true => reject(Feedback::default()),
                false => Ending::PutOff,
            }
        }
        Answer::No | Answer::Comment => match sitting::words_for_the_agent()?.as_str() {
            "" => Ending::PutOff,
            words => reject(Feedback::parse(words)),
        },
    })
}

/// A question that no longer stands is not replaced until the person presses Enter. Otherwise a
/// yes that was meant for it could approve the next thing.
fn stands_until_a_line_is_typed(desk: &Desk, item: &Waiting) -> bool {
    let (mut stands, mut has_rung) = (true, false);
    while !terminal::has_line_within(desk.rest()) {
        let Inbox { waiting, unreviewed, .. } = desk.inbox();
        if stands && waiting.iter().chain(&unreviewed).all(|other| other.id != item.id) {
            say("\nThis was settled elsewhere. Press Enter to go on.");
            stands = false;
        }
        if (!stands || item.kind == Kind::Changes) && !has_rung && !waiting.is_empty() {
            say(format!("{BELL}Something else waits. Press Enter to see it."));
            has_rung = true;
        }
    }
    stands
}
