//! A stop with errors left is blocked once for each set of them. Waiting for a person never is.

use phaselock_gate::Phase;
use phaselock_lint::Stage;

use super::{
    call::{self, Hook},
    context, session,
};
use crate::{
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
    let access = call::access(hook, project, Occasion::TurnEnded)?;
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
        let mut parts = Vec::from_iter(session.take_remark(&access.state));
        if session.stop_blocks.0 != active.baseline {
            session.stop_blocks = (active.baseline.clone(), Default::default());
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
