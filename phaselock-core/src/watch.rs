//! Compares the work tree before and after a command, and holds what was not the command's to change.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_gate::{Class, classify, shell::Analysis};
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    moves::Moves,
    person::Undo,
    presence::{self, Process},
    project::Project,
    standing::{Opening, Standing},
    state::{Held, STATE, State},
    text::{clip, list},
    tree::{Change, Snapshot, Version},
};

const MOST_RUNNING: usize = 64;
const COMMANDS_BETWEEN_SWEEPS: u64 = 16;

/// A command that has started.
#[derive(Clone, Serialize, Deserialize)]
pub struct Running {
    pub conversation: String,
    summary: String,
    number: u64,
    pub is_abandoned: bool,
    /// Its host, and the hook that announced it.
    pub processes: Option<(Process, Process)>,
    snapshot: String,
    opening: Opening,
    /// Versions that are no stray change: a held file put back, a gate file that a person removed.
    pub held: BTreeMap<String, Option<Version>>,
    moves: Option<Moves>,
    usual_outputs: Vec<String>,
    pub undo: Option<Box<Undo>>,
}

/// What a command turned out to do.
#[derive(Default)]
pub struct Aftermath {
    /// Files that it was free to change, and did.
    pub written: Vec<String>,
    pub notes: Vec<String>,
}

impl Running {
    pub fn summary(&self) -> String {
        self.summary.clone()
    }
}

impl Project<'_> {
    pub fn begin_command(
        &self,
        standing: &Standing,
        call: &str,
        conversation: &str,
        text: &str,
        analysis: &Analysis,
    ) -> Result<()> {
        let moves = analysis.moves_tree.then(|| self.before_moves(analysis.opaque)).transpose()?;
        self.update(|state| {
            state.commands_seen += 1;
            let running = Running {
                conversation: conversation.to_owned(),
                summary: clip(text.lines().next().unwrap_or_default(), 80),
                number: state.commands_seen,
                is_abandoned: false,
                processes: presence::host_and_hook(),
                snapshot: self.new_baseline()?,
                opening: standing.opening.clone(),
                held: state
                    .decisions
                    .hold
                    .iter()
                    .map(|(path, held)| (path.clone(), held.before.clone()))
                    .collect(),
                moves,
                usual_outputs: analysis
                    .usual_outputs
                    .iter()
                    .map(|name| (*name).to_owned())
                    .collect(),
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
    pub fn end_command(&self, call: &str, text: &str) -> Result<Aftermath> {
        let was_guarded = self.engine.home().remembers(&self.root);
        self.update(|state| {
            let mut aftermath = Aftermath::default();
            let Some(mut running) = state.running.remove(call) else {
                if state.is_new && was_guarded {
                    self.hold_lost_state(state, &mut aftermath);
                }
                return Ok(aftermath);
            };
            if let Some(undo) = running.undo.take() {
                self.void(state, *undo, &running, &mut aftermath)?;
            }
            match self.saved_snapshot(&running.snapshot) {
                Ok(before) => self.judge(state, &running, &before, text, &mut aftermath)?,
                Err(_) => self.hold_lost_state(state, &mut aftermath),
            }
            if running.number % COMMANDS_BETWEEN_SWEEPS == 0 {
                self.collect_garbage(state);
            }
            Ok(aftermath)
        })
    }

    /// A prompt or a stop shows that the conversation's commands have ended or were interrupted.
    /// Their records outlast one such sign, in case an end is still reported.
    pub fn forget_commands(&self, state: &State, conversation: &str) -> Result<()> {
        if state.running.values().all(|running| running.conversation != conversation) {
            return Ok(());
        }
        self.update(|state| {
            state.running.retain(|_, running| {
                running.conversation != conversation
                    || !std::mem::replace(&mut running.is_abandoned, true)
            });
            Ok(())
        })
    }

    fn hold_lost_state(&self, state: &mut State, aftermath: &mut Aftermath) {
        state
            .decisions
            .hold
            .insert(STATE.into(), Held { before: None, after: None, is_agents: false });
        let note = format!(
            "Phaselock hold: its own records ({STATE}) were removed or edited during this command, so every write is denied. \
             Next step: tell the person, who checks the work tree and runs `phaselock accept`."
        );
        self.log("hold", &note);
        aftermath.notes.push(note);
    }

    fn void(
        &self,
        state: &mut State,
        undo: Undo,
        running: &Running,
        aftermath: &mut Aftermath,
    ) -> Result<()> {
        let later = std::mem::replace(&mut state.decisions, undo.decisions);
        state.decisions.hold.extend(later.hold);
        state
            .running
            .values_mut()
            .filter(|other| other.number > running.number)
            .for_each(|other| other.undo = None);
        self.apply(undo.files)?;
        let note = format!(
            "Phaselock: an approval or grant was made while the agent's command `{}` was running, so it is void. A person must make it again.",
            running.summary
        );
        self.log("void", &note);
        aftermath.notes.push(note);
        Ok(())
    }

    fn judge(
        &self,
        state: &mut State,
        running: &Running,
        before: &Snapshot,
        text: &str,
        aftermath: &mut Aftermath,
    ) -> Result<()> {
        let after = self.snapshot()?;
        let mut paths = self.candidates(before, &after)?;
        let mut moved = BTreeSet::new();
        if let Some(moves) = &running.moves {
            moved = self.moved_by_git(moves, before, &after, &paths)?;
            // A stray change stays one on its way through the stash.
            let decisions = &mut state.decisions;
            moved.retain(|path| after.is_clean(path) || !decisions.stashed_strays.remove(path));
            let made = self
                .newly_stashed(moves)
                .into_iter()
                .filter(|path| before.is_clean(path) && !self.opens(&running.opening, path));
            decisions.stashed_strays.extend(
                made.chain(moved.iter().filter(|path| running.held.contains_key(*path)).cloned()),
            );
        }
        paths.retain(|path| !moved.contains(path) && classify(path) != Class::Draft);
        if !moved.is_empty() {
            aftermath.notes.push(format!("Phaselock: git changed these files: {}.", list(&moved)));
        }
        let (closed, open): (Vec<_>, Vec<_>) = after
            .conflicted
            .iter()
            .filter(|_| running.moves.is_some())
            .partition(|path| crate::standing::is_protected(path));
        let ways = [
            (open, "are writable until `git add` marks them resolved"),
            (closed, "are protected: a person must resolve them, or you can abort"),
        ];
        aftermath.notes.extend(
            ways.into_iter()
                .filter(|(paths, _)| !paths.is_empty())
                .map(|(paths, way)| format!("These have conflicts, and {way}: {}.", list(paths))),
        );
        let mut strays = Vec::new();
        for change in self.changes(before, &after, paths)? {
            let path = &change.path;
            let is_usual = running.opening.slice.is_some()
                && running
                    .usual_outputs
                    .iter()
                    .any(|name| std::path::Path::new(path).ends_with(name));
            let is_first_key = change.before.is_none()
                && self.root.join(path) == self.engine.home().keys().join("approval.pub");
            if is_first_key
                || running.held.get(path) == Some(&change.after)
                || (before.conflicted.contains(path) && !crate::standing::is_protected(path))
            {
                continue;
            } else if self.opens(&running.opening, path) {
                aftermath.written.push(change.path);
            } else if let Some(active) = state.active_mut().filter(|_| is_usual) {
                active.joined.insert(path.clone());
                aftermath.written.push(change.path);
            } else if !self.is_open_in_a_nested_project(path) {
                strays.push(change);
            }
        }
        self.drop_settled(&mut state.decisions);
        aftermath.notes.extend(self.hold(state, running, strays, text));
        Ok(())
    }

    fn is_open_in_a_nested_project(&self, path: &str) -> bool {
        let file = self.root.join(path);
        let nested = self
            .engine
            .project_at(&file)
            .filter(|nested| nested.root != self.root && nested.root.starts_with(&self.root));
        nested.is_some_and(|nested| {
            nested
                .standing()
                .is_ok_and(|standing| nested.opens(&standing.opening, &nested.relative(&file)))
        })
    }

    /// Starts or widens the hold, and gives what to tell the agent.
    fn hold(
        &self,
        state: &mut State,
        running: &Running,
        strays: Vec<Change>,
        text: &str,
    ) -> Option<String> {
        let decisions = &mut state.decisions;
        // An overlapping command may have seen the same change.
        let is_news = |change: &Change| {
            decisions.hold.get(&change.path).is_none_or(|held| held.after != change.after)
        };
        decisions.hold_is_repeated |=
            running.held.keys().any(|path| decisions.hold.contains_key(path))
                && strays.iter().any(is_news);
        let names = list(strays.iter().map(|change| &change.path));
        for Change { path, before, after } in strays {
            let is_agents = mentions(text, &format!("{}/", self.root.display()), &path);
            let held =
                decisions.hold.entry(path).or_insert(Held { before, after: None, is_agents });
            (held.after, held.is_agents) = (after, held.is_agents && is_agents);
        }
        if names.is_empty() {
            return None;
        }
        self.log("hold", &format!("`{}` changed {names}", running.summary));
        let closed = match decisions.hold_is_repeated {
            _ if decisions.hold.keys().any(|path| crate::standing::is_protected(path)) => {
                "A protected file is among them, so every write is denied"
            }
            true => "This is a further stray change, so scripts and build tools are denied too",
            false => "Commits, pushes and `phaselock slice done` are denied",
        };
        let next = match decisions.hold.values().all(|held| held.is_agents) {
            true => "run `phaselock restore`",
            false => {
                "the change may be a person's, so ask them to run `phaselock restore` or `phaselock accept`"
            }
        };
        Some(format!(
            "Phaselock hold: these files changed without approval while the command ran: {names}. {closed} until that is settled. Next step: {next}."
        ))
    }
}

/// Whether the path stands in the text as a whole, and not as the end of another.
fn mentions(text: &str, root: &str, path: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    text.match_indices(path).any(|(at, _)| {
        let lead =
            &text[text[..at].trim_end_matches(|c| is_in_name(c) || c == '/' || c == '$').len()..at];
        let is_from_root =
            text[..at].ends_with(root) || (lead.starts_with('$') && lead.matches('/').count() == 1);
        (lead.is_empty()
            || (lead.ends_with('/')
                && (is_from_root || lead.chars().all(|c| c == '.' || c == '/'))))
            && !text[at + path.len()..].starts_with(is_in_name)
    })
}
