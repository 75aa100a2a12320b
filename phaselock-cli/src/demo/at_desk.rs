//! `phaselock demo --desk`: the agent is a script, and the decisions are the newcomer's own.

use std::{fs, process::Command, thread, time::Duration};

use phaselock_core::{Comment, WaitOutcome};

use super::story::{Step, Story, indented, scene};
use crate::{
    Outcome,
    desk::Served,
    view::{safe, say},
};

/// Paths, each with its content.
type Files = &'static [(&'static str, &'static str)];

const PLAN: &str = ".phaselock/plans/discounts.md";
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const START: Files = &[
    ("shop/__init__.py", ""),
    ("shop/cart.py", include_str!("start/cart.py")),
    ("shop/receipt.py", include_str!("start/receipt.py")),
];

struct Slice {
    files: Files,
    /// The better version for when the slice is sent back, if the script has one.
    revised: Files,
}

const SLICES: [Slice; 3] = [
    Slice {
        files: &[
            ("shop/discount.py", include_str!("work/discount.py")),
            ("test_discount.py", include_str!("work/test_discount.py")),
        ],
        revised: &[("shop/discount.py", include_str!("revised/discount.py"))],
    },
    Slice { files: &[("shop/cart.py", include_str!("work/cart.py"))], revised: &[] },
    Slice { files: &[("shop/receipt.py", include_str!("work/receipt.py"))], revised: &[] },
];

/// The plan runs the shop's tests only on a machine that has Python.
fn plan_text() -> String {
    let python = Command::new("python3").arg("--version").output();
    let has_python = python.is_ok_and(|python| python.status.success());
    let lines = include_str!("work/plan.md").split_inclusive('\n');
    lines.filter(|line| has_python || !line.contains("verify:")).collect()
}

/// Waits for the decision. If it is a rejection, gives the message that an agent would get.
fn objection(story: &Story) -> Step<Option<String>> {
    scene("agent", "waits for your decision in the page");
    loop {
        let waited = story.engine.wait(LONGEST_WAIT, &|| true)?;
        if waited.outcome != WaitOutcome::TimedOut {
            indented(&safe(&waited.message));
            return Ok((waited.outcome == WaitOutcome::Rejected).then_some(waited.message));
        }
    }
}

fn comments_in(message: &str) -> impl Iterator<Item = Comment> {
    message.lines().filter(|line| !line.starts_with(' ')).filter_map(Comment::parse)
}

/// The person's own words, without the sentences that Phaselock puts around them.
fn words_in(message: &str) -> Vec<String> {
    let reason = message.lines().next().and_then(|line| line.split_once("Their reason: "));
    let reason = reason.map(|(_, reason)| reason.to_owned());
    reason.into_iter().chain(comments_in(message).map(|comment| comment.text)).collect()
}

/// A script cannot act on a comment, so it shows that each arrived by noting it above its line.
fn note_comments(story: &Story, path: &str, message: &str) -> Step {
    let text = fs::read_to_string(story.root.join(path))?;
    let comments: Vec<_> = comments_in(message).filter(|comment| comment.path == path).collect();
    let mut noted = String::new();
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
        for comment in comments.iter().filter(|comment| comment.line == number) {
            noted += &format!("{indent}# You said: {}\n", comment.text);
        }
        noted += line;
    }
    if comments.is_empty() {
        noted.extend(words_in(message).iter().map(|words| format!("# You said: {words}\n")));
    }
    story.write("notes what you said, which is all that a script can do", path, &noted)
}

fn write_plan(story: &Story) -> Step {
    let mut plan = plan_text();
    story.write("writes a plan", PLAN, &plan)?;
    while let Some(message) = objection(story)? {
        plan += "\n## After your review\n\n";
        plan.extend(words_in(&message).iter().map(|words| format!("- {words}\n")));
        story.write("adds what you said to the plan", PLAN, &plan)?;
    }
    Ok(())
}

fn write_slice(story: &Story, slice: &Slice) -> Step {
    let write_all = |why, files: Files| {
        files.iter().try_for_each(|(path, content)| story.write(why, path, content))
    };
    write_all("writes the next slice", slice.files)?;
    story.hand_in()?;
    let mut revised = slice.revised;
    while let Some(message) = objection(story)? {
        match std::mem::take(&mut revised) {
            [] => note_comments(story, slice.files[0].0, &message)?,
            files => write_all("goes back to whole cents", files)?,
        }
        story.hand_in()?;
    }
    Ok(())
}

fn play(story: &Story) -> Outcome {
    say("\nA scripted agent adds discount codes to a scratch shop, and you review its work.");
    say("Its first slice has a flaw: comment on that line, and send the slice back.");
    write_plan(story)?;
    SLICES.iter().try_for_each(|slice| write_slice(story, slice))?;
    let is_covered = story.end()?;
    say("That is the whole story. Ctrl-C closes the desk, and removes the scratch shop.");
    Ok(is_covered)
}

pub fn at_desk(port: u16, opens_browser: bool) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let story = Story::begin(scratch.path(), START)?;
    let served = Served::start(story.engine.open_desk()?, port, opens_browser)?;
    let closer = served.closer();
    thread::spawn(move || {
        play(&story).or_else(|error| closer.send(Some(error.to_string())).map(|()| false))
    });
    served.until_closed()
}
