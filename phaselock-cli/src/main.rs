//! The `phaselock` command: arguments in, text out.

mod arguments;
mod commands;
mod deadline;
mod demo;
#[cfg(feature = "desk")]
mod desk;
mod hook;
#[cfg(feature = "mcp")]
mod mcp;
mod terminal;
mod view;

use std::{io::IsTerminal, process::ExitCode};

use arguments::{Cli, Command, Json};
use clap::Parser;
use phaselock_core::{Engine, Environment, Error};

/// How a command ended. `Ok(true)` exits with 0, and `Ok(false)` with 1, which means a refusal or
/// findings.
type Outcome = Result<bool, Box<dyn std::error::Error>>;

fn engine(configure: impl FnOnce(&mut Environment)) -> Engine {
    let mut environment = Environment::from_variables(std::env::var_os);
    if let Ok(program) = std::env::current_exe() {
        environment.program = program;
    }
    configure(&mut environment);
    Engine::new(".", environment)
}

fn main() -> ExitCode {
    // A hook runs on every tool call, so it skips the argument parser.
    let words: Vec<_> = std::env::args_os()
        .skip(1)
        .take(5)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    if let [command, host, arguments @ ..] = &words[..]
        && command == "hook"
        && !host.starts_with('-')
    {
        return hook::run(host, arguments);
    }
    // A prompt asks for this line after every command, so it skips the parser too.
    let command = match words == ["status", "--line"] {
        true => Command::Status { line: true, json: Json { json: false } },
        false => Cli::parse().command,
    };
    match commands::run(
        &engine(|environment| environment.has_terminal = std::io::stdin().is_terminal()),
        command,
    ) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) if error.is::<commands::TimeIsUp>() => ExitCode::from(3),
        Err(error) => {
            view::warn(&error);
            ExitCode::from(if matches!(error.downcast_ref(), Some(Error::Refused(_))) {
                1
            } else {
                2
            })
        }
    }
}
