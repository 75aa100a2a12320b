//! Starts a linter or a formatter, and tells apart the ways in which that can fail.

use std::{io::ErrorKind, process::Command, time::Duration};

use crate::{
    Outcome,
    process::{self, Output},
};

/// Runs a tool. If it did not start, finish or fit its output, gives the outcome and its detail.
pub(crate) fn to_its_end(
    command: &mut Command,
    input: Option<&[u8]>,
    seconds: u64,
) -> Result<Output, (Outcome, String)> {
    match process::run(command, input, Duration::from_secs(seconds)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err((Outcome::NotInstalled, String::new()))
        }
        Err(error) => {
            Err((Outcome::Failed, format!("{}: {error}", command.get_program().display())))
        }
        Ok(output) if output.timed_out => Err((Outcome::TimedOut, format!("{seconds} s"))),
        Ok(output) if output.truncated => Err((Outcome::Failed, "it printed over 16 MiB".into())),
        Ok(output) if output.code == Some(127) => Err((Outcome::NotInstalled, gist(&output))),
        Ok(output) => Ok(output),
    }
}

/// The exit status and the start of what the tool said.
pub(crate) fn gist(output: &Output) -> String {
    let words = output.stderr.split_whitespace().chain(output.stdout.split_whitespace());
    let said: String = words.take(100).collect::<Vec<_>>().join(" ").chars().take(500).collect();
    match output.code {
        Some(code) => format!("exit {code}: {said}"),
        None => format!("killed by a signal: {said}"),
    }
}
