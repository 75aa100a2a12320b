//! Shows a long text one screen at a time.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use crate::view::say;

/// Prints the text, through the person's pager if it is taller than their terminal.
pub fn page(text: &str) {
    let size = console::Term::stdout().size_checked();
    let is_too_tall = size.is_some_and(|(rows, _)| text.lines().count() + 3 > usize::from(rows));
    if !is_too_tall || through_pager(text).is_none() {
        say(text);
    }
}

/// Gives `None` if there is no pager, or if it failed, so that the text is never left unshown.
fn through_pager(text: &str) -> Option<()> {
    let chosen = ["PHASELOCK_PAGER", "PAGER"].into_iter().find_map(|name| std::env::var(name).ok());
    let pager = Some(chosen.unwrap_or("less".into())).filter(|pager| !pager.is_empty())?;
    let mut shell = Command::new("sh");
    // These options make `less` show colours, and leave its last screen above the question.
    shell.env("LESS", std::env::var("LESS").unwrap_or_default() + " -RX");
    let mut child = shell.args(["-c", &pager]).stdin(Stdio::piped()).spawn().ok()?;
    // A person who leaves the pager early closes the pipe, which is no fault.
    let _ = writeln!(child.stdin.take()?, "{text}");
    child.wait().ok()?.success().then_some(())
}
