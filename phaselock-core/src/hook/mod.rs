//! Answers one hook call. Whatever goes wrong here, writes are denied and reads go on.

mod after;
mod before;
mod bound;
mod call;
mod command_checks;
mod commit_guard;
mod context;
mod git_guard;
mod precheck;
mod rule_choice;
mod session;
mod shell;
mod stop;
mod waiting;
mod work_rules;
mod writes;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use call::Hook;
use phaselock_gate::Denial;

use crate::{
    error::Result,
    host::{Event, Host, Moment, Payload, Protocol, Reply, Verdict},
    project::environment::Environment,
    setup::kept_binary,
    text::clip,
};

/// The largest payload that is read, in bytes. A larger one is denied.
pub const LARGEST_PAYLOAD: usize = 32 << 20;

/// Answers a payload. A fault, even a panic, becomes a verdict.
pub fn run(
    environment: &Environment,
    folder: &Path,
    host: Host,
    event: Option<&str>,
    payload: &[u8],
) -> Reply {
    reply(environment, host, event, payload, |protocol, event| {
        let hook = || Hook::new(environment, folder, protocol, event);
        let attempt = catch_unwind(AssertUnwindSafe(|| answer(&hook())));
        attempt.map_err(|_| "Phaselock crashed".to_owned())?.map_err(|error| error.to_string())
    })
}

/// The reply to a payload whose answer took too long.
pub fn overdue(
    environment: &Environment,
    host: Host,
    event: Option<&str>,
    payload: &[u8],
) -> Reply {
    reply(environment, host, event, payload, |_, _| Err("Phaselock ran past its time limit".into()))
}

fn reply(
    environment: &Environment,
    host: Host,
    given: Option<&str>,
    bytes: &[u8],
    answer: impl FnOnce(&Protocol, &Event) -> std::result::Result<Verdict, String>,
) -> Reply {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LARGEST_PAYLOAD)]);
    let text = text.trim_start_matches('\u{feff}');
    let parsed = if bytes.len() > LARGEST_PAYLOAD {
        Err("it is over the size limit of 32 MiB".into())
    } else {
        Payload::parse(text)
    };
    let fault = parsed.as_ref().err().cloned();
    let payload = parsed.unwrap_or_else(|_| Payload::salvage(text));
    let protocol = host.real_caller(&payload, environment.announced_host).protocol();
    let name = protocol.event_name(&payload, given);
    // An event with no name may be a write, so it is judged as one.
    let moment = name.as_ref().map_or(Some(Moment::Before), |name| protocol.moment(name));
    // A host's unknown event is probably new, and is let through. In our own protocol, it can only
    // be a typing mistake.
    let is_mistyped = moment.is_none() && host == Host::Generic;
    let fault = fault.or(is_mistyped
        .then(|| "its event is not start, compact, prompt, before, after, stop or end".into()));
    let Some(moment) = moment.or(is_mistyped.then_some(Moment::Before)) else {
        return (protocol.reply)("", Verdict::None);
    };
    let name = name.unwrap_or_default();
    let malformed = |fault| format!("the payload from {} cannot be used: {fault}", protocol.name);
    let event =
        fault.map_or_else(|| (protocol.read)(&payload, &name, moment), Err).map_err(malformed);
    match event.and_then(|event| answer(protocol, &event)) {
        Ok(verdict) => (protocol.reply)(&name, verdict),
        Err(fault) => {
            let (fault, repair) =
                (clip(&fault, 2000), "tell the person, who can run `phaselock doctor`.");
            let verdict = match moment {
                Moment::Before
                    if !payload.is_harmless() && !protocol.read_only_events.contains(&&*name) =>
                {
                    let next = format!(
                        "if a limit is named, do it in smaller steps; otherwise {repair} Reading \
                         still works."
                    );
                    Verdict::Deny(
                        Denial::new(
                            "broken",
                            format!("this call is denied, because {fault}."),
                            next,
                        )
                        .to_string(),
                    )
                }
                Moment::After if !payload.is_harmless() => Verdict::Context(format!(
                    "Phaselock could not check this call: {fault}. Next step: {repair}"
                )),
                _ => Verdict::None,
            };
            let reply = (protocol.reply)(&name, verdict);
            Reply {
                stderr: if reply.stderr.is_empty() {
                    format!("phaselock: {fault}\n")
                } else {
                    reply.stderr
                },
                ..reply
            }
        }
    }
}

fn answer(hook: &Hook) -> Result<Verdict> {
    kept_binary::keep_at_first_use(hook.environment)?;
    match hook.event.moment {
        Moment::Before => before::answer(hook),
        Moment::After => after::answer(hook),
        moment => match call::home_project(hook) {
            None => Ok(Verdict::None),
            Some(project) if matches!(moment, Moment::Stop | Moment::End) => {
                stop::answer(hook, &project)
            }
            Some(project) => context::converse(hook, &project),
        },
    }
}
