//! Records stray changes, tells the agent of them, and lets a person keep them.

use std::{collections::BTreeSet, path::PathBuf};

use phaselock_gate::Hold;

use crate::{
    access::{self, decisions, person},
    error::{Result, refuse},
    layout::{STATE, is_under},
    project::{Project, classes::is_protected, discovery},
    state::{ActivePlan, Decisions, State, Stray, command::RunningCommand, journal},
    text::{list, slashed},
    tree::compare::Change,
};

/// A change, and whether the command's text names its file.
pub type Found = (Change, bool);

/// Keeps the oldest `before` of a file, so that `restore` undoes all of its stray changes.
fn merged(earlier: Option<Stray>, (change, is_named): Found) -> Stray {
    let Change { before, after, .. } = change;
    match earlier {
        // Something else changed the file in between, and undoing this would undo that too.
        Some(earlier) if earlier.after != after && earlier.after != before => {
            Stray { after, agent_may_restore: false, ..earlier }
        }
        Some(earlier) => {
            let agent_may_restore = match earlier.after == after {
                true => earlier.agent_may_restore || is_named,
                false => earlier.agent_may_restore && (is_named || earlier.before.is_none()),
            };
            Stray { after, agent_may_restore, ..earlier }
        }
        None => Stray { agent_may_restore: is_named || before.is_none(), before, after },
    }
}

/// Starts or widens the hold, and gives what to tell the agent.
pub fn start_hold(
    project: &Project,
    state: &mut State,
    running: &RunningCommand,
    found: Vec<Found>,
) -> Option<String> {
    let decisions = &mut state.decisions;
    // An overlapping command may have seen the same change.
    let is_news = |(change, _): &Found| {
        decisions.hold.get(&change.path).is_none_or(|held| held.after != change.after)
    };
    let stood_before = running.held.keys().any(|path| decisions.hold.contains_key(path));
    decisions.hold_is_repeated |= stood_before && found.iter().any(is_news);
    let names = Some(list(found.iter().map(|(change, _)| &change.path)))
        .filter(|names| !names.is_empty())?;
    for found in found {
        let path = found.0.path.clone();
        let earlier = decisions.hold.remove(&path).or_else(|| decisions.unknown.remove(&path));
        decisions.hold.insert(path, merged(earlier, found));
    }
    journal::log(project, "hold", &format!("`{}` changed {names}", running.summary));
    let closed = match Hold::over(
        decisions.hold.keys().map(|path| is_protected(path)),
        decisions.hold_is_repeated,
    ) {
        Hold::Everything => "A protected file is among them, so every write is denied",
        Hold::Opaque => "This is a further stray change, so scripts and build tools are denied too",
        _ => "Commits, pushes and `phaselock slice done` are denied",
    };
    let next = match decisions.hold.values().all(|held| held.agent_may_restore) {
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

/// Records changes that may be anyone's, and gives what to tell the agent.
pub fn note_unknown(
    project: &Project,
    state: &mut State,
    running: &RunningCommand,
    found: Vec<Found>,
    is_late: bool,
) -> Option<String> {
    let mut news = Vec::new();
    for found in found {
        let (path, decisions) = (found.0.path.clone(), &mut state.decisions);
        let strays = if decisions.hold.contains_key(&path) {
            &mut decisions.hold
        } else {
            &mut decisions.unknown
        };
        let earlier = strays.remove(&path);
        news.extend(
            earlier.as_ref().is_none_or(|known| known.after != found.0.after).then(|| path.clone()),
        );
        strays.insert(path, merged(earlier, found));
    }
    let names = Some(list(&news)).filter(|_| !news.is_empty())?;
    if let Some(active) = state.active_mut().filter(|_| !is_late) {
        active.work.calls_with_unknown.insert(running.number);
    }
    journal::log(project, "unknown", &format!("{names} changed around `{}`", running.summary));
    Some(format!(
        "Phaselock: these files changed outside the plan around the time of `{}`, by it or by a \
         person: {names}. Go on with your work, and leave them out of your commits. If a new \
         file among them is your scratch, `phaselock restore FILE` removes it.",
        running.summary
    ))
}

/// Holds everything, because a command removed or edited the state. Gives what to tell the agent.
pub fn hold_lost_state(project: &Project, state: &mut State) -> String {
    let stray = Stray { before: None, after: None, agent_may_restore: false };
    state.decisions.hold.insert(STATE.into(), stray);
    let note = format!(
        "Phaselock hold: its own records ({STATE}) were removed or edited during this command, \
         so every write is denied. Next step: tell the person, who checks the work tree and runs \
         `phaselock accept`."
    );
    journal::log(project, "hold", &note);
    note
}

/// The recorded changes among these files and folders. With none given: those that are held or
/// unknown, or else the discarded ones.
pub fn chosen(
    project: &Project,
    decisions: &Decisions,
    paths: &[PathBuf],
) -> Result<BTreeSet<String>> {
    let strays = || decisions.hold.keys().chain(decisions.unknown.keys());
    if paths.is_empty() {
        let discarded = decisions.discarded.keys().filter(|_| strays().next().is_none());
        return Ok(strays().chain(discarded).cloned().collect());
    }
    let mut chosen = BTreeSet::new();
    for path in paths {
        let wanted = discovery::path_within(project, path).unwrap_or_else(|_| slashed(path));
        // A folder on the way may have become a link, so the path also counts as it was typed.
        let typed = std::path::absolute(path).ok();
        let is_meant =
            |path: &&String| is_under(path, &wanted) || typed.as_ref() == Some(&project.file(path));
        let mut found = strays().chain(decisions.discarded.keys()).filter(is_meant).peekable();
        if found.peek().is_none() {
            return refuse(format!("{wanted} is not held; `phaselock status` lists what is"));
        }
        chosen.extend(found.cloned());
    }
    Ok(chosen)
}

/// Keeps stray changes. They stay unreviewed, and join the review of the current slice.
pub fn accept(project: &Project, paths: &[PathBuf]) -> Result<Vec<String>> {
    person::require_terminal(project)?;
    let accepted = decisions::grant(project, |state, _| {
        access::drop_settled(project, &mut state.decisions);
        let mut accepted = chosen(project, &state.decisions, paths)?;
        accepted.extend((paths.is_empty() && state.has_lost_records).then(|| STATE.into()));
        let had_notices =
            paths.is_empty() && !std::mem::take(&mut state.decisions.notices).is_empty();
        if accepted.is_empty() && !had_notices {
            return refuse("nothing is held");
        }
        state.has_lost_records &= !accepted.contains(STATE);
        accepted.iter().for_each(|path| keep(state, path));
        access::drop_settled(project, &mut state.decisions);
        state.decisions.record_answer(true, &format!("The person kept {}.", list(&accepted)));
        Ok(Vec::from_iter(accepted))
    })?;
    journal::log(project, "accept", &list(&accepted));
    Ok(accepted)
}

fn keep(state: &mut State, path: &str) {
    let (held, unknown) = (state.decisions.hold.remove(path), state.decisions.unknown.remove(path));
    state.decisions.discarded.remove(path);
    let Some(stray) = held.as_ref().or(unknown.as_ref()) else { return };
    state.account_for(path, stray.after.as_ref());
    // A change that never held the slice must not spoil the evidence of one that is in review.
    let joins = |active: &&mut ActivePlan| {
        !is_protected(path) && (held.is_some() || !active.schedule.in_review())
    };
    if let Some(active) = state.active_mut().filter(joins) {
        active.work.accepted.insert(path.to_owned());
        active.work.joined.insert(path.to_owned());
    }
}
