//! Stores a person's decision, in a way that can be undone if the agent turns out to have made it.

use std::collections::BTreeMap;

use super::person::{self, Presence};
use crate::{
    error::Result,
    project::Project,
    state::{Decisions, State, command::Undo, store},
    sys::files::{self, Writes},
    tree::version::Version,
};

/// Makes a decision that opens something. If a command of the agent turns out to have been
/// running, its end undoes this.
pub fn grant<T>(
    project: &Project,
    decide: impl FnOnce(&mut State, &mut Writes) -> Result<T>,
) -> Result<T> {
    store::update(project, |state| {
        person::presence(project, state).require_person()?;
        let (before, mut writes) = (state.decisions.clone(), Writes::new());
        let has_lost_records = state.has_lost_records;
        let outcome = decide(state, &mut writes)?;
        let running = state.running.values_mut();
        for running in running.filter(|running| person::may_have_forged(project, running)) {
            let undo = running.undo.get_or_insert_with(|| {
                Box::new(Undo {
                    decisions: before.clone(),
                    has_lost_records,
                    files: BTreeMap::new(),
                })
            });
            for (path, _) in &writes {
                undo.files
                    .entry(path.clone())
                    .or_insert_with(|| files::read_source(&project.root.join(path)));
            }
        }
        for (path, content) in &writes {
            state.account_for(path, content.as_ref().map(Version::of).as_ref());
        }
        files::apply(&project.root, writes)?;
        Ok(outcome)
    })
}

/// Makes a decision that only writes files, and leaves the state as it is.
pub fn grant_files(project: &Project, files: Writes) -> Result<()> {
    grant(project, |_, writes| {
        *writes = files;
        Ok(())
    })
}

/// Makes a decision that takes access away, and removes the named files. It is never undone, since
/// the agent gains nothing by forging one.
pub fn restrict(
    project: &Project,
    removed: &[String],
    close: impl Fn(&mut Decisions),
) -> Result<()> {
    store::update(project, |state| {
        if person::presence(project, state) == Presence::Agent {
            Presence::Agent.require_person()?;
        }
        close(&mut state.decisions);
        let removals = || removed.iter().map(|path| (path.clone(), None));
        for running in state.running.values_mut() {
            running.accounted_for.extend(removed.iter().map(|path| (path.clone(), None)));
            if let Some(undo) = &mut running.undo {
                close(&mut undo.decisions);
                undo.files.extend(removals());
            }
        }
        files::apply(&project.root, removals())
    })
}
