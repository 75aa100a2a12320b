//! Answers one hook call. Whatever goes wrong here, writes are denied and reads go on.

mod after;
mod before;
mod command;
mod context;
mod event;
mod precheck;
mod session;
mod stop;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

pub(crate) use event::{Edit, Event, FileEdit, Moment, Replacement, Tool, Verdict};
use phaselock_gate::{
    Denial,
    path::{portable, resolve},
};
use serde::Serialize;

use crate::{
    Engine, Host,
    error::Result,
    host::{Payload, Protocol},
    project::Project,
    text::{clip, short_digest},
};

/// The largest payload that is read, in bytes. A larger one is denied.
pub const LARGEST_PAYLOAD: usize = 32 << 20;
/// Four hosts cut or drop context near 10,000 bytes.
pub(crate) const LONGEST_CONTEXT: usize = 8800;

/// What the hook's process prints and returns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// For standard output.
    pub stdout: String,
    /// For standard error.
    pub stderr: String,
    /// The exit status.
    pub exit_code: u8,
}

impl Reply {
    pub(crate) fn json(value: &serde_json::Value) -> Self {
        Self { stdout: format!("{value}\n"), ..Self::default() }
    }

    pub(crate) fn blocking(reason: String) -> Self {
        Self { stderr: reason + "\n", exit_code: 2, ..Self::default() }
    }
}

/// One event, and what it is answered with.
struct Hook<'a> {
    engine: &'a Engine,
    event: &'a Event,
    takes_context: bool,
    /// Resolved.
    cwd: PathBuf,
}

impl Engine {
    /// Answers a host's payload. `event` names the event, for a host whose payload does not.
    /// This never fails or panics: a fault becomes a verdict.
    pub fn hook(&self, host: Host, event: Option<&str>, payload: &[u8]) -> Reply {
        self.reply(host, event, payload, |protocol, event| {
            let attempt =
                catch_unwind(AssertUnwindSafe(|| Hook::new(self, protocol, event).answer()));
            attempt.map_err(|_| "Phaselock crashed".to_owned())?.map_err(|error| error.to_string())
        })
    }

    /// The reply for a caller whose deadline has passed while [`hook`](Self::hook) was at work.
    pub fn overdue_reply(&self, host: Host, event: Option<&str>, payload: &[u8]) -> Reply {
        self.reply(host, event, payload, |_, _| Err("Phaselock ran past its time limit".into()))
    }

    fn reply(
        &self,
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
        let protocol = host.real_caller(&payload, self.environment.announced_host).protocol();
        let name = protocol.event_name(&payload, given);
        // An event with no name may be a write.
        let moment = name.as_ref().map_or(Some(Moment::Before), |name| protocol.moment(name));
        // Hosts gain events, but one of our own that is unknown was mistyped.
        let is_mistyped = moment.is_none() && host == Host::Generic;
        let fault = fault.or(is_mistyped
            .then(|| "its event is not start, compact, prompt, before, after, stop or end".into()));
        let Some(moment) = moment.or(is_mistyped.then_some(Moment::Before)) else {
            return (protocol.reply)("", Verdict::None);
        };
        let name = name.unwrap_or_default();
        let malformed =
            |fault| format!("the payload from {} cannot be used: {fault}", protocol.name);
        let event =
            fault.map_or_else(|| (protocol.read)(&payload, &name, moment), Err).map_err(malformed);
        match event.and_then(|event| answer(protocol, &event)) {
            Ok(verdict) => (protocol.reply)(&name, verdict),
            Err(fault) => {
                let (fault, repair) =
                    (clip(&fault, 2000), "tell the person, who can run `phaselock doctor`.");
                let verdict = match moment {
                    Moment::Before if !payload.is_harmless() && name != "pre_read_code" => {
                        let next = format!(
                            "if a limit is named, do it in smaller steps; otherwise {repair} Reading still works."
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
}

/// `C:/…`, where that is not an absolute path.
fn is_foreign(path: &str) -> bool {
    path.get(1..3) == Some(":/") && Path::new(path).is_relative()
}

impl<'a> Hook<'a> {
    fn new(engine: &'a Engine, protocol: &Protocol, event: &'a Event) -> Self {
        let base = engine.environment.project_folder.as_ref().unwrap_or(&engine.folder);
        let cwd = event
            .cwd
            .as_deref()
            .map(portable)
            .filter(|cwd| !is_foreign(cwd))
            .map_or_else(|| base.clone(), |cwd| base.join(cwd));
        Self {
            engine,
            event,
            takes_context: protocol.takes_context.contains(&event.moment),
            cwd: resolve(&cwd, true),
        }
    }

    fn answer(&self) -> Result<Verdict> {
        match self.event.moment {
            Moment::Before => self.before(),
            Moment::After => self.after(),
            moment => match self.home_project() {
                None => Ok(Verdict::None),
                Some(project) if matches!(moment, Moment::Stop | Moment::End) => {
                    self.stop(&project)
                }
                Some(project) => self.converse(&project),
            },
        }
    }

    /// The folders that the conversation is about, the likeliest first.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let own = self.engine.environment.project_folder.as_ref().unwrap_or(&self.engine.folder);
        std::iter::once(self.cwd.clone())
            .chain((*own != self.cwd).then_some(own).into_iter().map(|own| resolve(own, true)))
    }

    fn home_project(&self) -> Option<Project<'a>> {
        self.folders().find_map(|folder| self.engine.project_at(&folder))
    }

    /// The file that a path in the payload means.
    fn locate(&self, path: &str, follow_last: bool) -> PathBuf {
        // Where a backslash is an ordinary character, `..\..\x` is a file in the working folder.
        let is_literal = cfg!(unix)
            && path.starts_with("..\\")
            && !self.event.cwd.as_deref().is_some_and(|cwd| is_foreign(&portable(cwd)));
        let path = if is_literal { path.to_owned() } else { portable(path) };
        let cwd = self
            .event
            .cwd
            .as_deref()
            .map(portable)
            .filter(|cwd| is_foreign(cwd))
            .unwrap_or_default();
        let cwd = format!("{}/", cwd.trim_end_matches('/'));
        // Git Bash writes `D:/a` as `/d/a`.
        let drive = cwd.get(..1).filter(|_| cwd.len() > 1).unwrap_or("/");
        let path = path
            .strip_prefix(&format!("/{}/", drive.to_lowercase()))
            .map_or(path.clone(), |rest| format!("{drive}:/{rest}"));
        let full = match path.split_at_checked(cwd.len()) {
            Some((start, rest)) if is_foreign(&path) && start.eq_ignore_ascii_case(&cwd) => {
                self.cwd.join(rest)
            }
            _ => match path.strip_prefix("~/") {
                Some(rest) => self.engine.environment.user_home.join(rest),
                None => self.cwd.join(&path),
            },
        };
        resolve(&full, follow_last)
    }

    /// Names a tool call across its hooks. Without the host's id, its content does.
    fn call_key(&self, content: &str) -> String {
        short_digest(format!(
            "{}\0{}",
            self.event.conversation,
            self.event.call.as_deref().unwrap_or(content)
        ))
    }
}
