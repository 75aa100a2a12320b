//! Compares the work tree with a command's snapshot, gathers the facts about each change, and has
//! the gate say whose it is.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use phaselock_gate::{Class, Consequence, FoundChange, judge_change};

use super::{
    discards,
    early::{self, Early},
    exploration, git_moves,
    git_record::GitRecord,
    housekeeping, mentions, source_edits, strays,
};
use crate::{
    access::{self, targets},
    error::Result,
    project::{
        Project,
        classes::{classify, is_protected},
        discovery,
    },
    state::{
        State,
        command::{Kind, RunningCommand},
    },
    tree::{
        compare::{self, Change},
        snapshot::{self, Snapshot},
        version::Version,
    },
};

/// What a command turned out to do.
#[derive(Default)]
pub struct Aftermath {
    /// Files that it was free to change, and did.
    pub written: Vec<String>,
    /// What to tell the agent.
    pub notes: Vec<String>,
}

/// One command, and the work tree before and after it.
pub struct Compared<'a> {
    pub running: &'a RunningCommand,
    pub text: &'a str,
    pub before: Snapshot,
    pub after: Snapshot,
}

/// `is_late` says that the comparison is being made up, and may cover a person's later work too.
pub fn run(
    project: &Project,
    state: &mut State,
    running: &RunningCommand,
    text: &str,
    is_late: bool,
    early: Option<Early>,
    aftermath: &mut Aftermath,
) -> Result<()> {
    let Ok(before) = snapshot::load(project, &running.snapshot) else {
        aftermath.notes.push(strays::hold_lost_state(project, state));
        return Ok(());
    };
    let after = early::or_fresh(early, project, state, Some(&before))?;
    let compared = Compared { running, text, before, after };
    let Compared { before, after, .. } = &compared;
    let mut paths = compare::candidates(project, before, after)?;
    paths.retain(|path| classify(path) != Class::Draft);
    let record = GitRecord::between(project, before, after);
    let moved = git_moves::moved(project, &mut state.decisions, &compared, &record, &paths)?;
    aftermath.notes.extend(git_moves::notes(&compared, &moved));
    let changes = compare::changes(project, before, after, &paths - &moved)?;
    let facts = facts(project, state, &compared, &changes, is_late)?;
    let (mut held, mut unknown, mut undone, mut free) = (Vec::new(), Vec::new(), Vec::new(), moved);
    for (change, facts) in changes.into_iter().zip(facts) {
        let consequence = judge_change(&facts);
        if consequence != Consequence::Nothing {
            source_edits::note(project, &change)?;
        }
        if consequence == Consequence::Join {
            state.active_mut().map(|active| active.work.joined.insert(change.path.clone()));
            state.account_for(&change.path, change.after.as_ref());
        }
        match consequence {
            // Undoing a stray change settles it, but what was undone may have been a person's work.
            Consequence::Nothing if running.restores => {}
            Consequence::Nothing if running.unknown.contains(&change.path) => {
                free.insert(change.path);
            }
            Consequence::Nothing => undone.push(change),
            Consequence::Lint | Consequence::Join => {
                // A file that the command does not name may have been saved by a person meanwhile.
                if (facts.is_named || running.kind == Kind::SliceCheck) && !is_late {
                    exploration::record(state, &change.path, change.before, change.after);
                }
                free.insert(change.path.clone());
                aftermath.written.push(change.path);
            }
            Consequence::Unknown => unknown.push((change, facts.is_named)),
            _ => held.push((change, facts.is_named)),
        }
    }
    discards::keep_copies(
        project,
        &compared,
        held.iter().chain(&unknown).map(|(change, _)| change).chain(&undone),
    );
    aftermath.notes.extend(discards::record(project, state, &compared, &record, &free)?);
    access::drop_settled(project, &mut state.decisions);
    aftermath.notes.extend(strays::start_hold(project, state, running, held));
    aftermath.notes.extend(strays::note_unknown(project, state, running, unknown, is_late));
    Ok(())
}

/// The facts about each change, in order.
fn facts(
    project: &Project,
    state: &mut State,
    compared: &Compared,
    changes: &[Change],
    is_late: bool,
) -> Result<Vec<FoundChange>> {
    let Compared { running, text, before, .. } = compared;
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let git_hooks = housekeeping::installed_git_hooks(project, state, running, changes);
    let tracked = match running.kind {
        Kind::Tool | Kind::SliceCheck => tracked_among(project, before, changes)?,
        Kind::Shell | Kind::Nearby => BTreeSet::new(),
    };
    let writable_now = access::writable_now(project, state);
    let others = || state.running.values().filter(|other| !other.is_abandoned);
    // A file tool's write leaves no record, so whatever is open to another call may be its work.
    let is_open_to_others = |path: &str| {
        let mut windows = others().map(|other| &other.writable).chain([&writable_now]);
        windows.any(|writable| targets::opens(project, writable, path))
            || is_open_in_a_nested_project(project, path)
    };
    let calls = state.active().map(|active| &active.work.calls_with_unknown);
    let of_change = |change: &Change| {
        let path = &change.path;
        let is_this =
            |known: &BTreeMap<String, Option<Version>>| known.get(path) == Some(&change.after);
        let mut found = FoundChange::new(housekeeping::class_of(project, change));
        found.is_named = mentions::names(text, &project.root, &running.folders, path);
        found.was_writable = targets::opens(project, &running.writable, path);
        found.is_usual_output = others()
            .chain([*running])
            .flat_map(|call| &call.usual_outputs)
            .any(|name| Path::new(path).ends_with(name));
        found.is_usual_output &= !housekeeping::changes_credentials(project, change);
        // With no slice to join, `config.php` stays in the ledger for the next review.
        let is_routine = found.is_usual_output && housekeeping::is_magento_settings(path);
        found.is_accounted_for = is_this(&running.held)
            || (is_routine && running.writable.slice.is_none())
            || is_this(&running.accounted_for)
            || (before.conflicted.contains(path) && !is_protected(path))
            || git_hooks.contains(path)
            || (!found.is_named && housekeeping::is_placeholder(change))
            || housekeeping::is_first_approval_key(project, change)
            || (!found.was_writable && is_open_to_others(path));
        found.is_tracked_and_by_a_tool = tracked.contains(path);
        found.is_slice_open = running.writable.slice.is_some();
        // A change that an overlapping command has already reported is no further one.
        let is_reported =
            state.decisions.unknown.get(path).is_some_and(|known| known.after == change.after);
        found.earlier_calls_with_unknown = calls
            .filter(|_| !is_reported)
            .map_or(0, |calls| calls.iter().filter(|call| **call != running.number).count());
        found.is_loosely_timed = is_late || running.kind == Kind::Nearby;
        found
    };
    Ok(changes.iter().map(of_change).collect())
}

/// Those of the changed files that git tracked before the command.
fn tracked_among(
    project: &Project,
    before: &Snapshot,
    changes: &[Change],
) -> Result<BTreeSet<String>> {
    let existed =
        changes.iter().filter(|change| change.before.is_some() && !is_protected(&change.path));
    let (clean, dirty): (Vec<_>, Vec<_>) =
        existed.map(|change| &*change.path).partition(|path| before.is_clean(path));
    let listed = project.git().names_for(&["ls-files", "-z"], &dirty)?;
    Ok(clean.into_iter().map(str::to_owned).chain(listed).collect())
}

fn is_open_in_a_nested_project(project: &Project, path: &str) -> bool {
    let file = project.file(path);
    let nested = discovery::project_at(&project.environment, &file)
        .filter(|nested| nested.root != project.root && nested.root.starts_with(&project.root));
    nested.is_some_and(|nested| {
        access::current(&nested)
            .is_ok_and(|access| targets::opens(&nested, &access.writable, &nested.relative(&file)))
    })
}
