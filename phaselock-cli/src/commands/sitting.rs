//! Shows one thing that waits at the terminal, and takes the person's answer.

use std::io::Result;

use console::style;
use phaselock_core::{Comment, Feedback, Pending, Subject};

use crate::{
    terminal::{self, ask},
    view::{self, Extent, safe, say},
};

pub enum Answer {
    /// With how many halts the agent may then go past, if the person said.
    Yes(Option<usize>),
    /// Undo the exploration.
    Discard,
    No,
    /// No, with something to tell the agent.
    Comment,
    /// The input has ended, or the question no longer stands.
    None,
}

fn question(pending: &Pending) -> String {
    safe(&match pending.subject() {
        _ if let Some(obstacle) = pending.obstacle() => {
            format!("It cannot be approved: {obstacle}. Send it back to the agent?")
        }
        Subject::Plan(plan) => match (&plan.section, &plan.changes) {
            (Some((section, ..)), _) => format!("Approve the section \"{section}\"?"),
            (None, Some(_)) => "Approve this change to the plan?".into(),
            (None, None) => format!("Approve the plan `{}`?", plan.name),
        },
        Subject::Slice(review) => format!("Approve slice `{}`?", review.slice),
        Subject::Rule { .. } => "Approve this rule?".into(),
        Subject::Strays(_) => "Keep these changes?".into(),
        Subject::Request(_) => "Add this to the slice?".into(),
        _ => "Approve and sign these changes?".into(),
    })
}

fn hint(pending: &Pending, extent: Extent) -> String {
    let takes_comments = matches!(pending.subject(), Subject::Plan(_) | Subject::Slice(_));
    let keys = [
        (pending.halts_ahead() > 0).then_some("a approves, and lets the agent run ahead."),
        pending.is_exploration().then_some("x discards it."),
        takes_comments.then_some("c sends it back with comments."),
        (extent == Extent::SinceLastLook)
            .then_some("d shows all of it, which is what gets signed."),
    ];
    Vec::from_iter(keys.into_iter().flatten()).join(" ")
}

/// `await_line` returns when a line can be read, and says whether the question still stands.
pub fn answer(pending: &Pending, await_line: &dyn Fn() -> bool) -> Result<Answer> {
    let mut extent = Extent::at_first(pending);
    loop {
        terminal::page(&view::pending(pending, extent));
        terminal::discard_typed()?;
        if let Some(warning) = pending.warning() {
            say(format!("\n{}", style(safe(warning)).yellow()));
        }
        say(format!("\n{}", style(hint(pending, extent)).dim()));
        loop {
            terminal::pose(&format!("{} [y/N]", question(pending)))?;
            let stands = await_line();
            let Some(line) = terminal::read_line()?.filter(|_| stands) else {
                return Ok(Answer::None);
            };
            match line.to_lowercase().as_str() {
                "y" | "yes" => return Ok(Answer::Yes(None)),
                "a" if pending.halts_ahead() > 0 => return Ok(Answer::Yes(Some(usize::MAX))),
                "x" if pending.is_exploration() => return Ok(Answer::Discard),
                "" | "n" | "no" => return Ok(Answer::No),
                "c" => return Ok(Answer::Comment),
                "d" => break,
                _ => say("Please answer y or n, and nothing else."),
            }
        }
        extent = Extent::Whole;
    }
}

pub fn with_leave(ahead: Option<usize>) -> Feedback {
    let mut feedback = Feedback::default();
    feedback.ahead = ahead;
    feedback
}

/// Reads comments, one on each line, up to a line that is none. That line is the reason.
pub fn words_for_the_agent() -> Result<String> {
    say(style("First any comments, one on each line, as PATH:LINE: TEXT.").dim());
    let (mut lines, mut question) =
        (Vec::new(), "Reason for the agent (leave it empty to decide later):");
    while let Some(line) = ask(question)? {
        let is_last = Comment::parse(&line).is_none();
        lines.push(line);
        if is_last {
            break;
        }
        question = "Another comment, or a reason (leave it empty to send):";
    }
    Ok(lines.join("\n").trim().to_owned())
}
