//! Translates each host's payloads into events, and verdicts into its replies. No policy is here.

mod event;
mod instructions;
mod payload;
mod protocol;
mod reply;
pub(crate) mod settings;
mod tools;

use std::{fmt, str::FromStr};

pub(crate) use event::{Edit, Event, FileEdit, Moment, Replacement, Start, Tool, Verdict};
pub(crate) use instructions::Instructions;
pub(crate) use payload::Payload;
pub(crate) use protocol::{Entry, Launch, Protocol, Transcripts, Wiring};
pub(crate) use reply::LONGEST_CONTEXT;
pub use reply::Reply;
pub(crate) use settings::HOOK_MARK;
use tools::Tools;

use crate::error::Error;

/// Declares each host's module, its variant of [`Host`], and the link between the two.
macro_rules! hosts {
    ($($variant:ident, $module:ident, $about:literal;)*) => {
        $(mod $module;)*

        /// A program that calls hooks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Host {
            $(#[doc = $about] $variant,)*
        }

        const HOSTS: &[(Host, &Protocol)] = &[$((Host::$variant, &$module::PROTOCOL),)*];
    };
}

// A new host goes at the end, because programs may rely on the variants' order.
hosts! {
    Claude, claude, "Claude Code.";
    Cursor, cursor, "Cursor.";
    Windsurf, windsurf, "Windsurf's Cascade agent.";
    Devin, devin, "Devin, which succeeds Cascade.";
    Gemini, gemini, "Gemini CLI.";
    Codex, codex, "Codex CLI.";
    Copilot, copilot, "GitHub Copilot.";
    Generic, generic, "Any other tool, through Phaselock's own JSON.";
    OpenCode, opencode, "OpenCode.";
}

impl Host {
    /// The names of the hosts that `init` can set up.
    pub fn names_for_init() -> impl Iterator<Item = &'static str> {
        Self::wired().map(|(host, _)| host.protocol().name)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        HOSTS.iter().map(|(host, _)| *host)
    }

    pub(crate) fn protocol(self) -> &'static Protocol {
        HOSTS[self as usize].1
    }

    /// The hosts that `init` can set up, each with its wiring.
    pub(crate) fn wired() -> impl Iterator<Item = (Self, &'static Wiring)> {
        Self::all().filter_map(|host| Some((host, host.protocol().wiring.as_ref()?)))
    }

    /// The host that really sent a payload, which may differ from `self` because several hosts also
    /// run the hooks in Claude Code's settings. `announced` is the host that identified itself
    /// through an environment variable.
    pub(crate) fn real_caller(self, payload: &Payload, announced: Option<Self>) -> Self {
        let is_marked =
            |host: &Self| host.protocol().marker_key.is_some_and(|key| payload.has(key));
        let as_claude = || {
            // Where two hosts recognise a payload, the later one in the list wins.
            let sender = Self::all().filter(|host| (host.protocol().sent_as_claude)(payload)).max();
            sender.or(announced.filter(|_| !payload.has("transcript_path")))
        };
        let other =
            Self::all().find(is_marked).or_else(|| (self == Self::Claude).then(as_claude)?);
        other.unwrap_or(self)
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all().find(|host| host.protocol().name == name).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|host| host.protocol().name).collect();
            Error::Invalid(format!("there is no host `{name}`; choose among {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.protocol().name)
    }
}
