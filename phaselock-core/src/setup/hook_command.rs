//! The text of a hook's command, and recognising the text that an earlier release wrote.
//!
//! The command defines a shell function and then calls it. It thus ends in one simple command,
//! which receives the here-document that Cursor appends. The definition is one quoted word, so
//! that the line is also well formed in PowerShell.
//!
//! Gemini CLI replaces `$NAME` and `${NAME:-default}` in its settings before any shell reads them.
//! It leaves `${NAME-default}` alone, so the environment is read only in that form.

use crate::host::{HOOK_MARK, Host, Moment};

/// Whose settings hold a hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Project,
    /// A user's hooks fire in every folder, so they never run a program that the folder holds.
    User,
}

const OPENING: &str = "eval 'phaselock() { ";

/// Zsh splits `$PATH` and lets a glob match nothing only when it emulates `sh`.
const PRELUDE: &str = r#"[ -z "$ZSH_NAME" ] || emulate sh; IFS=:; r=${CLAUDE_PROJECT_DIR-.}; "#;

/// The kept copy comes first, and then `PATH` without npm's and Composer's launchers. The agent can
/// write into a project's packages, so those must never take precedence.
const OWN_INSTALL: &str = concat!(
    r#"for d in "${PHASELOCK_HOME-$HOME/.local/share/phaselock}/bin" ${PATH-}; do "#,
    r#"case $d in ""|.|*vendor/bin|*node_modules/.bin|*/npm|*/pnpm) continue;; esac; "#,
    r#"[ -x "$d/phaselock" ] && [ ! -d "$d/../lib/node_modules/phaselock" ] && "#,
    r#"exec "$d/phaselock" "$@"; done; "#,
);

/// This is reached once on a machine, because the binary that it finds then keeps a copy of itself.
const PROJECT_INSTALL: &str = concat!(
    r#"for d in "$r"/node_modules/@phaselock/* "$r"/node_modules/.pnpm/node_modules/@phaselock/* "#,
    r#""$r/vendor/phaselock/phaselock/native/"#,
    r#"${OS-$(uname -s 2>/dev/null)}-$(uname -m 2>/dev/null)" "#,
    r#""$r/.venv/bin" "$r/venv/bin" "$r/.venv/Scripts" "$r/venv/Scripts"; do "#,
    r#"[ -x "$d/phaselock" ] && exec "$d/phaselock" "$@"; done; "#,
);

const UNGUARDED_FOLDER: &str = r#"[ -d "$r/.phaselock" ] || { echo {}; exit; }; "#;

const MISSING: &str = "This project is guarded by Phaselock, which was not found. A person must \
    install the packages of this project if it is among them, or run cargo install --locked \
    --path phaselock-cli in a clone of Phaselock, and then run phaselock init.";

const READS: &str = r#""tool_?[nN]ame": ?"(Read|Grep|Glob|read|view|read_file)""#;

const FIRST_OPENING: &str = "command -v phaselock >/dev/null && exec ";

const FIRST_MISSING: &str = "This project is guarded by Phaselock, which is not on PATH. A person \
    must install it: cargo install --locked --path phaselock-cli, in a clone of Phaselock.";

/// The shell command of one hook. If no binary is found, the command blocks writes with an
/// explanation, and lets reads and other events pass.
pub fn text(host: Host, scope: Scope, event: (&str, Moment), arguments: &str) -> String {
    let can_write =
        event.1 == Moment::Before && !host.protocol().read_only_events.contains(&event.0);
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\\\""));
    let otherwise = if can_write { refusal(host, MISSING, quoted) } else { "echo {}".into() };
    let further = if scope == Scope::Project { PROJECT_INSTALL } else { UNGUARDED_FOLDER };
    format!(
        "{OPENING}{PRELUDE}{OWN_INSTALL}{further}{otherwise}; }}'; {HOOK_MARK}{host}{arguments}"
    )
}

fn refusal(host: Host, reason: &str, quoted: fn(&str) -> String) -> String {
    let reads = quoted(READS);
    match host.protocol().wiring.as_ref().and_then(|wiring| wiring.printed_denial) {
        Some(denial) => {
            format!("grep -qE {reads} && echo {{}} || echo {}", quoted(&denial(reason).to_string()))
        }
        None => {
            format!("grep -qE {reads} || {{ echo {} >&2; exit 2; }}; echo {{}}", quoted(reason))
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
    let refusal = refusal(host, FIRST_MISSING, |text| format!("'{text}'"));
    (is_plain && (otherwise == "echo {}" || otherwise == refusal)).then_some(arguments)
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
                assert_eq!(command.matches('\'').count(), 2, "{command}");
                assert!(!is_earlier(&command));
            }
        }
    }
}
