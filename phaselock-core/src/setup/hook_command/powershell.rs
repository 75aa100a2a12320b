//! The part of a hook's command that PowerShell runs. It must hold no single quote, and nothing
//! that Windows PowerShell 5.1 lacks, such as `&&` and `??`.

use super::{Fallback, READERS, Refusal, Scope};

/// Windows PowerShell would pass the payload on as ASCII, and the reply in the console's code page.
const PRELUDE: &str = concat!(
    "$global:OutputEncoding=[Text.UTF8Encoding]::new(); ",
    "try { [Console]::OutputEncoding=$OutputEncoding } catch {}; ",
    "if (!$payload) { $payload=[IO.StreamReader]::new([Console]::OpenStandardInput())",
    ".ReadToEnd() }; ",
    r#"$r=@(${env:CLAUDE_PROJECT_DIR},"." -ne $null)[0]; "#,
);

/// The same places as in a POSIX shell. No launcher of npm's or Composer's is an `.exe`, but the
/// agent could put one beside them.
const OWN_INSTALL: &str = concat!(
    "$d=@(${env:HOME},${env:USERPROFILE} -ne $null)[0]; ",
    r#"$d=@(${env:PHASELOCK_HOME},"$d/.local/share/phaselock" -ne $null)[0]; "#,
    r#"$d=@("$d/bin")+("${env:PATH}".Split([IO.Path]::PathSeparator) "#,
    r#"-notmatch "^\.?\z|vendor.bin|node_modules"); "#,
);

const PROJECT_INSTALL: &str = concat!(
    r#"$d+="$r/node_modules/@phaselock/win32-x64","#,
    r#""$r/node_modules/.pnpm/node_modules/@phaselock/win32-x64","#,
    r#""$r/vendor/phaselock/phaselock/native/Windows_NT-x86_64","#,
    r#""$r/.venv/Scripts","$r/venv/Scripts"; "#,
);

/// Only `exit` hands a program's own status to the host.
const RUN: &str = concat!(
    r#"foreach ($b in $d) { $b+="/phaselock.exe"; if ([IO.File]::Exists($b)) { "#,
    "try { $payload | & $b @args } catch {}; ",
    "if ($LASTEXITCODE -in 0,2) { exit $LASTEXITCODE }; break } }; ",
);

/// Defines the function `phaselock`, which finds the binary and runs it.
pub fn function(scope: Scope, fallback: &Fallback) -> String {
    let pass = match fallback.no_opinion {
        "" => String::new(),
        reply => format!("{}; ", quoted(reply)),
    };
    let refuse = fallback.refusal.as_ref().map_or(String::new(), |refusal| {
        let guarded = if scope == Scope::User {
            r#"[IO.Directory]::Exists("$r/.phaselock") -and "#
        } else {
            ""
        };
        let is_read = format!(r#""\x22tool_?name\x22: ?\x22({READERS})\x22""#);
        let answer = match refusal {
            Refusal::Printed(reply) => format!("{}; exit 0", quoted(reply)),
            Refusal::Status(reason) => {
                format!("[Console]::Error.WriteLine({}); exit 2", quoted(reason))
            }
        };
        format!(r#"if ({guarded}"$payload" -notmatch {is_read}) {{ {answer} }}; "#)
    });
    let further = if scope == Scope::Project { PROJECT_INSTALL } else { "" };
    format!("function phaselock {{ {PRELUDE}{OWN_INSTALL}{further}{RUN}{refuse}{pass}exit 0 }}")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
