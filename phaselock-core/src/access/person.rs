//! Tells a person from the agent.

use crate::{
    error::{Result, refuse},
    host::{Host, Protocol},
    project::Project,
    state::{State, command::RunningCommand, store},
    sys::processes,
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

/// Whether this command of the agent could have started the deciding process. It cannot have
/// started a desk that was open before it.
pub fn may_have_forged(project: &Project, running: &RunningCommand) -> bool {
    project.environment.desk_opened.is_none_or(|opened| running.started <= opened)
}

pub fn presence(project: &Project, state: &State) -> Presence {
    if state.hosts.iter().any(|host| host.is_our_ancestor()) {
        return Presence::Agent;
    }
    let mut presence = Presence::Clear;
    let suspects = state.running.values().filter(|running| may_have_forged(project, running));
    for running in suspects.filter(|running| !running.is_abandoned) {
        match running.processes {
            Some((host, _)) if !host.is_alive() => {}
            Some((host, hook)) if host.is_busy_since(hook) => {
                return Presence::Busy(running.summary.clone());
            }
            _ => presence = Presence::Unsettled(running.summary.clone()),
        }
    }
    presence
}

impl Presence {
    pub(crate) fn require_person(self) -> Result<()> {
        match self {
            Self::Agent => refuse(
                "this process was started by the agent's host, and only a person decides; use a \
                 terminal of your own",
            ),
            Self::Busy(command) => refuse(format!(
                "the agent is running `{command}`, and a decision made meanwhile is void; try \
                 again when it has ended, or interrupt it"
            )),
            _ => Ok(()),
        }
    }
}

/// Remembers an agent program, so that nothing it starts can decide.
pub fn notice_host(project: &Project, state: &State) -> Result<()> {
    let Some((host, _)) =
        processes::host_and_hook().filter(|(host, _)| !state.hosts.contains(host))
    else {
        return Ok(());
    };
    // A payload that was piped in by hand, in the agent's shell, says nothing about its host.
    let is_calling = |protocol: &Protocol| {
        protocol.program.is_some_and(|program| host.runs(program))
            && (!protocol.always_names_project || project.environment.project_folder.is_some())
    };
    if !Host::all().map(Host::protocol).any(is_calling) {
        return Ok(());
    }
    store::update(project, |state| {
        state.hosts.retain(|known| *known != host && known.is_alive());
        state.hosts.push(host);
        Ok(())
    })
}

pub fn require_terminal(project: &Project) -> Result<()> {
    if project.environment.has_terminal {
        return presence(project, &store::read(project)?).require_person();
    }
    refuse("only a person decides this, at a terminal, and standard input is not one")
}

/// Refuses if the agent may be calling. It asks for no terminal, so that a person's scripts can run
/// set-up.
pub fn refuse_agent(project: &Project) -> Result<()> {
    match presence(project, &store::read(project)?) {
        Presence::Unsettled(command) if !project.environment.has_terminal => {
            Presence::Busy(command)
        }
        presence => presence,
    }
    .require_person()
}
