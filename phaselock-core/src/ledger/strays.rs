//! Sorts out what a command changed, and holds what was not the command's to change.

use std::collections::BTreeSet;

use phaselock_gate::{Class, Consequence, FoundChange, judge_change};

use super::git_moves;
use crate::{
    access::{self, targets},
    error::Result,
    project::{
        Project,
        classes::{classify, is_protected},
        discovery,
    },
    state::{Held, State, command::RunningCommand, journal},
    text::list,
    tree::{
        compare::{self, Change},
        snapshot::{self, Snapshot},
    },
};

/// What a command turned out to do.
#[derive(Default)]
pub struct Aftermath {
    /// Files that it was free to change, and did.
    pub written: Vec<String>,
    pub notes: Vec<String>,
}

pub fn judge(
    project: &Project,
    state: &mut State,
    running: &RunningCommand,
    before: &Snapshot,
    text: &str,
    aftermath: &mut Aftermath,
) -> Result<()> {
    let after = snapshot::take(project)?;
    let mut paths = compare::candidates(project, before, &after)?;
    let mut moved = BTreeSet::new();
    if let Some(git_before) = &running.git_before {
        moved = git_moves::moved_by_git(project, git_before, before, &after, &paths)?;
        // A stray change stays one on its way through the stash.
        let decisions = &mut state.decisions;
        moved.retain(|path| after.is_clean(path) || !decisions.stashed_strays.remove(path));
        let made = git_moves::newly_stashed(project, git_before).into_iter().filter(|path| {
            before.is_clean(path) && !targets::opens(project, &running.writable, path)
        });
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
        .filter(|_| running.git_before.is_some())
        .partition(|path| is_protected(path));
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
    for change in compare::changes(project, before, &after, paths)? {
        let path = &change.path;
        let is_usual = running.writable.slice.is_some()
            && running.usual_outputs.iter().any(|name| std::path::Path::new(path).ends_with(name));
        let is_first_key = change.before.is_none()
            && project.root.join(path) == project.home().keys().join("approval.pub");
        let mut found = FoundChange::default();
        found.is_expected = is_first_key
            || running.held.get(path) == Some(&change.after)
            || (before.conflicted.contains(path) && !is_protected(path));
        found.was_writable = targets::opens(project, &running.writable, path);
        found.is_usual_output = is_usual && state.active().is_some();
        match judge_change(&found) {
            Consequence::Lint => aftermath.written.push(change.path),
            Consequence::Join => {
                state.active_mut().map(|active| active.joined.insert(path.clone()));
                aftermath.written.push(change.path);
            }
            Consequence::Hold if !is_open_in_a_nested_project(project, path) => strays.push(change),
            _ => {}
        }
    }
    access::drop_settled(project, &mut state.decisions);
    aftermath.notes.extend(start_hold(project, state, running, strays, text));
    Ok(())
}

fn is_open_in_a_nested_project(project: &Project, path: &str) -> bool {
    let file = project.root.join(path);
    let nested = discovery::project_at(&project.environment, &file)
        .filter(|nested| nested.root != project.root && nested.root.starts_with(&project.root));
    nested.is_some_and(|nested| {
        access::current(&nested)
            .is_ok_and(|access| targets::opens(&nested, &access.writable, &nested.relative(&file)))
    })
}

/// Starts or widens the hold, and gives what to tell the agent.
fn start_hold(
    project: &Project,
    state: &mut State,
    running: &RunningCommand,
    strays: Vec<Change>,
    text: &str,
) -> Option<String> {
    let decisions = &mut state.decisions;
    // An overlapping command may have seen the same change.
    let is_news = |change: &Change| {
        decisions.hold.get(&change.path).is_none_or(|held| held.after != change.after)
    };
    decisions.hold_is_repeated |= running.held.keys().any(|path| decisions.hold.contains_key(path))
        && strays.iter().any(is_news);
    let names = list(strays.iter().map(|change| &change.path));
    for Change { path, before, after } in strays {
        let is_agents = mentions(text, &format!("{}/", project.root.display()), &path);
        let held = decisions.hold.entry(path).or_insert(Held { before, after: None, is_agents });
        (held.after, held.is_agents) = (after, held.is_agents && is_agents);
    }
    if names.is_empty() {
        return None;
    }
    journal::log(project, "hold", &format!("`{}` changed {names}", running.summary));
    let closed = match decisions.hold_is_repeated {
        _ if decisions.hold.keys().any(|path| is_protected(path)) => {
            "A protected file is among them, so every write is denied"
        }
        true => "This is a further stray change, so scripts and build tools are denied too",
        false => "Commits, pushes and `phaselock slice done` are denied",
    };
    let next = match decisions.hold.values().all(|held| held.is_agents) {
        true => "run `phaselock restore`",
        false => {
            "the change may be a person's, so ask them to run `phaselock restore` or `phaselock \
             accept`"
        }
    };
    Some(format!(
        "Phaselock hold: these files changed without approval while the command ran: {names}. \
         {closed} until that is settled. Next step: {next}."
    ))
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
