//! The work tree's local state: one sealed file, read freely and replaced under a lock.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_slice::{Pattern, Schedule, Tier};
use serde::{Deserialize, Serialize};

use crate::{
    Waiver,
    error::{Error, Result, invalid},
    presence::Process,
    project::Project,
    store,
    text::{json, slashed},
    tree::Version,
    watch::Running,
};

pub const STATE: &str = ".phaselock/local/state";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    project: String,
    /// Where the per-user folder remembers this project to be.
    root: String,
    pub decisions: Decisions,
    /// The agent's commands that have started and not ended, by call.
    pub running: BTreeMap<String, Running>,
    pub commands_seen: u64,
    /// Agent programs that have called a hook here.
    pub hosts: Vec<Process>,
    /// The branch that was checked out at the last look.
    pub branch: Option<String>,
    /// The file was missing, or not Phaselock's own.
    #[serde(skip)]
    pub is_new: bool,
}

/// What people have decided, and how far the work has come.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decisions {
    /// At most one for each branch.
    pub plans: Vec<Active>,
    /// Plans that do not wait while their digest stays the same.
    pub ended: BTreeMap<String, String>,
    pub hold: BTreeMap<String, Held>,
    pub hold_is_repeated: bool,
    /// Stray changes that went into the stash, and are held again if they come back.
    pub stashed_strays: BTreeSet<String>,
    pub grants: Vec<Grant>,
    pub paused_until: u64,
    /// The snapshot from when a grant or a pause began.
    pub baseline: Option<String>,
    pub waivers: Vec<Waiver>,
    /// What a person last said to the agent, and when.
    pub remark: Option<(u64, String)>,
    /// The record of the last finished slice.
    pub handoff: Option<String>,
    /// Kept so that approving it again goes on where it stood.
    pub revoked: Option<Active>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Active {
    pub name: String,
    /// Of the approved text, and the name of its saved copy.
    pub digest: String,
    pub tier: Tier,
    pub schedule: Schedule,
    /// The digest of each gate file that it rests on.
    pub gates: BTreeMap<String, String>,
    /// The digest of the signers. While it holds, those files need not be verified again.
    pub signers: String,
    pub branch: Option<String>,
    /// Branches that it does not follow onto.
    pub other_branches: BTreeSet<String>,
    /// The snapshot from when the current slice opened.
    pub baseline: String,
    /// Files that joined the slice: a package tool's outputs, and accepted changes.
    pub joined: BTreeSet<String>,
    /// The accepted ones among them, which the agent may go on to edit.
    #[serde(default)]
    pub accepted: BTreeSet<String>,
    /// Findings of earlier slices that a later one was expected to settle.
    pub owed: Vec<phaselock_lint::Finding>,
    /// The record of the slice in review.
    pub handoff: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Its path occurs in the command's text, so it is not a person's edit.
    pub is_agents: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    pub files: Vec<Pattern>,
    pub until: u64,
}

impl Decisions {
    pub fn end_plan(&mut self, name: &str, digest: Option<String>) {
        self.plans.retain(|plan| plan.name != name);
        self.ended.extend(digest.map(|digest| (name.to_owned(), digest)));
        self.waivers.clear();
    }

    pub fn tell(&mut self, remark: String) {
        self.remark = Some((crate::text::now(), remark));
    }
}

impl Project<'_> {
    /// State that fails its seal counts as none, which is locked.
    pub fn state(&self) -> Result<State> {
        let bytes = store::read(&self.root.join(STATE))?.unwrap_or_default();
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
        if !body.is_empty() && self.engine.home().seal(body)? == seal {
            let state: State = serde_json::from_str(body).map_err(Error::within(STATE))?;
            if self.fault.is_some() || state.project == self.config.id {
                return Ok(state);
            }
        }
        Ok(State { project: self.config.id.clone(), is_new: true, ..State::default() })
    }

    /// Locks, reads, changes and replaces the state. Nothing is stored if `change` fails.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.prepare_local()?;
        let _lock = store::lock(&self.local("lock"))?;
        let mut state = self.state()?;
        self.follow_branch(&mut state)?;
        let outcome = change(&mut state)?;
        if self.fault.is_none() && state.root != slashed(&self.root) {
            if state.is_new
                && (self.root.join(STATE).exists() || self.engine.home().remembers(&self.root))
            {
                self.log(
                    "reset",
                    &format!("{STATE} was missing or edited, so the work tree starts locked"),
                );
            }
            self.engine.home().remember(&self.root)?;
            state.root = slashed(&self.root);
        }
        let body = json(&state);
        let seal = self.engine.home().seal(&body)?;
        store::write(&self.root.join(STATE), format!("phaselock-state {VERSION} {seal}\n{body}"))?;
        Ok(outcome)
    }

    /// A plan moves onto a branch that is new, if that was made from the plan's own.
    fn follow_branch(&self, state: &mut State) -> Result<()> {
        let Some(branch) = self.git().branch().filter(|now| Some(now) != state.branch.as_ref())
        else {
            return Ok(());
        };
        let is_taken =
            state.decisions.plans.iter().any(|plan| plan.branch.as_ref() == Some(&branch));
        for plan in
            state.decisions.plans.iter_mut().filter(|plan| plan.branch.as_ref() != Some(&branch))
        {
            if !is_taken && plan.branch == state.branch && !plan.other_branches.contains(&branch) {
                plan.other_branches = self.git().branches()?;
                plan.branch = Some(branch.clone());
            } else {
                plan.other_branches.insert(branch.clone());
            }
        }
        state.branch = Some(branch);
        Ok(())
    }

    /// The state, brought up to date first if it is new, or the folder or the branch has changed.
    pub fn current_state(&self) -> Result<State> {
        let state = self.state()?;
        let has_moved = !state.decisions.plans.is_empty()
            && self.git().branch().is_some_and(|now| Some(now) != state.branch);
        if self.fault.is_some() || (state.root == slashed(&self.root) && !has_moved) {
            return Ok(state);
        }
        self.update(|_| Ok(()))?;
        Ok(State { is_new: state.is_new, ..self.state()? })
    }
}

impl State {
    /// The plan of the checked-out branch.
    pub fn active(&self) -> Option<&Active> {
        self.decisions.plans.iter().find(|plan| plan.branch == self.branch)
    }

    pub fn active_mut(&mut self) -> Option<&mut Active> {
        self.decisions.plans.iter_mut().find(|plan| plan.branch == self.branch)
    }
}
