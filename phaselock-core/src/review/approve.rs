//! A person's yes.

use std::{collections::BTreeMap, path::PathBuf};

use phaselock_gate::SignedChange;
use phaselock_slice::Tier;

use super::{
    feedback::Feedback,
    handoff, looks,
    pending::{self, Pending, PlanView, Subject},
    queue, request, takeover,
    view::{self, Review},
};
use crate::{
    access::{decisions, desks, grants, person},
    error::{Error, Result, refuse},
    layout::{NO_PLAN, gate_path},
    ledger::{base, blobs, source_edits, strays},
    plan::{
        approval, candidate,
        signing::{self, PLAN_GATE},
    },
    project::Project,
    rules::propose,
    state::{
        ActivePlan, State, journal, parking, store,
        tally::{self, Mark},
    },
    sys::{
        clock::{now, timestamp},
        files,
    },
    text::{digest, list, name_of, slug},
    tree::{objects, snapshot},
};

const MOST_ENDED: usize = 32;

pub fn changed_meanwhile<T>() -> Result<T> {
    refuse(
        "it changed while you were reading, so nothing was approved; run `phaselock approve` again",
    )
}

fn approve_plan(
    project: &Project,
    view: &PlanView,
    seen: &str,
    feedback: &Feedback,
) -> Result<String> {
    let name = &view.name;
    let candidate = candidate::load(project, &store::current(project)?, name)?;
    if digest(&candidate.text) != seen {
        return changed_meanwhile();
    }
    // Signing may wait for a hardware key to be touched, so it comes before the state is locked.
    let sign_section = |section: &str| {
        let digest = candidate.section_digest(section);
        signing::sign(project, &signing::new_statement(project, name, &slug(section), &digest))
    };
    if let Some((section, ..)) = view.section.as_ref().filter(|(_, number, count)| number < count) {
        let gate = sign_section(section)?;
        decisions::grant_files(project, vec![(gate_path(name, &slug(section)), Some(gate))])?;
        let next = match project.environment.desk_opened {
            _ if feedback.ahead.is_some() => {
                " Run `phaselock approve` for the next one, and give `--ahead` with the last."
            }
            Some(_) => "",
            None => " Run `phaselock approve` for the next one.",
        };
        return Ok(format!("Approved the section \"{section}\" of `{name}`.{next}"));
    }
    let mut gates = BTreeMap::new();
    for section in view.tier.sections().iter().filter(|_| view.tier == Tier::Complex) {
        let is_valid = signing::valid_gate(project, name, &slug(section))
            .is_some_and(|gate| candidate.is_approved_by(&gate, section));
        let existing = files::read_source(&project.root.join(gate_path(name, &slug(section))))
            .filter(|_| is_valid);
        gates.insert(
            slug(section),
            existing.map_or_else(
                || sign_section(section),
                |text| Ok(phaselock_slice::Plan::normalise(&text)),
            )?,
        );
    }
    let mut statement = signing::new_statement(project, name, PLAN_GATE, seen);
    // A plan that is approved again still starts where it first did, or its work would drop out of
    // the ledger.
    let first_start =
        candidate.earlier.as_ref().and_then(|earlier| base::start_of(project, earlier));
    statement.commit = first_start
        .or_else(|| base::start_if_unfinished(project, name))
        .or_else(|| project.git().commit("HEAD").ok());
    gates.insert(PLAN_GATE.into(), signing::sign(project, &statement)?);
    decisions::grant(project, |state, writes| {
        let candidate = candidate::load(project, state, name)?;
        let other = state.active().map(|active| &active.name).filter(|other| *other != name);
        if digest(&candidate.text) != seen
            || other != view.parks.as_ref().or(view.takes_over.as_ref())
        {
            return changed_meanwhile();
        }
        let taken_over = takeover::of(project, state, &candidate.plan)?;
        let (earlier, schedule) = (candidate.earlier, candidate.schedule);
        let (work, ahead) =
            earlier.map(|earlier| queue::after_amendment(earlier, &schedule)).unwrap_or_default();
        let mut work = taken_over.unwrap_or(work);
        if snapshot::load(project, &work.baseline).is_err() {
            work.baseline = snapshot::take_and_save(project)?;
        }
        let active = ActivePlan {
            name: name.clone(),
            digest: objects::save(project, candidate.text.as_bytes())?,
            tier: view.tier,
            gates: gates.iter().map(|(gate, text)| (gate.clone(), digest(text))).collect(),
            signers: digest(signing::local_signers(project)?),
            branch: state.branch.clone(),
            other_branches: project.git().branches()?,
            is_parked: false,
            approved_at: now(),
            commit: statement.commit,
            work,
            ahead,
            schedule,
        };
        writes.extend(gates.into_iter().map(|(gate, text)| (gate_path(name, &gate), Some(text))));
        if let Some(explored) = state.active().filter(|_| view.takes_over.is_some()).cloned() {
            let waivers = std::mem::take(&mut state.decisions.waivers);
            parking::end(
                &mut state.decisions,
                &state.branch,
                &explored.name,
                Some(explored.digest),
            );
            state.decisions.aside.entry(name.clone()).or_default().waivers.extend(waivers);
        }
        // A remark about the plan that is being parked is kept for its return.
        state.decisions.remark.take_if(|_| view.parks.is_none());
        parking::activate(state, active);
        let decisions = &mut state.decisions;
        decisions.ended.remove(name);
        decisions.revoked = None;
        decisions.looks.remove(&looks::key(name, None));
        let parked = view
            .parks
            .iter()
            .map(|other| format!(" The plan `{other}` is parked until this one ends."));
        Ok(conclude(project, state, &format!("the plan `{name}`"), feedback)
            + &String::from_iter(parked))
    })
}

fn approve_slice(
    project: &Project,
    shown: &Review,
    seen: &str,
    feedback: &Feedback,
) -> Result<String> {
    let (plan, slice) = (&shown.plan, &shown.slice);
    let state = store::current(project)?;
    let record = |active: &ActivePlan| active.work_of(slice).handoff.clone();
    let Some((active, handoff)) =
        state.active().and_then(|active| Some((active, handoff::load(project, &record(active))?)))
    else {
        return changed_meanwhile();
    };
    // An earlier review under this name is still evidence, so it is never overwritten.
    let names = std::iter::once(signing::slice_gate(slice))
        .chain((2..).map(|n| format!("{}~{n}", signing::slice_gate(slice))));
    let gate = names
        .into_iter()
        .find(|gate| !project.root.join(gate_path(plan, gate)).exists())
        .unwrap_or_default();
    let mut statement =
        signing::new_statement(project, plan, &gate, &format!("{}:{seen}", active.digest));
    statement.changes = shown.signed.clone();
    statement.evidence = handoff::summary(&shown.evidence);
    let text = signing::sign(project, &statement)?;
    decisions::grant(project, |state, writes| {
        let still_shown = view::of_handoff(project, state, &handoff)?;
        let is_clear = state.decisions.hold.is_empty();
        let Some(now) = state.active_mut().filter(|now| is_clear && record(now) == record(active))
        else {
            return changed_meanwhile();
        };
        let is_queued = now.schedule.first_queued().is_some();
        if still_shown.digest(now) != seen
            || pending::first_in_line(now) != Some(slice)
            || approval::lapse(project, now).is_some()
            || (!is_queued && handoff::is_outdated(project, now)?)
        {
            return changed_meanwhile();
        }
        now.schedule.approve().map_err(Error::within(plan))?;
        now.gates.insert(gate.clone(), digest(&text));
        match is_queued {
            true => drop(now.ahead.shelf.remove(slice)),
            false => queue::turn_to_current(project, now, handoff.owed)?,
        }
        state.decisions.handoff = record(active);
        state.decisions.looks.remove(&looks::key(plan, Some(slice)));
        state.decisions.notices.retain(|notice| !shown.evidence.notes.contains(notice));
        settle_signed(state, &shown.signed);
        writes.push((gate_path(plan, &gate), Some(text)));
        Ok(conclude(project, state, &format!("slice `{slice}`"), feedback))
    })
}

/// Leaves the approval of `what` for the agent, and gives what to tell the person.
fn conclude(project: &Project, state: &mut State, what: &str, feedback: &Feedback) -> String {
    let leave = feedback.ahead.zip(state.active_mut()).map(|(halts, active)| {
        active.ahead.halts_left = halts;
        format!(" {}", grants::leave_to_run_ahead(halts))
    });
    let name = state.active().map(|active| active.name.clone());
    let (summary, next) =
        (format!("The person approved {what}."), go_on(project, state, Audience::Person));
    // Comments on earlier queued slices may not have reached the agent yet.
    let untold = state.decisions.remark.as_ref().map(|(_, remark)| format!("{remark}\n"));
    if !feedback.is_empty() || untold.is_some() {
        state.decisions.tell(untold.unwrap_or_default() + &summary + &feedback.for_agent());
    }
    let has_ended = state.active().map(|active| &active.name) != name.as_ref();
    let end = name
        .filter(|_| has_ended)
        .map(|name| format!(" The plan `{name}` is finished and closed."));
    state.decisions.record_answer(true, &(summary + &end.unwrap_or_default()));
    if state.active().is_none_or(|active| !active.schedule.in_review()) {
        tally::mark(project, Mark::Released);
    }
    format!("Approved {what}. {next}{}", leave.filter(|_| !has_ended).unwrap_or_default())
}

/// A change that a person has now reviewed needs no other answer.
fn settle_signed(state: &mut State, signed: &[SignedChange]) {
    for change in signed {
        state.decisions.unknown.remove(&change.path);
        state.decisions.discarded.remove(&change.path);
    }
}

/// The gate file of a review outside any plan: its path, and its text.
fn sign_outside_plans(
    project: &Project,
    seen: &str,
    changes: Vec<SignedChange>,
    base: Option<String>,
) -> Result<(String, Option<String>)> {
    // Two people may sign the same changes in the same second.
    let signer = digest(format!("{seen}{:?}", signing::own_key(project)));
    let gate = format!("{}-{}", timestamp(now()).replace(':', ""), &signer[..8]);
    let mut statement = signing::new_statement(project, NO_PLAN, &gate, seen);
    (statement.changes, statement.commit) = (changes, base);
    Ok((gate_path(NO_PLAN, &gate), Some(signing::sign(project, &statement)?)))
}

fn approve_diff(project: &Project, review: &Review, seen: &str) -> Result<String> {
    let gate = sign_outside_plans(project, seen, review.signed.clone(), review.base.clone())?;
    decisions::grant(project, |state, writes| {
        settle_signed(state, &review.signed);
        writes.push(gate);
        Ok("Signed the changes. Commit .phaselock/gates with them.".into())
    })
}

/// Moves a proposal among the rules, with a review that covers its new file.
fn approve_rule(project: &Project, proposal: &str, text: &str, seen: &str) -> Result<String> {
    let adopted = propose::destination(project, text)?;
    let words = ["hash-object", "-w", "--stdin", &format!("--path={adopted}")];
    let blob = name_of(&project.git().feed(&words, text.as_bytes())?);
    let change = blobs::change(&adopted, None, Some(format!("100644 {}", blob.trim())));
    let gate = sign_outside_plans(project, seen, vec![change], None)?;
    let writes = vec![(adopted.clone(), Some(text.to_owned())), gate, (proposal.to_owned(), None)];
    decisions::grant_files(project, writes)?;
    Ok(format!("The rule is in force, in {adopted}."))
}

/// Who is told what comes next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Person,
    Agent,
}

/// Closes the active plan if no slice is left, and says what comes next.
pub fn go_on(project: &Project, state: &mut State, audience: Audience) -> String {
    let Some(active) = state.active() else { return String::new() };
    let (name, digest) = (active.name.clone(), active.digest.clone());
    match (active.schedule.current(), audience) {
        (Some(_), Audience::Person) if let Some(first) = active.schedule.first_queued() => {
            return format!("Slice `{}` is next to be reviewed.", first.id);
        }
        (Some(slice), _) if active.schedule.in_review() => {
            return format!("Slice `{}` still waits for review.", slice.id);
        }
        (Some(slice), Audience::Agent) => {
            let files = list(&Vec::from_iter(slice.files.iter().map(ToString::to_string)));
            return format!("Go on with slice `{}`, which is open: {files}.", slice.id);
        }
        (Some(slice), _) if desks::any_is_open(project.home()) => {
            return format!("Slice `{}` is open.", slice.id);
        }
        (Some(slice), _) => {
            return format!("Slice `{}` is open; tell the agent to go on.", slice.id);
        }
        (None, _) => {}
    }
    if state.decisions.ended.len() > MOST_ENDED {
        state.decisions.ended.retain(|name, _| {
            project.plan_file(name).exists()
                && !project.root.join(gate_path(name, PLAN_GATE)).exists()
        });
    }
    parking::end(&mut state.decisions, &state.branch, &name, Some(digest));
    let resumed = state.active().map(|parked| parked.name.clone()).map(|parked| {
        format!(" The plan `{parked}` is active again. {}", go_on(project, state, audience))
    });
    format!("The plan `{name}` is finished and closed.{}", resumed.unwrap_or_default())
}

/// The files among these stray changes that the person chose, or else all of them.
pub fn strays_meant(project: &Project, pending: &Pending, feedback: &Feedback) -> Vec<PathBuf> {
    let shown = pending.files().iter().map(|file| file.path.clone()).collect::<Vec<_>>();
    let paths = if feedback.paths.is_empty() { &shown } else { &feedback.paths };
    paths.iter().map(|path| project.file(path)).collect()
}

/// Signs what the person was shown, unless it has changed since. Says what was recorded.
pub fn approve(project: &Project, pending: &Pending, feedback: &Feedback) -> Result<String> {
    person::require_terminal(project)?;
    let (seen, feedback) = (&pending.digest, &feedback.quoting(&pending.files()));
    let outcome = match &pending.subject {
        _ if let Some(obstacle) = pending.obstacle() => return refuse(obstacle),
        Subject::Plan(view) => approve_plan(project, view, seen, feedback)?,
        Subject::Slice(review) => approve_slice(project, review, seen, feedback)?,
        Subject::Diff(review) => approve_diff(project, review, seen)?,
        Subject::Rule { path, text } => approve_rule(project, path, text, seen)?,
        Subject::Request(shown) => {
            tally::mark(project, Mark::Released);
            request::answer(project, shown, true, &feedback.for_agent())?
        }
        Subject::Strays(_) => {
            let kept = strays::accept(project, &strays_meant(project, pending, feedback))?;
            return Ok(format!("Kept {}.", list(&kept)));
        }
    };
    if matches!(pending.subject, Subject::Diff(_) | Subject::Rule { .. }) && !feedback.is_empty() {
        let remark = format!("The person approved: {outcome}{}", feedback.for_agent());
        decisions::restrict(project, &[], |decisions| decisions.tell(remark.clone()))?;
    }
    if matches!(pending.subject, Subject::Slice(_) | Subject::Diff(_)) {
        source_edits::forget_reviewed(project);
    }
    journal::log(project, "approve", &outcome);
    Ok(outcome)
}
