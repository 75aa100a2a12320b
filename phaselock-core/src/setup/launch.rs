//! Starts a hook's command as its host does.

use std::process::Command;

use crate::host::{Launch, Wiring};

/// The process that the host would start, and what it would write to that process's stdin.
pub fn as_host<'a>(wiring: &Wiring, command: &str, payload: &'a str) -> (Command, &'a str) {
    let variable = |name: &str| std::env::var(name).ok();
    let (script, input) = match wiring.launch {
        Launch::Plain => (command.to_owned(), payload),
        Launch::Expanded => (expand(command, variable), payload),
        Launch::PayloadInText if cfg!(windows) => {
            (format!("@'\n{payload}\n'@ | & {{ $input | {command} }}"), "")
        }
        Launch::PayloadInText => (format!("{command} <<'PAYLOAD'\n{payload}\nPAYLOAD"), ""),
    };
    let (shell, flags): (_, &[_]) = if cfg!(windows) {
        ("powershell", &["-NoProfile", "-NonInteractive", "-Command"])
    } else {
        (wiring.shell, &["-c"])
    };
    let mut process = Command::new(shell);
    process.args(flags).arg(script);
    (process, input)
}

/// Replaces `$NAME`, `${NAME}` and `${NAME:-default}`, whatever quotes stand around them. A
/// variable that is not set, and has no default, stays as written.
fn expand(command: &str, variable: impl Fn(&str) -> Option<String>) -> String {
    let (mut expanded, mut rest) = (String::new(), command);
    while let Some((before, after)) = rest.split_once('$') {
        let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        let (reference, next) = braced.unwrap_or_else(|| {
            let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            after.split_at(end.unwrap_or(after.len()))
        });
        let value = match reference.split_once(":-") {
            Some((name, default)) => {
                variable(name).filter(|value| !value.is_empty()).or(Some(default.to_owned()))
            }
            None => variable(reference),
        };
        expanded += before;
        expanded += value.as_deref().unwrap_or(&rest[before.len()..rest.len() - next.len()]);
        rest = next;
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_forms_that_gemini_knows_are_replaced() {
        let expand = |text| expand(text, |name| (name == "A").then(|| "1".to_owned()));
        assert_eq!(expand("'$A' ${A}x ${A:-2} ${B:-2}"), "'1' 1x 1 2");
        let untouched = "$B $AB ${A-$A} ${env:A} $? $";
        assert_eq!(expand(untouched), untouched);
    }
}
