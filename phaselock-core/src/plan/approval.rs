//! Whether an active plan's approval still holds.

use phaselock_slice::Plan;

use super::{
    drafts, meaning,
    signing::{self, PLAN_GATE},
};
use crate::{
    layout::{gate_path, plan_path},
    project::Project,
    state::ActivePlan,
    sys::files,
    text::digest,
};

/// Why the plan's approval no longer holds, or `None` if it does. An approval lapses when what
/// the plan says or a gate file changes, or when its signer is no longer allowed.
pub fn lapse(project: &Project, active: &ActivePlan) -> Option<String> {
    match drafts::text(project, &active.name) {
        Err(error) => return Some(error.to_string()),
        Ok(text) if !meaning::is_same(project, &active.digest, &text) => {
            return Some(format!("{} has changed since it was approved", plan_path(&active.name)));
        }
        Ok(_) => {}
    }
    active.gates.iter().find_map(|(gate, expected)| {
        let path = gate_path(&active.name, gate);
        match files::read_source(&project.root.join(&path)).map(|text| Plan::normalise(&text)) {
            None => Some(format!("{path} is missing")),
            Some(text) if digest(&text) != *expected => Some(format!("{path} was edited")),
            Some(text)
                if gate == PLAN_GATE
                    && signing::local_signers(project).map(digest).ok().as_ref()
                        != Some(&active.signers) =>
            {
                match signing::statement(project, &text, &active.name, gate) {
                    Ok(statement) => (statement.digest != active.digest)
                        .then(|| format!("{path} is about another text")),
                    Err(error) => Some(format!("{path} is not valid: {error}")),
                }
            }
            Some(_) => None,
        }
    })
}
