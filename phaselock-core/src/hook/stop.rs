//! A stop with errors left is blocked once for each set of them. Waiting for a person never is.

use phaselock_gate::Phase;
use phaselock_lint::Stage;

use super::{Hook, LONGEST_CONTEXT, Moment, Verdict, context::findings_json};
use crate::{
    error::Result,
    project::Project,
    text::{json, short_digest},
};

/// For one slice, however the findings change.
const MOST_BLOCKS: usize = 5;

impl Hook<'_> {
    pub(super) fn stop(&self, project: &Project) -> Result<Verdict> {
        let (standing, conversation) = (project.standing()?, &self.event.conversation);
        project.forget_commands(&standing.state, conversation)?;
        let may_block = self.event.moment == Moment::Stop
            && matches!(standing.facts.phase, Phase::Open(_))
            && standing.facts.held_files.is_empty()
            && !standing.opening.paused;
        let Some(active) = standing.state.active().filter(|_| may_block) else {
            return Ok(Verdict::None);
        };
        let paths: Vec<_> =
            project.work_so_far(active)?.0.into_iter().map(|change| change.path).collect();
        let errors: Vec<_> =
            project.lint_work(&standing, &paths, Stage::Write)?.errors().cloned().collect();
        project.with_session(conversation, |session| {
            let mut parts = Vec::from_iter(session.take_remark(&standing.state));
            if session.stop_blocks.0 != active.baseline {
                session.stop_blocks = (active.baseline.clone(), Default::default());
            }
            // Lines that merely move make no new set.
            let set = short_digest(json(&errors.iter().map(|error| (&error.path, &error.rule, &error.message)).collect::<std::collections::BTreeSet<_>>()));
            if !errors.is_empty() && session.stop_blocks.1.len() < MOST_BLOCKS && session.stop_blocks.1.insert(set) {
                let findings = findings_json(&errors, LONGEST_CONTEXT / 2);
                parts.push(format!("Phaselock: the open slice has new errors. Fix them; if one is wrong, tell the person why, and stop.\n{findings}"));
                project.log("block-stop", &format!("errors left: {}", errors.len()));
            }
            Ok(if parts.is_empty() { Verdict::None } else { Verdict::BlockStop(parts.join("\n")) })
        })
    }
}
