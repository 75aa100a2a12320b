//! `restore`: brings files back to how they were before a stray change, and destroys nothing.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{kept, strays};
use crate::{
    access::{
        self,
        person::{self, Presence},
    },
    error::{Error, Result, refuse},
    layout::STATE,
    project::{Project, classes::is_protected},
    state::{Decisions, State, Stray, journal, store},
    sys::files,
    text::list,
    tree::{
        objects,
        version::{self, Mode},
    },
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

pub fn restore(project: &Project, paths: &[PathBuf]) -> Result<Restored> {
    store::update(project, |state| {
        let (is_person, folder) = (is_person(project, state), kept::new_folder(project));
        access::drop_settled(project, &mut state.decisions);
        let mut outcome = Restored::default();
        // In sorted order, a link that replaced a folder goes before the files below it come back.
        for path in strays::chosen(project, &state.decisions, paths)? {
            let Some(stray) = state.decisions.stray(&path).cloned() else { continue };
            let permitted = if is_person { Ok(()) } else { agent_may(project, &path, &stray) };
            match permitted
                .and_then(|()| bring_back(project, &state.decisions, &path, &stray, &folder))
            {
                Ok(paths) => {
                    paths.iter().for_each(|path| settle(project, state, path));
                    outcome.restored.extend(paths);
                }
                Err(error) => outcome.refused.push(format!("{path}: {error}")),
            }
        }
        access::drop_settled(project, &mut state.decisions);
        outcome.kept_in = folder.exists().then(|| project.relative(&folder));
        let names = list(&outcome.restored);
        if let Some(folder) = outcome.kept_in.as_ref().filter(|_| !is_person) {
            state.decisions.notify(format!(
                "the agent restored {names}; if a change there was yours, it is kept in {folder}"
            ));
        }
        if !outcome.restored.is_empty() {
            journal::log(project, "restore", &names);
            if is_person {
                state.decisions.record_answer(true, &format!("The person undid {names}."));
            }
        }
        Ok(outcome)
    })
}

fn is_person(project: &Project, state: &State) -> bool {
    project.environment.has_terminal
        && match person::presence(project, state) {
            Presence::Unsettled(_) => {
                state.running.values().all(|running| running.is_abandoned || !running.restores)
            }
            presence => presence == Presence::Clear,
        }
}

fn agent_may(project: &Project, path: &str, stray: &Stray) -> Result<()> {
    let persons_turn =
        "so the change may be a person's; they can restore or accept it at a terminal";
    if path == STATE {
        Ok(())
    } else if !stray.agent_may_restore {
        refuse(format!("the command did not name it, {persons_turn}"))
    } else if !version::matches(project, path, stray.after.as_ref()) {
        refuse(format!("it has changed since the command, {persons_turn}"))
    } else {
        Ok(())
    }
}

fn settle(project: &Project, state: &mut State, path: &str) {
    let Decisions { hold, unknown, discarded, .. } = &mut state.decisions;
    // Work that was discarded before a later stray change can still be restored after it.
    hold.remove(path).or_else(|| unknown.remove(path)).or_else(|| discarded.remove(path));
    state.account_for(path, version::peek(project, path).as_ref());
}

/// Gives the files that are back: the one asked for, and the other name of one that was moved.
fn bring_back(
    project: &Project,
    decisions: &Decisions,
    path: &str,
    stray: &Stray,
    folder: &Path,
) -> Result<Vec<String>> {
    if path == STATE {
        return refuse("it cannot be brought back; a person must `phaselock accept` its loss");
    } else if let Some((from, to)) = large_move(project, decisions, path) {
        require_no_link(project, decisions, &to)?;
        let (source, target) = (project.file(&from), project.file(&to));
        fs::create_dir_all(target.parent().unwrap_or(&target))
            .and_then(|()| fs::rename(&source, &target))
            .map_err(Error::io(&target))?;
        return Ok(vec![to, from]);
    }
    require_no_link(project, decisions, path)?;
    version::content(project, stray.before.as_ref())?;
    let lacks_copy = |(_, other): &(&String, &Stray)| {
        other.before.is_some()
            && other.after.is_none()
            && !version::has_copy(project, other.before.as_ref())
    };
    if stray.before.is_none()
        && !version::has_copy(project, stray.after.as_ref())
        && let Some((lost, _)) = decisions.strays().find(lacks_copy)
    {
        return refuse(format!("it may be all that is left of {lost}, of which there is no copy"));
    }
    let file = project.file(path);
    set_aside(&file, &kept::place_in(folder, path), stray.before.is_none())?;
    version::write_back(project, &file, stray.before.as_ref())?;
    Ok(vec![path.to_owned()])
}

/// A file that is too large to copy, if the command only renamed it: its new name and its old one.
fn large_move(project: &Project, decisions: &Decisions, path: &str) -> Option<(String, String)> {
    let large = decisions.strays().filter_map(|(old, stray)| {
        Some((old, stray.before.as_ref().filter(|it| it.mode == Mode::Unsaved)?))
    });
    let mut gone = large.filter(|(old, _)| project.file(old).symlink_metadata().is_err());
    gone.find_map(|(old, before)| {
        let stamp = String::from_utf8(objects::load(project, &before.digest).ok()?).ok()?;
        let mut new =
            decisions.strays().filter(|(_, stray)| stray.before.is_none()).map(|(new, _)| new);
        let new = new.find(|new| files::is_same_file(&stamp, &project.file(new)))?;
        (path == old || path == new).then(|| (new.clone(), old.clone()))
    })
}

/// Writing below a linked folder would change a file somewhere else. A person may keep a host's
/// settings behind a link, so there only a link that a command made counts.
fn require_no_link(project: &Project, decisions: &Decisions, path: &str) -> Result<()> {
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    let is_obstacle = |folder: &&str| {
        project.file(folder).is_symlink()
            && (!is_protected(path) || decisions.stray(folder).is_some())
    };
    match folders.find(is_obstacle) {
        Some(link) => refuse(format!("{link} is now a link; restore that first")),
        None => Ok(()),
    }
}

/// Keeps what is at `file`. A file that will be rewritten is copied, so that it is never missing.
fn set_aside(file: &Path, copy: &Path, will_be_removed: bool) -> Result<()> {
    let Ok(found) = file.symlink_metadata() else { return Ok(()) };
    fs::create_dir_all(copy.parent().unwrap_or(copy)).map_err(Error::io(copy))?;
    // Moving fails from one file system to another, and a plain file can then still be copied.
    if (will_be_removed || !found.is_file()) && fs::rename(file, copy).is_ok() {
        return Ok(());
    } else if !found.is_file() {
        return refuse("it could not be moved aside");
    }
    fs::copy(file, copy).map(drop).map_err(Error::io(copy))
}
