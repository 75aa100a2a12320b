//! The life of an agent's command: a snapshot before it, and a comparison afterwards, which a
//! later event makes up if it failed or never ran.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use phaselock_gate::shell::Analysis;

use super::{
    comparison::{self, Aftermath},
    early::{self, Early},
    git_moves, kept, strays,
};
use crate::{
    error::Result,
    layout::CONFIG,
    project::Project,
    state::{
        State, Stray,
        command::{Kind, Occasion, RunningCommand, Undo, Writable},
        journal, store,
    },
    sys::{clock::now, files, processes},
    text::{clip, list, slashed},
    tree::snapshot::{self, Snapshot},
};

const MOST_RUNNING: usize = 64;
const COMMANDS_BETWEEN_SWEEPS: u64 = 16;
const LONGEST_KEPT_TEXT: usize = 4000;

/// A command that is about to run.
pub struct Starting<'a> {
    /// Names it to [`end`].
    pub call: &'a str,
    pub conversation: &'a str,
    pub kind: Kind,
    pub text: &'a str,
    pub analysis: &'a Analysis,
    /// The folder that it starts in.
    pub folder: &'a Path,
}

/// Gives the snapshot that it is compared with.
pub fn begin(project: &Project, writable: &Writable, command: &Starting) -> Result<Snapshot> {
    let Starting { text, analysis, .. } = command;
    let folders = analysis.folders.iter().map(PathBuf::as_path).chain([command.folder]);
    let is_restore = |words: &Vec<String>| words.first().is_some_and(|word| word == "restore");
    let running = RunningCommand {
        conversation: command.conversation.to_owned(),
        kind: command.kind,
        summary: clip(text.lines().next().unwrap_or_default(), 80),
        text: clip(text, LONGEST_KEPT_TEXT),
        folders: folders.map(slashed).collect(),
        restores: analysis.phaselock.iter().any(is_restore),
        installs: analysis.installs,
        may_discard: analysis.opaque
            || analysis.moves_tree
            || analysis.overwrites_with_git
            || (analysis.prints_old_content && !analysis.writes.is_empty()),
        overwrites_with_git: analysis.overwrites_with_git,
        usual_outputs: analysis.usual_outputs.iter().map(|name| (*name).to_owned()).collect(),
        processes: match command.kind {
            // The check ends with this process, whatever started that.
            Kind::SliceCheck => processes::host_and_hook().map(|(_, own)| (own, own)),
            _ => processes::host_and_hook(),
        },
        writable: writable.clone(),
        git_before: analysis
            .moves_tree
            .then(|| git_moves::before(project, analysis.opaque))
            .transpose()?,
        ..RunningCommand::default()
    };
    let early = Early::take(project, &store::current(project)?, None);
    store::update(project, |state| {
        let before = early::or_fresh(early, project, state, None)?;
        warn_if_full(project, state, &before);
        state.commands_seen += 1;
        let undone = |strays: &BTreeMap<String, Stray>| {
            strays.iter().map(|(path, stray)| (path.clone(), stray.before.clone())).collect()
        };
        let running = RunningCommand {
            number: state.commands_seen,
            started: now(),
            snapshot: snapshot::save(project, &before)?,
            held: undone(&state.decisions.hold),
            accounted_for: undone(&state.decisions.unknown),
            unknown: state.decisions.unknown.keys().cloned().collect(),
            ..running
        };
        state.surveyed_snapshot = before.has_survey().then(|| running.snapshot.clone());
        state.running.insert(command.call.to_owned(), running);
        if state.running.len() > MOST_RUNNING {
            let oldest = state.running.values().map(|running| running.number).min();
            state.running.retain(|_, running| Some(running.number) != oldest);
        }
        Ok(before)
    })
}

fn warn_if_full(project: &Project, state: &mut State, snapshot: &Snapshot) {
    if snapshot.without_a_copy().next().is_none() {
        return;
    }
    let notice = format!(
        "snapshots have reached their cap of {} MiB, so `restore` has no copy of {}. Commit or \
         ignore large files, or raise `max_size` under [snapshots] in {CONFIG}",
        project.config.snapshots.max_size,
        list(snapshot.without_a_copy()),
    );
    if state.decisions.notify(notice.clone()) {
        state.untold.push(format!("Phaselock: {notice}."));
    }
}

/// Compares the work tree with how it was before the call. The second firing of a hook finds no
/// record, and does nothing.
pub fn end(project: &Project, call: &str, text: &str) -> Result<Aftermath> {
    let early = store::current(project).ok().and_then(|state| {
        let before = snapshot::load(project, &state.running.get(call)?.snapshot).ok()?;
        Early::take(project, &state, Some(&before))
    });
    let outcome = store::update(project, |state| {
        let mut aftermath = Aftermath::default();
        let Some(running) = state.running.remove(call) else {
            if state.is_new && state.has_lost_records {
                aftermath.notes.push(strays::hold_lost_state(project, state));
            }
            return Ok(aftermath);
        };
        finish(project, state, running, text, early, &mut aftermath).map(|()| aftermath)
    });
    if outcome.is_err() {
        store::update(project, |state| {
            state.running.entry(call.to_owned()).and_modify(|running| running.has_ended = true);
            Ok(())
        })?;
    }
    outcome
}

fn finish(
    project: &Project,
    state: &mut State,
    mut running: RunningCommand,
    text: &str,
    early: Option<Early>,
    aftermath: &mut Aftermath,
) -> Result<()> {
    if let Some(undo) = running.undo.take() {
        aftermath.notes.push(undo_decisions(project, state, *undo, &running)?);
    }
    // Where the first comparison failed, a person may have gone on working since.
    let is_late = running.has_ended;
    comparison::run(project, state, &running, text, is_late, early, aftermath)?;
    if running.number.is_multiple_of(COMMANDS_BETWEEN_SWEEPS) {
        early::sweep(project, state);
        kept::sweep(project);
    }
    Ok(())
}

/// Whether a command whose end was never reported is compared on this occasion.
fn is_due(running: &RunningCommand, occasion: Occasion, conversation: &str) -> bool {
    let is_own = running.conversation == conversation;
    let is_over = || running.processes.is_none_or(|(host, hook)| !host.is_busy_since(hook));
    running.compared_at < Some(occasion)
        && match occasion {
            Occasion::NextCall => is_own && is_over(),
            Occasion::Publishing => true,
            Occasion::TurnEnded => is_own,
        }
}

/// Whether it is known to be over: its end was reported, or the `slice done` that ran it is gone.
fn is_finished(running: &RunningCommand) -> bool {
    let is_gone = || running.processes.is_some_and(|(host, _)| !host.is_alive());
    running.has_ended || (running.kind == Kind::SliceCheck && is_gone())
}

/// Makes up the comparisons that failed or never ran, and says whether the state has changed.
/// What they find waits in the state until the agent can be told.
pub fn catch_up(
    project: &Project,
    state: &State,
    occasion: Occasion,
    conversation: &str,
) -> Result<bool> {
    let has_turn_ended = |running: &RunningCommand| {
        occasion == Occasion::TurnEnded && running.conversation == conversation
    };
    let needs_work = |running| {
        is_finished(running) || has_turn_ended(running) || is_due(running, occasion, conversation)
    };
    if !state.running.values().any(needs_work) {
        return Ok(false);
    }
    store::update(project, |state| {
        let mut aftermath = Aftermath::default();
        for call in Vec::from_iter(state.running.keys().cloned()) {
            let Some(mut running) = state.running.remove(&call) else { continue };
            let text = running.text.clone();
            if running.has_ended {
                finish(project, state, running, &text, None, &mut aftermath)?;
                continue;
            } else if is_finished(&running) || is_due(&running, occasion, conversation) {
                comparison::run(project, state, &running, &text, true, None, &mut aftermath)?;
                running.compared_at = Some(occasion);
            }
            // A record outlasts one turn, in case the command's end is still reported.
            let is_stale = has_turn_ended(&running) && running.is_abandoned;
            if !is_finished(&running) && !is_stale {
                running.is_abandoned |= has_turn_ended(&running);
                state.running.insert(call, running);
            }
        }
        state.untold.append(&mut aftermath.notes);
        Ok(true)
    })
}

/// Takes back the decisions that were made while the command ran, since the command may have made
/// them. Gives what to tell the agent.
fn undo_decisions(
    project: &Project,
    state: &mut State,
    undo: Undo,
    running: &RunningCommand,
) -> Result<String> {
    let later = std::mem::replace(&mut state.decisions, undo.decisions);
    state.decisions.hold.extend(later.hold);
    state.decisions.unknown.extend(later.unknown);
    state.has_lost_records |= undo.has_lost_records;
    let begun_since = state.running.values_mut().filter(|other| other.number > running.number);
    begun_since.for_each(|other| other.undo = None);
    files::apply(&project.root, undo.files)?;
    state.revision += 1;
    let note = format!(
        "Phaselock: an approval or grant was made while the agent's command `{}` was running, so \
         it is void. A person must make it again.",
        running.summary
    );
    journal::log(project, "void", &note);
    Ok(note)
}
