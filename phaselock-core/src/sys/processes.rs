//! Running processes and their ancestry, which show whether a person or the agent is calling.

use serde::{Deserialize, Serialize};

const SHELLS: [&str; 9] =
    ["sh", "bash", "dash", "zsh", "fish", "env", "timeout", "pwsh", "busybox"];

/// A process. Its start time is kept, because the system reuses ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    id: u32,
    started: u64,
}

#[derive(Clone)]
struct Seen {
    process: Process,
    parent: u32,
    name: String,
}

impl Process {
    pub fn is_alive(self) -> bool {
        system::look(self.id).is_some_and(|seen| seen.process == self)
    }

    pub fn is_our_ancestor(self) -> bool {
        lineage(std::process::id()).skip(1).any(|seen| seen.process == self)
    }

    /// Whether this process has a running descendant that started after `hook` did. The current
    /// process, its ancestors and its descendants do not count.
    pub fn is_busy_since(self, hook: Self) -> bool {
        let ours: Vec<_> = lineage(std::process::id()).map(|seen| seen.process.id).collect();
        system::ids().into_iter().filter(|id| !ours.contains(id)).any(|id| {
            let line: Vec<_> = lineage(id).map(|seen| seen.process).collect();
            line.first()
                .is_some_and(|process| (process.started, process.id) > (hook.started, hook.id))
                && line.contains(&self)
                && line.iter().all(|process| process.id != ours[0])
        })
    }

    /// Whether this process is the named program, run directly or through Node or Bun.
    pub fn runs(self, wanted: &str) -> bool {
        self.program().is_some_and(|program| {
            let name = program.rsplit('/').next().and_then(|name| name.split(['.', ' ']).next());
            name == Some(wanted)
                || program.contains(&format!("/{wanted}/versions/"))
                || program.contains(&format!("/{wanted}-code/"))
        })
    }

    fn program(self) -> Option<String> {
        let command = system::command_line(self.id);
        let mut programs = command.iter().filter(|word| !word.starts_with('-'));
        let first = programs.next()?;
        let program = if first.ends_with("node") || first.ends_with("bun") {
            programs.next()?
        } else {
            first
        };
        Some(program.clone())
    }
}

/// The process with this id, then its parent, and so on upward.
fn lineage(id: u32) -> impl Iterator<Item = Seen> {
    std::iter::successors(system::look(id), |seen| {
        system::look(seen.parent).filter(|_| seen.parent != 0)
    })
    .take(256)
}

/// The program that called this hook, and the hook itself.
pub fn host_and_hook() -> Option<(Process, Process)> {
    let mut line = lineage(std::process::id());
    let hook = line.next()?;
    // When the engine is embedded in another program, that program is the host.
    let host = if hook.name == "phaselock" {
        line.find(|seen| !SHELLS.contains(&seen.name.as_str()))?
    } else {
        hook.clone()
    };
    Some((host.process, hook.process))
}

#[cfg(target_os = "linux")]
mod system {
    use super::{Process, Seen};

    pub fn look(id: u32) -> Option<Seen> {
        let stat = crate::sys::files::read_source(format!("/proc/{id}/stat").as_ref())?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        let process = Process { id, started: fields.get(19)?.parse().ok()? };
        (fields[0] != "Z").then_some(Seen {
            process,
            parent: fields[1].parse().ok()?,
            name: name.to_owned(),
        })
    }

    pub fn ids() -> Vec<u32> {
        crate::sys::files::entries("/proc".as_ref())
            .iter()
            .filter_map(|path| path.file_name()?.to_str()?.parse().ok())
            .collect()
    }

    pub fn command_line(id: u32) -> Vec<String> {
        crate::text::names_in(&std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Process, Seen};

    fn ps(words: &[&str]) -> Vec<String> {
        let output = std::process::Command::new("ps").args(words).env("LC_ALL", "C").output();
        let text = output
            .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
            .unwrap_or_default();
        text.split_whitespace().map(str::to_owned).collect()
    }

    pub fn look(id: u32) -> Option<Seen> {
        let fields = ps(&["-o", "ppid=,lstart=,ucomm=", "-p", &id.to_string()]);
        let [parent, _, month, day, time, year, name, ..] = &fields[..] else { return None };
        let month = "JanFebMarAprMayJunJulAugSepOctNovDec".find(month.as_str())?;
        let started = format!("{year}{month:02}{day:0>2}{}", time.replace(':', "")).parse().ok()?;
        Some(Seen {
            process: Process { id, started },
            parent: parent.parse().ok()?,
            name: name.clone(),
        })
    }

    pub fn ids() -> Vec<u32> {
        ps(&["-xo", "pid="]).iter().filter_map(|id| id.parse().ok()).collect()
    }

    pub fn command_line(id: u32) -> Vec<String> {
        ps(&["-o", "command=", "-p", &id.to_string()])
    }
}
