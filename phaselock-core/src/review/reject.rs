//! A person's no.

use phaselock_gate::Phase;

use super::{
    feedback::Feedback,
    looks,
    pending::{self, Pending, Subject},
    queue, request,
};
use crate::{
    access::{self, decisions, person},
    error::{Error, Result, refuse},
    ledger::restore,
    plan::drafts,
    project::Project,
    rules::propose,
    state::{
        Decisions,
        answer::Look,
        journal, store,
        tally::{self, Mark},
    },
    sys::files,
    text::{list, short_digest, slashed},
};

/// What is sent back.
enum Target {
    Plan(String),
    Slice { plan: String, slice: String },
    Rule { path: String, text: String },
    Changes,
}

fn reopen(project: &Project, record: impl FnOnce(&mut Decisions)) -> Result<()> {
    decisions::grant(project, |state, _| {
        let Some(active) = state.active_mut() else { return refuse("no plan is active") };
        if active.schedule.first_queued().is_some() {
            queue::reopen_first(active)?;
        } else {
            active.schedule.reject().map_err(|error| Error::Refused(error.to_string()))?;
            // The later slices were fitted to a reopened slice's newest record.
            let record = active.work.handoff.take();
            active.work.reopened_from = active.work.reopened_from.take().and(record);
        }
        record(&mut state.decisions);
        Ok(())
    })
}

pub fn reopen_outdated(project: &Project) -> Result<()> {
    let remark =
        "Files changed after `slice done`, so its evidence is void. The slice is open again.";
    reopen(project, |decisions| {
        decisions.tell(remark.into());
        decisions.record_answer(false, remark);
    })
}

/// `look` is what the person had read, if anything.
fn send_back(
    project: &Project,
    target: Target,
    feedback: &Feedback,
    look: Option<Look>,
) -> Result<String> {
    let record = |decisions: &mut Decisions, what: &str, key: Option<String>| {
        let summary = format!("The person rejected {what}.");
        decisions.tell(summary.clone() + &feedback.for_agent());
        // No agent halts for a rule or for leftovers, so none is woken for them.
        if let Some(key) = key {
            decisions.record_answer(false, &summary);
            decisions.looks.extend(look.clone().map(|look| (key, look)));
        }
    };
    let outcome = match target {
        Target::Slice { plan, slice } => {
            let what = format!("slice `{slice}`, which is open again");
            let key = looks::key(&plan, Some(&slice));
            reopen(project, |decisions| record(decisions, &what, Some(key)))?;
            format!("Rejected slice `{slice}`; it is open again.")
        }
        Target::Plan(name) => {
            let digest = drafts::save_copy(project, &name).unwrap_or_default();
            let what = format!("the plan `{name}`, which waits again once it is changed");
            decisions::restrict(project, &[], |decisions| {
                decisions.ended.insert(name.clone(), digest.clone());
                record(decisions, &what, Some(looks::key(&name, None)));
            })?;
            format!("Rejected the plan `{name}`.")
        }
        Target::Rule { path, text } => {
            let name = path.rsplit('/').next().unwrap_or_default();
            files::write(&project.local("replaced").join(name), text)?;
            decisions::restrict(project, std::slice::from_ref(&path), |decisions| {
                record(decisions, &format!("the proposed rule {path}"), None);
            })?;
            format!("Rejected the rule {path}.")
        }
        Target::Changes => {
            let what = "the unreviewed changes, which stay as they are";
            decisions::restrict(project, &[], |decisions| record(decisions, what, None))?;
            "Nothing was signed. The agent gets your comments with your next prompt.".into()
        }
    };
    tally::mark(project, Mark::Released);
    let comments = feedback.comments.iter().map(|it| format!(" {}: {}", it.place(), it.text));
    let words = feedback.reason.clone() + &String::from_iter(comments);
    journal::log(project, "reject", &format!("{outcome} {}", words.trim()));
    Ok(outcome)
}

/// Sends back what the person has read. The caller makes sure that it still stands as it did.
pub fn shown(project: &Project, pending: &Pending, feedback: &Feedback) -> Result<String> {
    let target = match &pending.subject {
        Subject::Strays(_) => return undo(project, pending, feedback),
        Subject::Request(shown) => {
            let outcome = request::answer(project, shown, false, &feedback.for_agent())?;
            tally::mark(project, Mark::Released);
            journal::log(project, "reject", &outcome);
            return Ok(outcome);
        }
        Subject::Slice(review) if let Some(first) = first_before(project, &review.slice)? => {
            return refuse(format!("slices are decided in order, and `{first}` comes first"));
        }
        Subject::Plan(view) => Target::Plan(view.name.clone()),
        Subject::Slice(review) => {
            Target::Slice { plan: review.plan.clone(), slice: review.slice.clone() }
        }
        Subject::Rule { path, text } => Target::Rule { path: path.clone(), text: text.clone() },
        Subject::Diff(_) => Target::Changes,
    };
    let mut feedback = feedback.quoting(&pending.files());
    if let Some(obstacle) = pending.obstacle().filter(|_| feedback.is_empty()) {
        feedback.reason = obstacle.to_owned();
    }
    feedback.require_words()?;
    // A plan that is approved section by section has not been read whole.
    let is_in_part = matches!(&pending.subject, Subject::Plan(view) if view.section.is_some());
    let look = looks::save(project, &pending.files(), &feedback.reason, &feedback.comments);
    send_back(project, target, &feedback, look.ok().filter(|_| !is_in_part))
}

fn first_before(project: &Project, slice: &str) -> Result<Option<String>> {
    let state = store::current(project)?;
    Ok(state.active().and_then(|active| pending::comes_before(active, slice).cloned()))
}

fn undo(project: &Project, pending: &Pending, feedback: &Feedback) -> Result<String> {
    person::require_terminal(project)?;
    let outcome =
        restore::restore(project, &super::approve::strays_meant(project, pending, feedback))?;
    let mut said = format!("Undid {}.", list(&outcome.restored));
    said.extend(outcome.kept_in.map(|folder| format!(" What that replaced is kept in {folder}.")));
    match outcome.refused.is_empty() {
        true => Ok(said),
        false => refuse(format!("not everything could be undone: {}", outcome.refused.join("; "))),
    }
}

fn note_file(project: &Project) -> std::path::PathBuf {
    project.home().drafts().join(format!("read-{}", short_digest(slashed(&project.root))))
}

/// Notes that the person has read this, for a `reject` that follows in another process.
pub fn note_read(project: &Project, pending: &Pending) -> Result<()> {
    person::require_terminal(project)?;
    files::write(&note_file(project), pending.digest())
}

/// Sends back whatever waits. The reason reaches the agent at its next event.
pub fn waiting(project: &Project, feedback: &Feedback) -> Result<String> {
    feedback.require_words()?;
    let mut access = access::current(project)?;
    access::notice_waiting_plan(project, &mut access, usize::MAX);
    let state = &access.state;
    let (target, pending) = match (&access.facts.phase, state.active()) {
        (_, Some(_)) if let Some(name) = pending::interruption(project, state) => {
            (Target::Plan(name.clone()), pending::of_plan(project, state, &name).ok())
        }
        (Phase::Open(_), Some(active)) if let Some(request) = &active.work.request => {
            return shown(project, &pending::of_request(request), feedback);
        }
        (Phase::Open(_) | Phase::InReview(_), Some(active))
            if let Some(slice) = pending::first_in_line(active) =>
        {
            (
                Target::Slice { plan: active.name.clone(), slice: slice.clone() },
                pending::of_slice(project, state, active, slice).ok(),
            )
        }
        (Phase::Waiting(name), _) => {
            (Target::Plan(name.clone()), pending::of_plan(project, state, name).ok())
        }
        _ => match propose::waiting(project).next() {
            Some((path, text)) => (Target::Rule { path, text }, None),
            None => return refuse("nothing waits for a decision"),
        },
    };
    match pending {
        Some(pending) if files::read_source(&note_file(project)) == Some(pending.digest()) => {
            shown(project, &pending, feedback)
        }
        Some(pending) => send_back(project, target, &feedback.quoting(&pending.files()), None),
        None => send_back(project, target, feedback, None),
    }
}
