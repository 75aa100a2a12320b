//! The part of a hook's command that a POSIX shell runs. It must hold no single quote.

use super::{Fallback, READERS, Refusal, Scope};

/// Zsh splits `$PATH` and lets a glob match nothing only when it emulates `sh`.
const PRELUDE: &str = r#"[ -z "$ZSH_NAME" ] || emulate sh; IFS=:; r=${CLAUDE_PROJECT_DIR-.}; b=; "#;

/// The kept copy comes first, and then `PATH` without npm's and Composer's launchers. The agent can
/// write into a project's packages, so those must never take precedence.
const OWN_INSTALL: &str = concat!(
    r#"for d in "${PHASELOCK_HOME-$HOME/.local/share/phaselock}/bin" ${PATH-}; do "#,
    r#"case $d in ""|.|*vendor/bin|*node_modules/.bin|*/npm|*/pnpm) continue;; esac; "#,
    r#"[ -x "$d/phaselock" ] && [ ! -d "$d/../lib/node_modules/phaselock" ] && "#,
    r#"b=$d/phaselock && break; done; "#,
);

/// This is reached once on a machine, because the binary that it finds then keeps a copy of itself.
const PROJECT_INSTALL: &str = concat!(
    r#"[ "$b" ] || for d in "$r"/node_modules/@phaselock/* "#,
    r#""$r"/node_modules/.pnpm/node_modules/@phaselock/* "$r/vendor/phaselock/phaselock/native/"#,
    r#"${OS-$(uname -s 2>/dev/null)}-$(uname -m 2>/dev/null)" "#,
    r#""$r/.venv/bin" "$r/venv/bin" "$r/.venv/Scripts" "$r/venv/Scripts"; do "#,
    r#"[ -x "$d/phaselock" ] && b=$d/phaselock && break; done; "#,
);

/// The shell outlives the binary, so that it can answer for a damaged one. It would run an empty
/// file as a script that succeeds, and other rubbish as a script that fails with status 2.
const RUN: &str = concat!(
    r#"[ -s "$b" ] && { "$b" "$@" && exit; "#,
    r#"[ $? = 2 ] && "$b" --version >/dev/null 2>&1 && exit 2; }; "#,
);

/// A hook that waits takes the shell's place, so that it ends when the host stops the hook.
const RUN_WAITING: &str = r#"[ -s "$b" ] && "$b" --version >/dev/null 2>&1 && exec "$b" "$@"; "#;

/// Defines the function `phaselock`, which finds the binary and runs it.
pub fn function(scope: Scope, fallback: &Fallback, waits: bool) -> String {
    let run = if waits { RUN_WAITING } else { RUN };
    let pass = match fallback.no_opinion {
        "" => ":".to_owned(),
        reply => format!("echo {reply}"),
    };
    let refuse = fallback.refusal.as_ref().map_or(String::new(), |refusal| {
        let unguarded = if scope == Scope::User { r#"[ ! -d "$r/.phaselock" ] || "# } else { "" };
        let is_read = quoted(&format!(r#""tool_?name": ?"({READERS})""#));
        let answer = match refusal {
            Refusal::Printed(reply) => format!("echo {}; exit", quoted(reply)),
            Refusal::Status(reason) => format!("echo {} >&2; exit 2", quoted(reason)),
        };
        format!("{unguarded}grep -qiE {is_read} || {{ {answer}; }}; ")
    });
    let further = if scope == Scope::Project { PROJECT_INSTALL } else { "" };
    format!("phaselock() {{ {PRELUDE}{OWN_INSTALL}{further}{run}{refuse}{pass}; }}")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\\\""))
}
