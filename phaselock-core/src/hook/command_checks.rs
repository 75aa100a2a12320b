//! The rules' checks on the programs that a command calls.

use phaselock_gate::{Denial, shell::Call};
use phaselock_lint::Check;

use super::{call::Hook, writes::Passage};
use crate::{
    access::Access,
    error::Result,
    lint::checks::{self, Thoroughness},
    plan::drafts,
    project::Project,
    rules::{
        book, prompts,
        sent::{self, SendReason, SentRule},
    },
};

/// Denies the command if a `deny` check objects to one of its calls.
pub fn check(hook: &Hook, project: &Project, access: &Access, calls: &[Call]) -> Passage {
    let found = objections(project, access, calls, true)?;
    let Some((check, objection)) = found.first() else { return Ok(()) };
    let id = check.rule();
    prompts::note_needed_rules(project, &hook.event.conversation, [id.to_owned()].into());
    let rule = book::load(project, false).rules.into_iter().find(|rule| rule.id == id);
    let quoted = rule.iter().map(|rule| SentRule::new(rule, SendReason::Finding, objection));
    sent::note(project, &hook.event.conversation, quoted.collect());
    let step = match check.yields_to_a_plan() {
        true => "if the work needs it, write the command in the plan for the person to approve.",
        false => "do as the rule says.",
    };
    let next = format!("{step} {}", rule.map(|rule| rule.statement).unwrap_or_default());
    Err(Denial::new(id, format!("this command breaks a rule. [{id}] {objection}."), next).into())
}

/// What the `warn` checks have to say about a command that has run.
pub fn warnings(project: &Project, access: &Access, calls: &[Call]) -> Result<Vec<String>> {
    let warning = |(check, objection): (Check, String)| {
        format!("Phaselock: that command goes against a rule. [{}] {objection}.", check.rule())
    };
    Ok(objections(project, access, calls, false)?.into_iter().map(warning).collect())
}

fn objections(
    project: &Project,
    access: &Access,
    calls: &[Call],
    denying: bool,
) -> Result<Vec<(Check, String)>> {
    if calls.is_empty() || access.writable.paused || project.fault.is_some() {
        return Ok(Vec::new());
    }
    let programs: Vec<_> = calls.iter().filter_map(|call| call.words.first().cloned()).collect();
    let mut checks = checks::open(project, Thoroughness::Quick).on_commands(&programs.join(" "));
    let waivers = &access.state.decisions.waivers;
    checks
        .retain(|it| it.denies() == denying && waivers.iter().all(|waiver| waiver.id != it.rule()));
    let approved = access.approved_plan();
    let plan = match approved.filter(|_| checks.iter().any(Check::yields_to_a_plan)) {
        Some(active) => drafts::text(project, &active.name)?,
        None => String::new(),
    };
    let objection = |check: Check| {
        let to = |call: &Call| check.objection(&call.words, call.input.as_deref(), &plan);
        calls.iter().find_map(to).map(|objection| (check, objection))
    };
    Ok(checks.into_iter().filter_map(objection).collect())
}
