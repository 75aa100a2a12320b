//! What is stored about one work tree: what people decided, and how far the work has come.

pub mod command;
pub mod journal;
pub mod store;

use std::collections::{BTreeMap, BTreeSet};

use command::RunningCommand;
use phaselock_slice::{Pattern, Schedule, Tier};
use serde::{Deserialize, Serialize};

use crate::{
    sys::{clock::now, processes::Process},
    tree::version::Version,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub project: String,
    /// Where the per-user folder remembers this project to be.
    pub root: String,
    pub decisions: Decisions,
    /// The agent's commands that have started and not ended, by call.
    pub running: BTreeMap<String, RunningCommand>,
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
    pub plans: Vec<ActivePlan>,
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
    pub revoked: Option<ActivePlan>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ActivePlan {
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

/// A check, a linter's code or a linter that a person has set aside until the plan ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiver {
    /// A rule's id, a linter's code or a linter's name.
    pub id: String,
    /// The person's reason.
    pub reason: String,
}

impl State {
    /// The plan of the checked-out branch.
    pub fn active(&self) -> Option<&ActivePlan> {
        self.decisions.plans.iter().find(|plan| plan.branch == self.branch)
    }

    pub fn active_mut(&mut self) -> Option<&mut ActivePlan> {
        self.decisions.plans.iter_mut().find(|plan| plan.branch == self.branch)
    }
}

impl Decisions {
    pub fn end_plan(&mut self, name: &str, digest: Option<String>) {
        self.plans.retain(|plan| plan.name != name);
        self.ended.extend(digest.map(|digest| (name.to_owned(), digest)));
        self.waivers.clear();
    }

    pub fn tell(&mut self, remark: String) {
        self.remark = Some((now(), remark));
    }
}
