//! Which of Phaselock's own commands the agent may not run.

/// The commands that belong to a person, and `hook`, which belongs to the host.
const RESERVED: [&str; 17] = [
    "approve",
    "desk",
    "reject",
    "revoke",
    "allow",
    "pause",
    "resume",
    "accept",
    "waive",
    "init",
    "uninstall",
    "signers",
    "prune",
    "hook",
    "plan close",
    "rules import",
    "eval judge",
];

/// The reserved command that these arguments of `phaselock` would run, if any. Asking for a
/// command's help runs nothing.
pub fn reserved_command(arguments: &[String]) -> Option<&'static str> {
    let words: Vec<_> =
        arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    // After `--`, even `--help` is an ordinary argument.
    let asks_for_help = arguments.last().is_some_and(|word| word == "--help" || word == "-h")
        && !arguments.iter().any(|word| word == "--");
    let is_run = |command: &&str| words.starts_with(&command.split(' ').collect::<Vec<_>>());
    RESERVED.into_iter().find(is_run).filter(|_| !asks_for_help)
}
