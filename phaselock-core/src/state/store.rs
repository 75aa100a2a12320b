//! The state's one sealed file, which is read freely and replaced under a lock.

use super::{State, journal};
use crate::{
    error::{Error, Result, invalid},
    layout::{STATE, home::Home},
    project::{Project, local},
    sys::{files, platform},
    text::{json, slashed},
};

const VERSION: u32 = 1;

/// State that fails its seal counts as none, which is locked.
pub fn read(project: &Project) -> Result<State> {
    let bytes = files::read(&project.root.join(STATE))?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let (header, body) = text.split_once('\n').unwrap_or_default();
    let (version, seal) = header
        .strip_prefix("phaselock-state ")
        .and_then(|rest| rest.split_once(' '))
        .unwrap_or_default();
    if let Some(found) = version.parse::<u32>().ok().filter(|found| *found > VERSION) {
        return invalid(format!(
            "{STATE} has format version {found}; upgrade Phaselock to read it"
        ));
    }
    if !body.is_empty() && seal_of(project.home(), body)? == seal {
        let state: State = serde_json::from_str(body).map_err(Error::within(STATE))?;
        if project.fault.is_some() || state.project == project.config.id {
            return Ok(state);
        }
    }
    Ok(State { project: project.config.id.clone(), is_new: true, ..State::default() })
}

/// Locks, reads, changes and replaces the state. Nothing is stored if `change` fails.
pub fn update<T>(project: &Project, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    local::prepare(project)?;
    let _lock = files::lock(&project.local("lock"))?;
    let mut state = read(project)?;
    follow_branch(project, &mut state)?;
    let outcome = change(&mut state)?;
    if project.fault.is_none() && state.root != slashed(&project.root) {
        if state.is_new
            && (project.root.join(STATE).exists() || project.home().remembers(&project.root))
        {
            journal::log(
                project,
                "reset",
                &format!("{STATE} was missing or edited, so the work tree starts locked"),
            );
        }
        project.home().remember(&project.root)?;
        state.root = slashed(&project.root);
    }
    let body = json(&state);
    let seal = seal_of(project.home(), &body)?;
    files::write(&project.root.join(STATE), format!("phaselock-state {VERSION} {seal}\n{body}"))?;
    Ok(outcome)
}

/// A plan moves onto a branch that is new, if that was made from the plan's own.
fn follow_branch(project: &Project, state: &mut State) -> Result<()> {
    let Some(branch) = project.git().branch().filter(|now| Some(now) != state.branch.as_ref())
    else {
        return Ok(());
    };
    let is_taken = state.decisions.plans.iter().any(|plan| plan.branch.as_ref() == Some(&branch));
    for plan in
        state.decisions.plans.iter_mut().filter(|plan| plan.branch.as_ref() != Some(&branch))
    {
        if !is_taken && plan.branch == state.branch && !plan.other_branches.contains(&branch) {
            plan.other_branches = project.git().branches()?;
            plan.branch = Some(branch.clone());
        } else {
            plan.other_branches.insert(branch.clone());
        }
    }
    state.branch = Some(branch);
    Ok(())
}

/// The state, brought up to date first if it is new, or the folder or the branch has changed.
pub fn current(project: &Project) -> Result<State> {
    let state = read(project)?;
    let has_moved = !state.decisions.plans.is_empty()
        && project.git().branch().is_some_and(|now| Some(now) != state.branch);
    if project.fault.is_some() || (state.root == slashed(&project.root) && !has_moved) {
        return Ok(state);
    }
    update(project, |_| Ok(()))?;
    Ok(State { is_new: state.is_new, ..read(project)? })
}

/// A keyed digest, by which the state shows that Phaselock wrote it.
fn seal_of(home: Home, text: &str) -> Result<String> {
    let path = home.keys().join("seal");
    if !path.exists() {
        files::create(&path, platform::random_hex()?)?;
    }
    let key = blake3::hash(&files::read(&path)?.unwrap_or_default());
    Ok(blake3::keyed_hash(key.as_bytes(), text.as_bytes()).to_hex().to_string())
}
