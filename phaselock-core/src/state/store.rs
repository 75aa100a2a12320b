//! The state's one sealed file, which is read freely and replaced under a lock.
//!
//! A file that fails its seal is never overwritten: it may be another user's, or the only record
//! of a hold. The work tree then counts as locked, and a fresh state goes in a file beside it.

use std::path::{Path, PathBuf};

use super::{Decisions, State, journal, parking};
use crate::{
    error::{Error, Result, invalid},
    layout::{STATE, home::Home},
    project::{Project, local},
    sys::{files, platform},
    text::{json, slashed},
};

const VERSION: u32 = 1;

enum Stored {
    Missing,
    /// What it says cannot be trusted, but `may_hold` is false only if it is whole and holds
    /// nothing.
    FailsSeal {
        may_hold: bool,
    },
    Sealed(Box<State>),
}

/// The key by which a state shows that this user's Phaselock wrote it; none before the first write.
fn seal_key(home: Home) -> Result<Option<[u8; 32]>> {
    Ok(files::read(&home.keys().join("seal"))?.map(|secret| *blake3::hash(&secret).as_bytes()))
}

fn seal(key: &[u8; 32], text: &str) -> String {
    blake3::keyed_hash(key, text.as_bytes()).to_hex().to_string()
}

/// The name depends on the key, so two users of one work tree do not overwrite each other.
fn file_beside(project: &Project, key: &[u8; 32]) -> PathBuf {
    project.root.join(format!("{STATE}.{}", &seal(key, "name")[..12]))
}

fn open(file: &Path, key: Option<&[u8; 32]>) -> Result<Stored> {
    let Some(bytes) = files::read(file)? else { return Ok(Stored::Missing) };
    let text = String::from_utf8_lossy(&bytes);
    let (header, body) = text.split_once('\n').unwrap_or_default();
    let fields = header.strip_prefix("phaselock-state ").and_then(|rest| rest.split_once(' '));
    let (version, found_seal) = fields.unwrap_or_default();
    if let Some(found) = version.parse::<u32>().ok().filter(|found| *found > VERSION) {
        return invalid(format!(
            "{STATE} has format version {found}; upgrade Phaselock to read it"
        ));
    } else if key.is_none_or(|key| seal(key, body) != found_seal) {
        let holds =
            |state: State| state.has_lost_records || state.decisions.strays().next().is_some();
        return Ok(Stored::FailsSeal { may_hold: serde_json::from_str(body).map_or(true, holds) });
    }
    serde_json::from_str(body).map(Stored::Sealed).map_err(Error::within(STATE))
}

/// The state as it was stored.
pub fn read(project: &Project) -> Result<State> {
    let key = seal_key(project.home())?;
    let mut stored = open(&project.root.join(STATE), key.as_ref())?;
    let is_beside_damaged = matches!(stored, Stored::FailsSeal { .. });
    let may_hold = matches!(stored, Stored::FailsSeal { may_hold: true });
    // Removing the damaged file is the obvious repair, and must not lose the state beside it.
    if let Some(key) = key.filter(|_| !matches!(stored, Stored::Sealed(_))) {
        stored = open(&file_beside(project, &key), Some(&key))?;
    }
    Ok(match stored {
        Stored::Sealed(state) if project.fault.is_some() || state.project == project.config.id => {
            State { is_beside_damaged, ..*state }
        }
        _ => State {
            project: project.config.id.clone(),
            // A work tree that was copied from another user, with nothing held, has lost nothing.
            has_lost_records: may_hold || project.home().remembers(&project.root),
            is_new: true,
            is_beside_damaged,
            ..State::default()
        },
    })
}

/// The state as it stands on the checked-out branch. Nothing is written.
pub fn current(project: &Project) -> Result<State> {
    let mut state = read(project)?;
    parking::follow_branch(project.git(), &mut state)?;
    Ok(state)
}

/// As [`current`], and stores the state if it is new, or if the folder or the branch has changed.
pub fn refresh(project: &Project) -> Result<State> {
    let state = read(project)?;
    let Decisions { plans, waivers, aside, .. } = &state.decisions;
    let has_switched = !(plans.is_empty() && waivers.is_empty() && aside.is_empty())
        && project.git().branch().is_some_and(|now| Some(now) != state.branch);
    if project.fault.is_some() || (state.root == slashed(&project.root) && !has_switched) {
        return Ok(state);
    }
    update(project, |_| Ok(()))?;
    Ok(State { is_new: state.is_new, ..read(project)? })
}

/// Locks, reads, changes and replaces the state. Nothing is stored if `change` fails.
pub fn update<T>(project: &Project, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    local::prepare(project)?;
    let _lock = files::lock(&project.local("lock"))?;
    let mut state = current(project)?;
    let outcome = change(&mut state)?;
    let is_newly_here = project.fault.is_none() && state.root != slashed(&project.root);
    if is_newly_here {
        if state.is_new && state.has_lost_records {
            let reason = format!("{STATE} was missing or edited, so the work tree starts locked");
            journal::log(project, "reset", &reason);
        }
        state.root = slashed(&project.root);
    }
    write(project, &state)?;
    // The state comes first, or a process killed in between would seem to have lost it.
    if is_newly_here {
        project.home().remember(&project.root)?;
    }
    Ok(outcome)
}

fn write(project: &Project, state: &State) -> Result<()> {
    let key = match seal_key(project.home())? {
        Some(key) => key,
        None => {
            files::create(&project.home().keys().join("seal"), platform::random_hex()?)?;
            seal_key(project.home())?.unwrap_or_default()
        }
    };
    let file =
        if state.is_beside_damaged { file_beside(project, &key) } else { project.root.join(STATE) };
    let (body, was_missing) = (json(state), !state.is_beside_damaged && !file.exists());
    files::write(&file, format!("phaselock-state {VERSION} {}\n{body}", seal(&key, &body)))?;
    // A state that was once kept beside a damaged one must not come back at the next damage.
    if was_missing { files::remove(&file_beside(project, &key)) } else { Ok(()) }
}
