//! An exploration: how many lines it has changed, and taking the agent's edits back.

use std::collections::BTreeMap;

use phaselock_slice::Tier;
use serde::Serialize;

use super::{kept, work};
use crate::{
    error::{Error, Result, refuse},
    project::Project,
    state::{ActivePlan, State, journal, parking, plan::Edit, store},
    sys::files,
    text::list,
    tree::{
        compare::Change,
        diff, objects, undo,
        version::{self, Mode, Version},
    },
};

/// What discarding an exploration did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Discarded {
    /// The files from which the agent's edits were taken out.
    pub undone: Vec<String>,
    /// The files that still differ, by changes that may be a person's.
    pub left: Vec<String>,
    /// The folder that keeps the files as they were before this.
    pub kept_in: Option<String>,
    /// All of that, in words.
    pub message: String,
}

pub fn active(state: &State) -> Option<&ActivePlan> {
    state.active().filter(|active| active.tier == Tier::Explore)
}

pub fn lines_changed(old: &[u8], new: &[u8]) -> usize {
    let lines = diff::hunks(old, new).into_iter().flat_map(|(_, lines)| lines);
    lines.filter(|(sign, _)| matches!(sign, '+' | '-')).count()
}

/// For each file that the exploration has changed: its content at the start, and how many lines
/// differ now. A lock file that joined the slice does not count.
pub fn extent(
    project: &Project,
    active: &ActivePlan,
) -> Result<BTreeMap<String, (Vec<u8>, usize)>> {
    let measure = |Change { path, before, after }| {
        let [old, new] = [before, after]
            .map(|side| version::content(project, side.as_ref()).unwrap_or_default());
        let count = lines_changed(&old, &new);
        (path, (old, count))
    };
    let mut own = work::since_opened(project, active)?.own;
    let work = &active.work;
    own.retain(|it| !work.joined.contains(&it.path) || work.accepted.contains(&it.path));
    Ok(own.into_iter().map(measure).collect())
}

/// Says that an exploration of this many lines is too large, if it is.
pub fn excess(project: &Project, lines: usize) -> Option<String> {
    let limit = project.config.plan.explore_lines;
    (lines > limit)
        .then(|| format!("an exploration may change {limit} lines, and this makes {lines}"))
}

pub fn present_excess(project: &Project, state: &State) -> Result<Option<String>> {
    let Some(active) = active(state) else { return Ok(None) };
    Ok(excess(project, extent(project, active)?.values().map(|(_, count)| count).sum()))
}

pub const PAST_THE_BOUND: &str = "write a real plan with `phaselock plan new NAME`, which takes \
    over the changes so far, or take some of them back.";

/// Notes one edit by the agent. Edits with nothing in between become one.
pub fn record(state: &mut State, path: &str, before: Option<Version>, after: Option<Version>) {
    let Some(active) = state.active_mut().filter(|active| active.tier == Tier::Explore) else {
        return;
    };
    let edits = active.work.edits.entry(path.to_owned()).or_default();
    match edits.last_mut().filter(|last| last.after == before) {
        Some(last) => last.after = after,
        None => edits.push(Edit { before, after, expected: None }),
    }
}

fn last_edit<'s>(state: &'s mut State, path: &str) -> Option<&'s mut Edit> {
    state.active_mut()?.work.edits.get_mut(path)?.last_mut()
}

/// Notes how a file is just before a file tool writes it, and the content that it will then have.
pub fn before_write(project: &Project, path: &str, content: Option<&str>) -> Result<()> {
    let now = version::current(project, path)?;
    let expected = content
        .map(|content| objects::save(project, content.as_bytes()).map(|_| Version::of(content)));
    let expected = expected.transpose()?;
    store::update(project, |state| {
        record(state, path, now.clone(), now);
        last_edit(state, path).into_iter().for_each(|last| last.expected = expected.clone());
        Ok(())
    })
}

/// Completes the edit that [`before_write`] began. If the file is not as expected, a person has
/// saved it meanwhile, and only the expected change is the agent's.
pub fn after_write(project: &Project, path: &str) -> Result<()> {
    let now = version::current(project, path)?;
    store::update(project, |state| {
        if let Some(last) = last_edit(state, path).filter(|last| last.after != now) {
            let is_other =
                |expected: &Version| now.as_ref().is_some_and(|now| now.digest != expected.digest);
            last.after = last.expected.take().filter(is_other).or(now);
        }
        Ok(())
    })
}

fn take_back(project: &Project, path: &str, Edit { before, after, .. }: &Edit) -> Result<()> {
    let (file, now) = (project.file(path), version::current(project, path)?);
    let is_text = |side: &&Option<Version>| {
        side.as_ref().is_some_and(|it| matches!(it.mode, Mode::Plain | Mode::Executable))
    };
    if version::is_behind_a_link(project, path) {
        Ok(())
    } else if now == *after {
        version::write_back(project, &file, before.as_ref())
    } else if [before, after, &now].iter().all(is_text) {
        let [before, after, now] =
            [before, after, &now].map(|side| version::content(project, side.as_ref()));
        files::publish(&file, undo::undo(&before?, &after?, &now?).0)
    } else {
        // A person has edited a file that the agent made, or made one that it removed.
        Ok(())
    }
}

/// Takes the agent's edits back, and ends the exploration.
pub fn discard(project: &Project) -> Result<Discarded> {
    let outcome = store::update(project, |state| {
        let Some(active) = active(state).cloned() else {
            return refuse("no exploration is active");
        };
        let (mut outcome, folder) = (Discarded::default(), kept::new_folder(project));
        for (path, edits) in &active.work.edits {
            let (was, copy) = (version::current(project, path)?, kept::place_in(&folder, path));
            if edits.iter().all(|edit| edit.before == edit.after) {
                continue;
            } else if was.is_some() {
                version::write_back(project, &copy, was.as_ref()).map_err(Error::within(path))?;
            }
            edits.iter().rev().try_for_each(|edit| take_back(project, path, edit))?;
            let now = version::peek(project, path);
            state.account_for(path, now.as_ref());
            outcome.undone.extend((now != was).then(|| path.clone()));
        }
        let left = work::since_opened(project, &active)?.own;
        outcome.left = left.into_iter().map(|change| change.path).collect();
        outcome.kept_in = folder.exists().then(|| project.relative(&folder));
        outcome.message = in_words(&active.name, &outcome);
        let State { decisions, branch, .. } = state;
        parking::end(decisions, branch, &active.name, Some(active.digest));
        decisions.record_answer(false, &outcome.message);
        decisions.tell(outcome.message.clone());
        Ok(outcome)
    })?;
    journal::log(project, "discard", &outcome.message);
    Ok(outcome)
}

fn in_words(plan: &str, Discarded { undone, left, kept_in, .. }: &Discarded) -> String {
    let mut text = format!("The exploration `{plan}` is discarded.");
    text.extend(
        (!undone.is_empty()).then(|| format!(" The agent's edits of {} are undone.", list(undone))),
    );
    text.extend(kept_in.iter().map(|folder| format!(" The files as they were are in {folder}.")));
    text.extend(
        (!left.is_empty())
            .then(|| format!(" Changes that may be a person's are left in {}.", list(left))),
    );
    text
}
