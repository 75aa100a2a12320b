//! What is stored about one work tree: what people decided, and how far the work has come.

pub mod answer;
pub mod command;
pub mod journal;
pub mod parking;
pub mod plan;
pub mod store;
pub mod tally;

use std::collections::{BTreeMap, BTreeSet};

use answer::{Answer, Look};
use command::RunningCommand;
use phaselock_slice::Pattern;
pub use plan::ActivePlan;
use plan::{Aside, Parent};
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
    /// Rises with whatever spoils a snapshot that is being taken outside the lock, other than a
    /// change of the decisions.
    pub revision: u64,
    /// In a large work tree: the snapshot from before the latest command, whose survey of the files
    /// the next command uses. It is named here, under the seal, so that a script cannot swap it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surveyed_snapshot: Option<String>,
    /// Agent programs that have called a hook here.
    pub hosts: Vec<Process>,
    /// The branch that was checked out at the last look.
    pub branch: Option<String>,
    /// In a subagent's work tree: the slice that it was sent from.
    pub parent: Option<Parent>,
    /// What a comparison that was made up later found, until the agent has been told.
    pub untold: Vec<String>,
    /// An earlier state was removed or damaged, so nobody knows what it held. Until a person
    /// accepts that, the agent may commit only what is reviewed.
    pub has_lost_records: bool,
    /// Nothing usable was stored.
    #[serde(skip)]
    pub is_new: bool,
    /// The usual file fails its seal, so this state is kept in another file beside it.
    #[serde(skip)]
    pub is_beside_damaged: bool,
}

/// What people have decided, and how far the work has come.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decisions {
    /// The approved plans, the newest last. Each branch has at most one that is not parked.
    pub plans: Vec<ActivePlan>,
    /// Plans that were finished, rejected or closed, each with its digest. One waits again only if
    /// its text changes.
    pub ended: BTreeMap<String, String>,
    /// Stray changes that are taken as the agent's.
    pub hold: BTreeMap<String, Stray>,
    /// A further stray change came while the hold stood.
    pub hold_is_repeated: bool,
    /// Stray changes that may be anyone's.
    pub unknown: BTreeMap<String, Stray>,
    /// Uncommitted work that a command threw away, where that started no hold.
    pub discarded: BTreeMap<String, Stray>,
    /// What the person should hear of, in `status` and at the next review.
    pub notices: Vec<String>,
    /// Stray changes that went into the stash, and are held again if they come back.
    pub stashed_strays: BTreeSet<String>,
    pub grants: Vec<Grant>,
    pub paused_until: u64,
    /// The snapshot from when a grant or a pause began.
    pub baseline: Option<String>,
    pub waivers: Vec<Waiver>,
    /// What a person last said to the agent, and when.
    pub remark: Option<(u64, String)>,
    /// The waivers and remarks of the plans and branches that are not at hand.
    pub aside: BTreeMap<String, Aside>,
    /// A person's latest yes or no.
    pub answer: Option<Answer>,
    /// What was sent back and is not yet approved, by `PLAN` or `PLAN/SLICE`.
    pub looks: BTreeMap<String, Look>,
    /// The record of the last finished slice.
    pub handoff: Option<String>,
    /// The last plan that was revoked, kept so that approving it again goes on where it stood.
    pub revoked: Option<ActivePlan>,
}

/// A change that no plan or grant opened.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stray {
    /// What `restore` brings back.
    pub before: Option<Version>,
    /// How the command left the file.
    pub after: Option<Version>,
    /// The agent may undo it, as long as the file is still as the command left it.
    #[serde(rename = "is_agents")]
    pub agent_may_restore: bool,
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
        self.decisions.active_on(&self.branch)
    }

    /// Tells the commands that are running that this change is not theirs.
    pub fn account_for(&mut self, path: &str, version: Option<&Version>) {
        self.revision += 1;
        for running in self.running.values_mut() {
            running.accounted_for.insert(path.to_owned(), version.cloned());
        }
    }

    pub fn active_mut(&mut self) -> Option<&mut ActivePlan> {
        self.decisions.plans.iter_mut().find(|plan| plan.branch == self.branch && !plan.is_parked)
    }
}

impl Decisions {
    pub fn active_on(&self, branch: &Option<String>) -> Option<&ActivePlan> {
        self.plans.iter().find(|plan| plan.branch == *branch && !plan.is_parked)
    }

    /// The held and the unknown changes.
    pub fn strays(&self) -> impl Iterator<Item = (&String, &Stray)> {
        self.hold.iter().chain(&self.unknown)
    }

    /// The change that `restore` would undo in this file.
    pub fn stray(&self, path: &str) -> Option<&Stray> {
        self.hold.get(path).or(self.unknown.get(path)).or(self.discarded.get(path))
    }

    /// Leaves a notice for the person, and says whether it is new.
    pub fn notify(&mut self, notice: String) -> bool {
        const MOST_NOTICES: usize = 20;
        let is_new = !self.notices.contains(&notice);
        self.notices.extend(is_new.then_some(notice));
        self.notices.drain(..self.notices.len().saturating_sub(MOST_NOTICES));
        is_new
    }

    /// Records a person's yes or no, which wakes an agent that waits.
    pub fn record_answer(&mut self, is_approval: bool, summary: &str) {
        self.answer = Some(Answer { time: now(), is_approval, summary: summary.to_owned() });
    }

    /// Leaves a person's remark for the agent.
    pub fn tell(&mut self, remark: String) {
        self.remark = Some((now(), remark));
    }
}
