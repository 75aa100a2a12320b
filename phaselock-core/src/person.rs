//! Decisions that only a person may make.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Engine,
    error::{Result, refuse},
    presence,
    project::Project,
    state::{Decisions, State},
    store,
};

/// Whether a person's decision would count right now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// It would.
    Clear,
    /// The named command of the agent has not reported its end, and no process of it is left.
    /// A decision counts, unless the end is still reported.
    Unsettled(String),
    /// The named command of the agent is running.
    Busy(String),
    /// This process descends from the agent's host.
    Agent,
}

/// How things stood before a decision that was made during a command of the agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Undo {
    pub decisions: Decisions,
    pub files: BTreeMap<String, Option<String>>,
}

/// Files that a decision writes, or with `None` removes.
pub type Writes = Vec<(String, Option<String>)>;

impl State {
    pub fn presence(&self) -> Presence {
        if self.hosts.iter().any(|host| host.is_our_ancestor()) {
            return Presence::Agent;
        }
        let mut presence = Presence::Clear;
        for running in self.running.values().filter(|running| !running.is_abandoned) {
            match running.processes {
                Some((host, _)) if !host.is_alive() => {}
                Some((host, hook)) if host.is_busy_since(hook) => {
                    return Presence::Busy(running.summary());
                }
                _ => presence = Presence::Unsettled(running.summary()),
            }
        }
        presence
    }
}

impl Presence {
    fn require_person(self) -> Result<()> {
        match self {
            Self::Agent => refuse(
                "this process was started by the agent's host, and only a person decides; use a terminal of your own",
            ),
            Self::Busy(command) => refuse(format!(
                "the agent is running `{command}`, and a decision made meanwhile is void; try again when it has ended, or interrupt it"
            )),
            _ => Ok(()),
        }
    }
}

impl Project<'_> {
    /// Remembers an agent program, so that nothing it starts can decide.
    pub fn notice_host(&self, state: &State) -> Result<()> {
        let Some((host, _)) =
            presence::host_and_hook().filter(|(host, _)| !state.hosts.contains(host))
        else {
            return Ok(());
        };
        // Claude Code names the project to its hooks and not to its shell, where a payload may be piped in by hand.
        let is_hook = |name| name != "claude" || self.engine.environment.project_folder.is_some();
        if !host.agent_name().is_some_and(is_hook) {
            return Ok(());
        }
        self.update(|state| {
            state.hosts.retain(|known| *known != host && known.is_alive());
            state.hosts.push(host);
            Ok(())
        })
    }

    pub fn require_terminal(&self) -> Result<()> {
        if self.engine.environment.has_terminal {
            return self.state()?.presence().require_person();
        }
        refuse("only a person decides this, at a terminal, and standard input is not one")
    }

    /// For set-up, which scripts may run: but not a script of the agent's.
    pub fn refuse_agent(&self) -> Result<()> {
        match self.state()?.presence() {
            Presence::Unsettled(command) if !self.engine.environment.has_terminal => {
                Presence::Busy(command)
            }
            presence => presence,
        }
        .require_person()
    }

    /// Makes a decision that opens something. If a command of the agent turns out to have been
    /// running, its end undoes this.
    pub fn grant<T>(&self, decide: impl FnOnce(&mut State, &mut Writes) -> Result<T>) -> Result<T> {
        self.update(|state| {
            state.presence().require_person()?;
            let (before, mut writes) = (state.decisions.clone(), Writes::new());
            let outcome = decide(state, &mut writes)?;
            for running in state.running.values_mut() {
                let undo = running.undo.get_or_insert_with(|| {
                    Box::new(Undo { decisions: before.clone(), files: BTreeMap::new() })
                });
                for (path, _) in &writes {
                    undo.files
                        .entry(path.clone())
                        .or_insert_with(|| store::read_source(&self.root.join(path)));
                }
            }
            self.apply(writes)?;
            Ok(outcome)
        })
    }

    /// A decision that lies in files alone.
    pub fn grant_files(&self, files: Writes) -> Result<()> {
        self.grant(|_, writes| {
            *writes = files;
            Ok(())
        })
    }

    /// Makes a decision that only closes and removes files, which nothing undoes.
    pub fn restrict(&self, removed: &[String], close: impl Fn(&mut Decisions)) -> Result<()> {
        self.update(|state| {
            Some(state.presence())
                .filter(|presence| *presence == Presence::Agent)
                .map_or(Ok(()), Presence::require_person)?;
            close(&mut state.decisions);
            let removals = || removed.iter().map(|path| (path.clone(), None));
            for running in state.running.values_mut() {
                running.held.extend(removed.iter().map(|path| (path.clone(), None)));
                if let Some(undo) = &mut running.undo {
                    close(&mut undo.decisions);
                    undo.files.extend(removals());
                }
            }
            self.apply(removals())
        })
    }

    pub fn apply(&self, writes: impl IntoIterator<Item = (String, Option<String>)>) -> Result<()> {
        writes.into_iter().try_for_each(|(path, content)| match content {
            Some(content) => store::publish(&self.root.join(path), content),
            None => store::remove_with_folders(&self.root.join(path), &self.root),
        })
    }
}

impl Engine {
    /// Whether a person's decision would count right now.
    pub fn presence(&self) -> Result<Presence> {
        Ok(self.any_project()?.state()?.presence())
    }
}
