//! A stop with errors left is blocked once for each set of them. An agent that has halted for a
//! person may stop, unless a desk is open: then it waits there for the decision.

use phaselock_gate::Phase;
use phaselock_lint::Stage;

use super::{
    call::{self, Hook},
    context, session, waiting,
};
use crate::{
    access::{self, desks},
    error::Result,
    host::{LONGEST_CONTEXT, Moment, Verdict},
    ledger::work,
    lint,
    project::Project,
    state::{command::Occasion, journal},
    text::{json, short_digest},
};

/// How often a stop is blocked in one slice at most, however the findings change.
const MOST_BLOCKS: usize = 5;

pub fn answer(hook: &Hook, project: &Project) -> Result<Verdict> {
    let conversation = &hook.event.conversation;
    let is_waiting_hook = hook.waits_in_background && hook.environment.is_waiting_hook;
    let access = match is_waiting_hook {
        true => access::current(project)?,
        false => call::access(hook, project, Occasion::TurnEnded)?,
    };
    if hook.event.moment == Moment::Stop && (is_waiting_hook || !hook.waits_in_background) {
        match waiting::decision(hook, project, &access)? {
            Some(text) if is_waiting_hook => return Ok(Verdict::Wake(text)),
            Some(text) => return Ok(Verdict::BlockStop(text)),
            None if is_waiting_hook => return Ok(Verdict::None),
            None => {}
        }
    }
    // The waiting hook runs beside this one, and passes the remark on itself.
    let tells_remark = !(hook.waits_in_background && desks::any_is_open(project.home()));
    let may_block = hook.event.moment == Moment::Stop
        && matches!(access.facts.phase, Phase::Open(_))
        && access.facts.held_files.is_empty()
        && !access.writable.paused;
    let Some(active) = access.state.active().filter(|_| may_block) else {
        return Ok(Verdict::None);
    };
    let paths: Vec<_> =
        work::since_opened(project, active)?.own.into_iter().map(|change| change.path).collect();
    let errors: Vec<_> = lint::new_in_work(project, &access.state, &paths, Stage::Write)?
        .errors()
        .cloned()
        .collect();
    session::update(project, conversation, |session| {
        let mut parts =
            Vec::from_iter(tells_remark.then(|| session.take_remark(&access.state)).flatten());
        if session.stop_blocks.0 != active.work.baseline {
            session.stop_blocks = (active.work.baseline.clone(), Default::default());
        }
        // Line numbers are left out, so that errors which merely move count as the same ones.
        let set = short_digest(json(
            &errors
                .iter()
                .map(|error| (&error.path, &error.rule, &error.message))
                .collect::<std::collections::BTreeSet<_>>(),
        ));
        if !errors.is_empty()
            && session.stop_blocks.1.len() < MOST_BLOCKS
            && session.stop_blocks.1.insert(set)
        {
            let findings = context::findings_json(&errors, LONGEST_CONTEXT / 2);
            parts.push(format!(
                "Phaselock: the open slice has new errors. Fix them; if one is \
             wrong, tell the person why, and stop.\n{findings}"
            ));
            journal::log(project, "block-stop", &format!("errors left: {}", errors.len()));
        }
        Ok(if parts.is_empty() { Verdict::None } else { Verdict::BlockStop(parts.join("\n")) })
    })
}
