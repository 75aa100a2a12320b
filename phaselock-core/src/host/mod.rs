//! Each host's payloads in, and its replies out. Nothing here holds policy.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod devin;
mod gemini;
mod generic;
mod payload;
mod tools;
mod windsurf;

use std::{fmt, str::FromStr};

pub(crate) use payload::Payload;
use serde_json::Value;

use crate::{
    Error, Reply,
    hook::{Event, Moment, Verdict},
};

/// A program that calls hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Host {
    /// Claude Code.
    Claude,
    /// Cursor.
    Cursor,
    /// Windsurf's Cascade agent.
    Windsurf,
    /// Devin, which succeeds Cascade.
    Devin,
    /// Gemini CLI.
    Gemini,
    /// Codex CLI.
    Codex,
    /// GitHub Copilot.
    Copilot,
    /// Any other tool, through Phaselock's own JSON.
    Generic,
}

/// How one host speaks.
pub(crate) struct Protocol {
    pub name: &'static str,
    /// Its events' names. Those that `init` wires come first, up to [`Wiring::events`].
    pub events: &'static [(&'static str, Moment)],
    pub read: fn(&Payload, &str, Moment) -> Result<Event, String>,
    pub reply: fn(&str, Verdict) -> Reply,
    /// The moments at which context reaches the model.
    pub takes_context: &'static [Moment],
    pub wiring: Option<Wiring>,
}

/// How a host is set up.
pub(crate) struct Wiring {
    /// Its settings file in a project, and in the user's home folder.
    pub file: &'static str,
    pub user_file: Option<&'static str>,
    /// A file that takes the place of `file`, where it has content.
    pub replaced_by: Option<&'static str>,
    /// Files and folders that show a project uses it.
    pub signs: &'static [&'static str],
    /// Whether the events stand under a `hooks` key, and whether `"version": 1` stands beside it.
    pub is_wrapped: bool,
    pub is_versioned: bool,
    pub events: usize,
    /// One entry of an event's list, given the shell command.
    pub entry: fn(Moment, String) -> Value,
    /// Whether the command must name the event, because the payload does not.
    pub names_event: bool,
    /// A payload that asks to write the given file.
    pub sample: fn(&str) -> Value,
    /// A rule file and its front matter, where context may not arrive.
    pub rule_file: Option<(&'static str, &'static str)>,
    pub person_must: Option<&'static str>,
}

impl Host {
    const ALL: [Self; 8] = [
        Self::Claude,
        Self::Cursor,
        Self::Windsurf,
        Self::Devin,
        Self::Gemini,
        Self::Codex,
        Self::Copilot,
        Self::Generic,
    ];

    pub(crate) fn protocol(self) -> &'static Protocol {
        match self {
            Self::Claude => &claude::PROTOCOL,
            Self::Cursor => &cursor::PROTOCOL,
            Self::Windsurf => &windsurf::PROTOCOL,
            Self::Devin => &devin::PROTOCOL,
            Self::Gemini => &gemini::PROTOCOL,
            Self::Codex => &codex::PROTOCOL,
            Self::Copilot => &copilot::PROTOCOL,
            Self::Generic => &generic::PROTOCOL,
        }
    }

    pub(crate) fn wired() -> impl Iterator<Item = (Self, &'static Wiring)> {
        Self::ALL.into_iter().filter_map(|host| Some((host, host.protocol().wiring.as_ref()?)))
    }

    /// Several hosts also run the hooks in Claude Code's settings, with payloads of their own.
    pub(crate) fn real_caller(self, payload: &Payload, announced: Option<Self>) -> Self {
        match self {
            _ if payload.has("cursor_version") => Self::Cursor,
            Self::Claude if payload.has("timestamp") => Self::Copilot,
            Self::Claude if devin::sent(payload) => Self::Devin,
            Self::Claude if !payload.has("transcript_path") => announced.unwrap_or(self),
            _ => self,
        }
    }
}

impl Protocol {
    /// The event's name, from the payload or else from the command line.
    pub fn event_name(&self, payload: &Payload, given: Option<&str>) -> Option<String> {
        let named = payload
            .text(&["hook_event_name", "agent_action_name", "event"])
            .or(given.map(str::to_owned));
        named.or_else(|| (self.name == "copilot").then(|| copilot::guess_event(payload)).flatten())
    }

    pub fn moment(&self, name: &str) -> Option<Moment> {
        self.events.iter().find(|(known, _)| *known == name).map(|(_, moment)| *moment)
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let names = || Self::ALL.map(|host| host.protocol().name).join(", ");
        let found = Self::ALL.into_iter().find(|host| host.protocol().name == name);
        found.ok_or_else(|| {
            Error::Invalid(format!("there is no host `{name}`; choose among {}", names()))
        })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.protocol().name)
    }
}
