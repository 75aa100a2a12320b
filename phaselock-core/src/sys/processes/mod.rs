//! Running processes and their ancestry, which show whether a person or the agent is calling.

#[cfg(any(test, windows, target_os = "macos"))]
mod arguments;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(windows, target_os = "linux", target_os = "macos")), path = "ps.rs")]
mod system;

use serde::{Deserialize, Serialize};

const SHELLS: [&str; 11] =
    ["sh", "bash", "dash", "zsh", "fish", "env", "timeout", "pwsh", "powershell", "cmd", "busybox"];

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
        let stem = first.trim_end_matches(".exe");
        let program =
            if stem.ends_with("node") || stem.ends_with("bun") { programs.next()? } else { first };
        Some(program.clone())
    }
}

/// The process with this id, then its parent, and so on upward.
fn lineage(id: u32) -> impl Iterator<Item = Seen> {
    std::iter::successors(system::look(id), |seen| {
        // Windows keeps the id of a parent that has ended, and may give it to a younger process.
        let is_parent =
            |parent: &Seen| !cfg!(windows) || parent.process.started <= seen.process.started;
        system::look(seen.parent).filter(|parent| seen.parent != 0 && is_parent(parent))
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

#[cfg(test)]
mod tests {
    use super::{Process, lineage, system};

    #[test]
    fn the_system_describes_this_process_and_its_parent() {
        let line: Vec<_> = lineage(std::process::id()).map(|seen| seen.process).collect();
        assert!(line[0].is_alive() && !line[0].is_our_ancestor() && line[1].is_our_ancestor());
        assert!(!Process { started: line[0].started + 1, ..line[0] }.is_alive());
        assert!(system::ids().contains(&line[0].id));
        assert!(line[0].program().unwrap().contains("phaselock_core"));
    }
}
