//! Slices that the agent has run past: frozen, and waiting for review in order.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_gate::{Class, SignedChange};
use phaselock_slice::{Progress, Schedule, Tier};

use super::handoff::{self, Handoff};
use crate::{
    error::{Error, Result},
    ledger::{
        blobs::{Blobs, GitVersion},
        unreviewed,
        work::{self, Share},
    },
    plan::drafts,
    project::{Project, classes::classify},
    state::{
        ActivePlan, State,
        plan::{Ahead, SliceWork},
    },
    tree::{compare::Change, objects, snapshot},
};

/// The record of a slice on the shelf that was handed in.
pub fn frozen(project: &Project, active: &ActivePlan, slice: &str) -> Option<Handoff> {
    handoff::load(project, &active.ahead.shelf.get(slice)?.handoff)
}

fn signed_by(handoff: Option<Handoff>) -> Vec<SignedChange> {
    handoff.and_then(|handoff| handoff.share).map(|share| share.signed).unwrap_or_default()
}

/// The ids of the queued slices before the current one, and of those after it.
fn around_current(active: &ActivePlan) -> [Vec<String>; 2] {
    let (mut found, mut side) = ([Vec::new(), Vec::new()], 0);
    for (slice, progress) in active.schedule.slices() {
        match progress {
            Progress::Queued => found[side].push(slice.id.clone()),
            Progress::Open | Progress::InReview => side = 1,
            _ => {}
        }
    }
    found
}

/// What the current slice's review shows and signs. Each file starts where the queued slices before
/// it left off. `changes` are the slice's own since it opened.
pub fn share<'a>(
    project: &'a Project,
    state: &State,
    active: &ActivePlan,
    changes: &[Change],
) -> Result<(Share, Blobs<'a>)> {
    let [earlier, later] = around_current(active).map(|ids| {
        Vec::from_iter(ids.iter().flat_map(|id| signed_by(frozen(project, active, id))))
    });
    let ledger = unreviewed::after_queue(project, state, earlier)?;
    let mut share = work::share(project, active, &ledger, changes)?;
    let first_round = signed_by(handoff::load(project, &active.work.reopened_from));
    let (signed, left_to_others) = without_later_work(share.signed, &first_round, &later);
    share.signed = signed;
    share.from_base.extend(left_to_others);
    Ok((share, ledger.blobs))
}

/// A reopened slice signs a file as it first did, unless the file has changed since the queue left
/// it. Then the rejected version must not be signed, so the slice signs all up to the present one.
/// Also gives the files that are only a later slice's.
fn without_later_work(
    up_to_now: Vec<SignedChange>,
    first_round: &[SignedChange],
    later: &[SignedChange],
) -> (Vec<SignedChange>, BTreeSet<String>) {
    let left_at: BTreeMap<&String, &GitVersion> =
        later.iter().map(|change| (&change.path, &change.after)).collect();
    let (mut signed, mut others) = (Vec::new(), BTreeSet::new());
    for change in up_to_now {
        let is_untouched = left_at.get(&change.path) == Some(&&change.after);
        match first_round.iter().find(|first| first.path == change.path) {
            Some(first) if is_untouched && first.before == change.before => {
                signed.push(first.clone())
            }
            None if is_untouched => drop(others.insert(change.path)),
            _ => signed.push(change),
        }
    }
    (signed, others)
}

/// Takes out of the later queued slices each file that this reopened one has changed further.
pub fn withdraw_overtaken(
    project: &Project,
    active: &mut ActivePlan,
    handoff: &Handoff,
) -> Result<()> {
    let [_, later] = around_current(active);
    let all_later: Vec<_> =
        later.iter().flat_map(|id| signed_by(frozen(project, active, id))).collect();
    let first_round = signed_by(handoff::load(project, &active.work.reopened_from));
    let share = handoff.share.clone().unwrap_or_default();
    let is_overtaken = |path: &String| {
        let now = share.signed.iter().find(|change| change.path == *path);
        let first = first_round.iter().find(|change| change.path == *path);
        now.map(|it| &it.after) != first.map(|it| &it.after)
    };
    let overtaken: BTreeSet<_> =
        all_later.iter().map(|it| &it.path).filter(|path| is_overtaken(path)).collect();
    for id in later {
        let Some(mut record) = frozen(project, active, &id) else { continue };
        let Some(share) = &mut record.share else { continue };
        for change in share.signed.extract_if(.., |change| overtaken.contains(&change.path)) {
            let slice = &handoff.slice.id;
            record.evidence.notes.push(format!(
                "{} was changed again in slice `{slice}`, whose review shows all of it",
                change.path
            ));
            share.from_base.insert(change.path);
        }
        let saved = objects::save_record(project, &record)?;
        active.ahead.shelf.entry(id).and_modify(|work| work.handoff = Some(saved));
    }
    Ok(())
}

/// The `verify` commands of later slices that have passed, which a reopened slice must not break.
pub fn later_checks(active: &ActivePlan) -> BTreeSet<String> {
    let slices = active.schedule.slices().map(|(slice, _)| slice);
    let mut later = slices.skip_while(|slice| Some(*slice) != active.schedule.current());
    let own = later.next().and_then(|slice| slice.verify.clone());
    let has_passed =
        |id: &String| active.ahead.shelf.get(id).is_some_and(|work| work.handoff.is_some());
    let commands =
        later.filter(|slice| has_passed(&slice.id)).filter_map(|slice| slice.verify.clone());
    commands.filter(|command| Some(command) != own.as_ref()).collect()
}

/// A file for which this slice halts even while the agent may run ahead.
pub fn reason_to_halt(project: &Project, handoff: &Handoff) -> Option<String> {
    let tiers = drafts::tiers(&project.config);
    let needs_a_person = |path: &String| {
        classify(path) == Class::Sensitive
            || tiers.iter().any(|(paths, tier)| *tier == Tier::Complex && paths.matches(path))
    };
    let declared = handoff.slice.files.iter().map(ToString::to_string);
    declared.chain(handoff.paths()).find(needs_a_person)
}

/// Begins the work on the slice that has become current, or takes it off the shelf as it stood.
pub fn turn_to_current(
    project: &Project,
    active: &mut ActivePlan,
    owed: Vec<phaselock_lint::Finding>,
) -> Result<()> {
    let shelved = active.schedule.current().and_then(|slice| active.ahead.shelf.remove(&slice.id));
    active.work = match shelved {
        Some(work) => work,
        None => {
            SliceWork { baseline: snapshot::take_and_save(project)?, owed, ..SliceWork::default() }
        }
    };
    if handoff::load(project, &active.work.handoff).is_none()
        || handoff::is_outdated(project, active)?
    {
        active.work.handoff = None;
        return Ok(());
    }
    active.schedule.submit().map_err(Error::within(&active.name))
}

/// The work on the current slice and on the shelf, after a change to the plan.
pub fn after_amendment(earlier: ActivePlan, schedule: &Schedule) -> (SliceWork, Ahead) {
    let (mut work, mut ahead) = (earlier.work, earlier.ahead);
    if let Some(shelved) = schedule.current().and_then(|slice| ahead.shelf.remove(&slice.id)) {
        let set_aside = std::mem::replace(&mut work, shelved);
        ahead.shelf.extend(earlier.schedule.current().map(|slice| (slice.id.clone(), set_aside)));
    }
    let progress =
        |id: &String| schedule.slices().find(|(slice, _)| slice.id == *id).map(|(_, it)| it);
    ahead.shelf.retain(|id, _| progress(id).is_some());
    for (id, work) in &mut ahead.shelf {
        work.handoff.take_if(|_| progress(id) != Some(Progress::Queued));
    }
    work.handoff.take_if(|_| !schedule.in_review());
    (SliceWork { request: None, ..work }, ahead)
}

/// Queues the slice in review if the agent may run past it, and says whether it did.
pub fn run_past(project: &Project, active: &mut ActivePlan, handoff: &Handoff) -> Result<bool> {
    let may_go_on = active.ahead.halts_left > 0 && reason_to_halt(project, handoff).is_none();
    if !may_go_on || active.schedule.queue().is_err() {
        return Ok(false);
    }
    active.ahead.halts_left -= usize::from(active.ahead.halts_left != usize::MAX);
    active.ahead.shelf.insert(handoff.slice.id.clone(), std::mem::take(&mut active.work));
    turn_to_current(project, active, handoff.owed.clone()).map(|()| true)
}

/// Opens the first queued slice again, and shelves the work on the one that was current.
pub fn reopen_first(active: &mut ActivePlan) -> Result<()> {
    let interrupted = active.schedule.current().map(|slice| slice.id.clone());
    active.schedule.reopen_queued().map_err(Error::within(&active.name))?;
    let reopened = active.schedule.current().and_then(|slice| active.ahead.shelf.remove(&slice.id));
    let mut work = reopened.unwrap_or_default();
    work.reopened_from = work.handoff.take();
    let shelved = std::mem::replace(&mut active.work, work);
    active.ahead.shelf.extend(interrupted.map(|id| (id, shelved)));
    // The person is at hand, and will want to see the correction.
    active.ahead.halts_left = 0;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::without_later_work;
    use crate::ledger::blobs::change;

    #[test]
    fn a_reopened_slice_signs_no_rejected_version_and_none_of_a_later_slices_files() {
        let step =
            |path: &str, from: &str, to: &str| change(path, Some(from.into()), Some(to.into()));
        let first = [step("own", "0", "1"), step("shared", "0", "1"), step("fixed", "0", "1")];
        let later = [step("shared", "1", "2"), step("fixed", "1", "2"), step("theirs", "0", "2")];
        let now = [("own", "3"), ("shared", "2"), ("fixed", "3"), ("theirs", "2")];
        let now = now.map(|(path, version)| step(path, "0", version)).to_vec();
        let (signed, others) = without_later_work(now, &first, &later);
        assert_eq!(
            signed,
            [step("own", "0", "3"), step("shared", "0", "1"), step("fixed", "0", "3")]
        );
        assert_eq!(Vec::from_iter(others), ["theirs"]);
    }
}
