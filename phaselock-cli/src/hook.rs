//! `phaselock hook`: reads a host's payload and prints the reply, always before the host times out.

use std::{io::Read, process::ExitCode, time::Duration};

use phaselock_core::{Host, LARGEST_PAYLOAD};

use crate::deadline;

/// When the hook stops waiting for the engine. It must be under the time-out of 60 seconds that
/// `init` writes into the hosts' settings.
const DEADLINE: Duration = Duration::from_secs(50);

/// How long a stop waits for a decision if its command has no `--wait`, as one that the first
/// release installed does not. It must be under the deadline.
const SHORT_WAIT: Duration = Duration::from_secs(45);

/// `arguments` are `[EVENT] [--wait SECONDS]`.
pub fn run(host: &str, arguments: &[String]) -> ExitCode {
    let event = arguments.first().filter(|word| *word != "--wait").cloned();
    let seconds = arguments.iter().skip_while(|word| *word != "--wait").nth(1);
    let wait = seconds.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
    let mut payload = Vec::with_capacity(4096);
    let _ = std::io::stdin().take(LARGEST_PAYLOAD as u64 + 1).read_to_end(&mut payload);
    if payload.len() > LARGEST_PAYLOAD {
        // Read the rest anyway. A host may treat a closed pipe as a failed hook, and then let the
        // tool run.
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    }
    let host = match host.parse::<Host>() {
        Ok(host) => host,
        Err(error) => {
            crate::view::warn(&error);
            // Status 2 blocks a tool call, which is the safe answer. On a stop event it would make
            // the agent continue for ever, so other events get 1.
            return ExitCode::from(if String::from_utf8_lossy(&payload).contains("\"tool") {
                2
            } else {
                1
            });
        }
    };
    let engine = crate::engine(|environment| {
        environment.longest_wait = wait.unwrap_or(SHORT_WAIT);
        environment.is_waiting_hook = wait.is_some();
    });
    let late = engine.overdue_reply(host, event.as_deref(), &payload);
    deadline::set(DEADLINE.saturating_add(wait.unwrap_or_default()), late);
    deadline::finish(&engine.hook(host, event.as_deref(), &payload))
}
