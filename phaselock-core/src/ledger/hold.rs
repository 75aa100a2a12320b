//! The two ways out of a hold.

use std::path::PathBuf;

use serde::Serialize;

use crate::{
    access::{
        self, decisions,
        person::{self, Presence},
    },
    error::{Error, Result, refuse},
    layout::{STATE, is_under},
    project::{Project, classes::is_protected, discovery},
    state::{Decisions, journal, store},
    sys::clock::{now, timestamp},
    text::{list, slashed},
    tree::version,
};

/// What `restore` did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// Files that are back as they were before the command.
    pub restored: Vec<String>,
    /// The folder that keeps what they replaced.
    pub kept_in: Option<String>,
    /// Files that were not restored, each with the reason.
    pub refused: Vec<String>,
}

/// The held files among these files and folders; all, if none is given.
fn held_among(project: &Project, decisions: &Decisions, paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut chosen = Vec::new();
    for path in paths {
        let wanted = discovery::path_within(project, path).unwrap_or_else(|_| slashed(path));
        let count = chosen.len();
        chosen.extend(decisions.hold.keys().filter(|held| is_under(held, &wanted)).cloned());
        if chosen.len() == count {
            return refuse(format!(
                "{} is not held; `phaselock status` lists what is",
                path.display()
            ));
        }
    }
    Ok(if paths.is_empty() { decisions.hold.keys().cloned().collect() } else { chosen })
}

/// Brings held files back to how they were just before the command, and keeps what that
/// replaces. Without a person at a terminal, only files that the command named.
pub fn restore(project: &Project, paths: &[PathBuf]) -> Result<Restored> {
    store::update(project, |state| {
        let is_person = project.environment.has_terminal
            && match person::presence(state) {
                Presence::Unsettled(_) => {
                    state.running.values().all(|running| running.is_abandoned || !running.restores)
                }
                presence => presence == Presence::Clear,
            };
        let decisions = &mut state.decisions;
        access::drop_settled(project, decisions);
        let kept = project.local("replaced").join(format!(
            "{}-{}",
            timestamp(now()).replace(':', ""),
            now() % 1000
        ));
        let mut outcome = Restored::default();
        for path in held_among(project, decisions, paths)? {
            let Some(held) = decisions.hold.get(&path) else { continue };
            let file = project.root.join(&path);
            let restore = || {
                if path == STATE {
                    return refuse(
                        "it cannot be brought back; a person must `phaselock accept` its loss",
                    );
                } else if !is_person && !held.is_agents {
                    return refuse(
                        "the command did not name it, so the change may be a person's; they can \
                         restore or accept it at a terminal",
                    );
                }
                version::content(project, held.before.as_ref())?;
                let copy = kept.join(path.trim_start_matches('/'));
                if file.symlink_metadata().is_ok() {
                    std::fs::create_dir_all(copy.parent().unwrap_or(&kept))
                        .map_err(Error::io(&copy))?;
                    let saved = if file.is_file() && !file.is_symlink() {
                        std::fs::copy(&file, &copy).map(drop)
                    } else {
                        std::fs::rename(&file, &copy)
                    };
                    saved.map_err(Error::io(&copy))?;
                }
                version::write_back(project, &file, held.before.as_ref())
            };
            match restore() {
                Ok(()) => outcome.restored.push(path),
                Err(error) => outcome.refused.push(format!("{path}: {error}")),
            }
        }
        access::drop_settled(project, decisions);
        outcome.kept_in = kept.exists().then(|| project.relative(&kept));
        if !outcome.restored.is_empty() {
            journal::log(project, "restore", &list(&outcome.restored));
        }
        Ok(outcome)
    })
}

/// Keeps held changes. They join the review of the current slice, if there is one.
pub fn accept(project: &Project, paths: &[PathBuf]) -> Result<Vec<String>> {
    person::require_terminal(project)?;
    let accepted = decisions::grant(project, |state, _| {
        let accepted = held_among(project, &state.decisions, paths)?;
        if accepted.is_empty() {
            return refuse("nothing is held");
        }
        state.decisions.hold.retain(|path, _| !accepted.contains(path));
        access::drop_settled(project, &mut state.decisions);
        if let Some(active) = state.active_mut() {
            active.accepted.extend(accepted.iter().filter(|path| !is_protected(path)).cloned());
            active.joined.extend(active.accepted.clone());
        }
        Ok(accepted)
    })?;
    journal::log(project, "accept", &list(&accepted));
    Ok(accepted)
}
