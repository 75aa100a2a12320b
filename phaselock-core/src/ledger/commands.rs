//! Takes a snapshot before each command of the agent, and has it compared afterwards.

use phaselock_gate::shell::Analysis;

use super::{
    git_moves,
    strays::{self, Aftermath},
};
use crate::{
    access::Access,
    error::Result,
    layout::STATE,
    project::Project,
    state::{
        Held, State,
        command::{RunningCommand, Undo},
        journal, store,
    },
    sys::{files, processes},
    text::clip,
    tree::{objects, snapshot},
};

const MOST_RUNNING: usize = 64;

const COMMANDS_BETWEEN_SWEEPS: u64 = 16;

pub fn begin(
    project: &Project,
    access: &Access,
    call: &str,
    conversation: &str,
    text: &str,
    analysis: &Analysis,
) -> Result<()> {
    let git_before =
        analysis.moves_tree.then(|| git_moves::before(project, analysis.opaque)).transpose()?;
    store::update(project, |state| {
        state.commands_seen += 1;
        let running = RunningCommand {
            conversation: conversation.to_owned(),
            summary: clip(text.lines().next().unwrap_or_default(), 80),
            number: state.commands_seen,
            is_abandoned: false,
            restores: analysis
                .phaselock
                .iter()
                .any(|words| words.first().is_some_and(|word| word == "restore")),
            processes: processes::host_and_hook(),
            snapshot: snapshot::take_and_save(project)?,
            writable: access.writable.clone(),
            held: state
                .decisions
                .hold
                .iter()
                .map(|(path, held)| (path.clone(), held.before.clone()))
                .collect(),
            git_before,
            usual_outputs: analysis.usual_outputs.iter().map(|name| (*name).to_owned()).collect(),
            undo: None,
        };
        state.running.insert(call.to_owned(), running);
        if state.running.len() > MOST_RUNNING {
            let oldest = state.running.values().map(|running| running.number).min();
            state.running.retain(|_, running| Some(running.number) != oldest);
        }
        Ok(())
    })
}

/// The second firing of a hook finds no record, and does nothing.
pub fn end(project: &Project, call: &str, text: &str) -> Result<Aftermath> {
    let was_guarded = project.home().remembers(&project.root);
    store::update(project, |state| {
        let mut aftermath = Aftermath::default();
        let Some(mut running) = state.running.remove(call) else {
            if state.is_new && was_guarded {
                hold_lost_state(project, state, &mut aftermath);
            }
            return Ok(aftermath);
        };
        if let Some(undo) = running.undo.take() {
            undo_decisions(project, state, *undo, &running, &mut aftermath)?;
        }
        match snapshot::load(project, &running.snapshot) {
            Ok(before) => strays::judge(project, state, &running, &before, text, &mut aftermath)?,
            Err(_) => hold_lost_state(project, state, &mut aftermath),
        }
        if running.number % COMMANDS_BETWEEN_SWEEPS == 0 {
            objects::sweep(project, state);
        }
        Ok(aftermath)
    })
}

/// A prompt or a stop shows that the conversation's commands have ended or were interrupted.
/// Their records outlast one such sign, in case an end is still reported.
pub fn forget(project: &Project, state: &State, conversation: &str) -> Result<()> {
    if state.running.values().all(|running| running.conversation != conversation) {
        return Ok(());
    }
    store::update(project, |state| {
        state.running.retain(|_, running| {
            running.conversation != conversation
                || !std::mem::replace(&mut running.is_abandoned, true)
        });
        Ok(())
    })
}

fn hold_lost_state(project: &Project, state: &mut State, aftermath: &mut Aftermath) {
    state.decisions.hold.insert(STATE.into(), Held { before: None, after: None, is_agents: false });
    let note = format!(
        "Phaselock hold: its own records ({STATE}) were removed or edited during this command, \
         so every write is denied. \
         Next step: tell the person, who checks the work tree and runs `phaselock accept`."
    );
    journal::log(project, "hold", &note);
    aftermath.notes.push(note);
}

fn undo_decisions(
    project: &Project,
    state: &mut State,
    undo: Undo,
    running: &RunningCommand,
    aftermath: &mut Aftermath,
) -> Result<()> {
    let later = std::mem::replace(&mut state.decisions, undo.decisions);
    state.decisions.hold.extend(later.hold);
    state
        .running
        .values_mut()
        .filter(|other| other.number > running.number)
        .for_each(|other| other.undo = None);
    files::apply(&project.root, undo.files)?;
    let note = format!(
        "Phaselock: an approval or grant was made while the agent's command `{}` was running, so \
         it is void. A person must make it again.",
        running.summary
    );
    journal::log(project, "void", &note);
    aftermath.notes.push(note);
    Ok(())
}
