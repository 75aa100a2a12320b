//! The text of a hook's command, and recognising the text that an earlier release wrote.
//!
//! A team commits one text, and hosts run it in a POSIX shell or, on Windows, in PowerShell. So the
//! text defines a function named `phaselock` in each language, and then calls it:
//!
//! ```text
//! set payload; set skip \"'"; POWERSHELL; set skip "'\"; eval 'POSIX'; phaselock hook HOST
//! ```
//!
//! - `set` does nothing that matters in a POSIX shell. In PowerShell it sets a variable, and the
//!   first one catches the payload that Cursor pipes into the front of the text.
//! - A backslash escapes a quote only in a POSIX shell, which therefore takes the PowerShell part
//!   as one quoted word. That part in turn defines an `eval` that does nothing.
//! - The text ends in one simple command, which gets the here-document that Cursor appends.
//!
//! Gemini CLI replaces `$NAME` and `${NAME:-default}` in its settings before any shell reads them.
//! It leaves `${NAME-default}` and `${env:NAME}` alone, so the environment is read only that way.

mod posix;
mod powershell;

use crate::host::{HOOK_MARK, Host, Moment, settings::WAIT_FLAG};

/// Whose settings hold a hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Project,
    /// A user's hooks fire in every folder, so they never run a program that the folder holds.
    User,
}

/// What a command does when no working binary is found.
struct Fallback {
    /// What it prints to let a call pass.
    no_opinion: &'static str,
    /// How it stops a tool that is no reader, at an event where a tool could write.
    refusal: Option<Refusal>,
}

enum Refusal {
    /// This reply goes to stdout.
    Printed(String),
    /// This reason goes to stderr, and the exit status is 2.
    Status(&'static str),
}

impl Refusal {
    fn new(host: Host, reason: &'static str) -> Self {
        let denial = host.protocol().wiring.as_ref().and_then(|wiring| wiring.printed_denial);
        denial.map_or(Self::Status(reason), |denial| Self::Printed(denial(reason).to_string()))
    }
}

const MISSING: &str = "This project is guarded by Phaselock, which was not found or is damaged. \
    A person must install the packages of this project if it is among them, or run cargo install \
    --locked --path phaselock-cli in a clone of Phaselock, and then run phaselock init.";

/// The readers of all hosts, in any case, because hosts run one another's settings.
const READERS: &str = "read(_?file|_many_files|_?lints)?|grep|glob|ls|lsp|rg|view(_image)?|\
    list(_?dir|_directory)?|(grep|file|semantic|codebase)_?search|search_file_content|\
    find_file_by_name|notebookread";

const FIRST_OPENING: &str = "command -v phaselock >/dev/null && exec ";

const FIRST_MISSING: &str = "This project is guarded by Phaselock, which is not on PATH. A person \
    must install it: cargo install --locked --path phaselock-cli, in a clone of Phaselock.";

const FIRST_READS: &str = r#"'"tool_?[nN]ame": ?"(Read|Grep|Glob|read|view|read_file)"'"#;

/// The command of one hook. Without a working binary, it blocks writes with an explanation, and
/// lets reads and other events pass.
pub fn text(host: Host, scope: Scope, event: (&str, Moment), arguments: &str) -> String {
    let protocol = host.protocol();
    let can_write = event.1 == Moment::Before && !protocol.read_only_events.contains(&event.0);
    let fallback = Fallback {
        no_opinion: protocol.wiring.as_ref().map_or("{}", |wiring| wiring.no_opinion),
        refusal: can_write.then(|| Refusal::new(host, MISSING)),
    };
    let powershell = powershell::function(scope, &fallback);
    let posix = posix::function(scope, &fallback, arguments.contains(WAIT_FLAG));
    let hidden = format!(r#"set skip \"'"; function eval {{}}; {powershell}; set skip "'\""#);
    format!("set payload; {hidden}; eval '{posix}'; {HOOK_MARK}{host}{arguments}")
}

/// What the first release's gate did without a binary.
fn first_refusal(host: Host) -> String {
    match Refusal::new(host, FIRST_MISSING) {
        Refusal::Printed(reply) => format!("grep -qE {FIRST_READS} && echo {{}} || echo '{reply}'"),
        Refusal::Status(reason) => {
            format!("grep -qE {FIRST_READS} || {{ echo '{reason}' >&2; exit 2; }}; echo {{}}")
        }
    }
}

/// Whether the command has the form of an earlier release, edited or not.
pub fn is_earlier(command: &str) -> bool {
    command.contains(FIRST_OPENING)
}

/// What follows the host's name in a command of an earlier release. `None` for any other command,
/// and for one that a person has edited.
pub fn earlier_arguments(host: Host, command: &str) -> Option<&str> {
    let call = command.strip_prefix(&format!("{FIRST_OPENING}{HOOK_MARK}{host}"))?;
    let (arguments, otherwise) = call.split_once(" ; ")?;
    let is_plain = arguments.chars().all(|c| c.is_ascii_alphanumeric() || " -".contains(c));
    (is_plain && (otherwise == "echo {}" || otherwise == first_refusal(host))).then_some(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unedited_command_of_an_earlier_release_is_recognised() {
        let first = "command -v phaselock >/dev/null && exec phaselock hook copilot agentStop";
        let arguments = |command: &str| earlier_arguments(Host::Copilot, command).map(String::from);
        assert_eq!(arguments(&format!("{first} ; echo {{}}")), Some(" agentStop".into()));
        assert_eq!(arguments(&format!("{first} 2>>log ; echo {{}}")), None);
        assert_eq!(arguments(&format!("{first} ; ./notify")), None);
        assert_eq!(arguments(&format!("nice {first} ; echo {{}}")), None);
    }

    #[test]
    fn every_definition_is_one_quoted_word() {
        for (host, _) in Host::wired() {
            for event in host.protocol().events {
                let command = text(host, Scope::Project, *event, "");
                assert_eq!(command.matches('\'').count(), 4, "{command}");
                assert!(!is_earlier(&command));
            }
        }
    }
}
