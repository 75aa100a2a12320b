//! What a person can open or close without approving a plan. Each step is logged.

use std::{path::Path, time::Duration};

use phaselock_gate::path::native;
use phaselock_slice::Pattern;

use super::{decisions, person};
use crate::{
    access,
    error::{Result, invalid, refuse},
    plan::{drafts, managed, signing},
    project::{Project, classes::is_protected, discovery},
    state::{ActivePlan, Decisions, Grant, Waiver, journal, parking, store},
    sys::clock::{now, timestamp},
    text::slashed,
    tree::snapshot,
};

const LONGEST_GRANT: Duration = Duration::from_secs(30 * 24 * 3600);

/// Records a grant or a pause through `open`, and gives the time at which it ends.
fn open_for(
    project: &Project,
    length: Duration,
    open: impl FnOnce(&mut Decisions, u64),
) -> Result<String> {
    if length.is_zero() || length > LONGEST_GRANT {
        return invalid("give a time above zero and of at most 30 days, such as 30m");
    }
    person::require_terminal(project)?;
    decisions::grant(project, |state, _| {
        let (decisions, time) = (&mut state.decisions, now());
        decisions.grants.retain(|grant| grant.until > time);
        if decisions.grants.is_empty() && decisions.paused_until <= time {
            decisions.baseline = Some(snapshot::take_and_save(project)?);
        }
        let until = time + length.as_millis() as u64;
        open(decisions, until);
        Ok(timestamp(until))
    })
}

/// Lets the agent write the files that match `globs` for a while, without a plan. Relative globs
/// are taken from `folder`. Gives the time at which the grant ends.
pub fn allow(
    project: &Project,
    folder: &Path,
    globs: &[String],
    length: Duration,
) -> Result<String> {
    let (root, here) =
        (format!("{}/", slashed(&project.root)), discovery::path_within(project, folder)?);
    let from_root = |glob: String| match glob.strip_prefix(&root) {
        None if !here.is_empty() && !glob.starts_with('/') => {
            Pattern::new(&format!("{here}/{glob}"))
        }
        inside => Pattern::new(inside.unwrap_or(&glob)),
    };
    let files: Vec<_> =
        globs.iter().map(|glob| from_root(slashed(&native(glob.as_ref())))).collect();
    let as_folder = |file: Pattern| {
        if project.root.join(file.as_str()).is_dir() {
            Pattern::new(&format!("{file}/"))
        } else {
            file
        }
    };
    for file in &files {
        if let Some(fault) = file.fault().or_else(|| {
            is_protected(file.as_str()).then(|| "is protected, and nothing opens it".into())
        }) {
            return invalid(format!("`{file}` {fault}"));
        }
    }
    let files: Vec<_> = files.into_iter().map(as_folder).collect();
    if let Some((file, fault)) =
        files.iter().find_map(|it| Some((it, managed::fault(project, it)?)))
    {
        return invalid(format!("`{file}` {fault}"));
    }
    let until = open_for(project, length, |decisions, until| {
        decisions.grants.push(Grant { files, until })
    })?;
    journal::log(project, "allow", &format!("{} until {until}", globs.join(", ")));
    Ok(until)
}

/// Opens all but the protected paths, and gives the time at which that ends.
pub fn pause(project: &Project, length: Duration) -> Result<String> {
    let until = open_for(project, length, |decisions, until| decisions.paused_until = until)?;
    journal::log(project, "pause", &format!("until {until}"));
    Ok(until)
}

/// Ends a pause.
pub fn resume(project: &Project) -> Result<()> {
    decisions::restrict(project, &[], |decisions| decisions.paused_until = 0)?;
    journal::log(project, "resume", "the gate is in force");
    Ok(())
}

/// Sets aside a rule's check, a linter's code or a linter, until the plan ends.
pub fn waive(project: &Project, id: &str, reason: &str) -> Result<()> {
    if reason.trim().is_empty() {
        return invalid("give a reason; it shows at review");
    }
    person::require_terminal(project)?;
    decisions::grant(project, |state, _| {
        state.decisions.waivers.retain(|waiver| waiver.id != id);
        state.decisions.waivers.push(Waiver { id: id.to_owned(), reason: reason.to_owned() });
        Ok(())
    })?;
    journal::log(project, "waive", &format!("{id}: {reason}"));
    Ok(())
}

/// Withdraws the active plan's approval and every grant, pause and waiver. Signed reviews
/// stay. Gives the plan's name, if one was active.
pub fn revoke(project: &Project) -> Result<Option<String>> {
    let access = access::current(project)?;
    let name = access.state.active().map(|active| active.name.clone());
    let name = name.or_else(|| drafts::partly_approved(project, &access.state.decisions));
    if name.is_none()
        && access.writable.granted.is_empty()
        && !access.writable.paused
        && access.state.decisions.waivers.is_empty()
    {
        return refuse("nothing is approved or granted on this branch");
    }
    let digest = name.as_ref().and_then(|name| drafts::save_copy(project, name));
    let gates: Vec<_> = name.iter().flat_map(|name| signing::opening_gates(name)).collect();
    decisions::restrict(project, &gates, |decisions| {
        (decisions.grants, decisions.paused_until, decisions.waivers) = Default::default();
        if let Some(name) = &name {
            decisions.revoked = decisions.plans.iter().find(|plan| plan.name == *name).cloned();
            parking::end(decisions, &access.state.branch, name, digest.clone());
        }
        let remark =
            "The person revoked their approval. Nothing is writable until they approve again.";
        decisions.tell(remark.into());
        decisions.record_answer(false, remark);
    })?;
    journal::log(project, "revoke", name.as_deref().unwrap_or("grants"));
    Ok(name)
}

/// Lets the agent go on past this many of the active plan's halts, and says what that means.
pub fn run_ahead(project: &Project, halts: usize) -> Result<String> {
    person::require_terminal(project)?;
    let said = decisions::grant(project, |state, _| {
        let Some(active) = state.active_mut() else { return refuse("no plan is active") };
        active.ahead.halts_left = halts;
        Ok(leave_to_run_ahead(halts))
    })?;
    journal::log(project, "ahead", &said);
    Ok(said)
}

pub fn leave_to_run_ahead(halts: usize) -> String {
    let count = match halts {
        0 => return "The agent halts at each slice.".into(),
        1 => "one halt".into(),
        usize::MAX => "every halt".into(),
        _ => format!("{halts} halts"),
    };
    format!("The agent may go on past {count}; those slices are queued for your review.")
}

/// Abandons the named plan, or else the active one or the one that waits, and gives its name. Its
/// files stay.
pub fn close_plan(project: &Project, given: Option<&str>) -> Result<String> {
    let state = store::current(project)?;
    let given = given.map(|given| drafts::chosen(project, Some(given))).transpose()?;
    let is_approved = |name: &&String| state.decisions.plans.iter().any(|plan| plan.name == **name);
    if let Some(name) = given.as_ref().filter(|name| !is_approved(name)) {
        drafts::text(project, name)?;
    }
    let name = given.or_else(|| state.active().map(|active| active.name.clone()));
    let name = name.or_else(|| drafts::waiting(project, &state.decisions, usize::MAX).next());
    let is_orphan = |plan: &&ActivePlan| {
        plan.branch.as_ref().is_none_or(|branch| project.git().commit(branch).is_err())
    };
    let Some(name) =
        name.or_else(|| Some(state.decisions.plans.iter().find(is_orphan)?.name.clone()))
    else {
        return refuse("no plan is active or waiting on this branch");
    };
    let digest = drafts::save_copy(project, &name);
    decisions::restrict(project, &[], |decisions| {
        parking::end(decisions, &state.branch, &name, digest.clone());
        let remark = format!("The person closed the plan `{name}`. Do not go on with it.");
        if state.active().is_none_or(|active| active.name == name) {
            decisions.record_answer(false, &remark);
            decisions.tell(remark);
        }
    })?;
    journal::log(project, "close", &name);
    Ok(name)
}
