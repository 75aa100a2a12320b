//! A plan that a person has approved in this work tree, and how far it has come.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_slice::{Progress, Schedule, Tier};
use serde::{Deserialize, Serialize};

use super::Waiver;
use crate::tree::version::Version;

#[derive(Clone, Serialize, Deserialize)]
pub struct ActivePlan {
    pub name: String,
    /// The digest of the approved text, which is also the name of its saved copy.
    pub digest: String,
    pub tier: Tier,
    pub schedule: Schedule,
    /// The digest of each gate file that it rests on.
    pub gates: BTreeMap<String, String>,
    /// The digest of the signers. While that stays the same, no signature is verified again.
    pub signers: String,
    pub branch: Option<String>,
    /// Branches that existed apart from the plan's own, so that switching to one parks the plan.
    pub other_branches: BTreeSet<String>,
    /// Another plan was approved on its branch, and this one comes back when that has ended.
    #[serde(default)]
    pub is_parked: bool,
    /// When it was approved, in milliseconds.
    #[serde(default)]
    pub approved_at: u64,
    /// The commit that the plan's work starts from.
    #[serde(default)]
    pub commit: Option<String>,
    /// The work on the current slice.
    #[serde(flatten)]
    pub work: SliceWork,
    #[serde(default)]
    pub ahead: Ahead,
}

/// The work on one slice, from its opening to its review.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SliceWork {
    /// The snapshot from when the slice opened.
    pub baseline: String,
    /// The calls that left changes of unknown origin, by number.
    pub calls_with_unknown: BTreeSet<u64>,
    /// Files that joined the slice: a package tool's outputs, and accepted changes.
    pub joined: BTreeSet<String>,
    /// The accepted ones among them, which the agent may go on to edit.
    pub accepted: BTreeSet<String>,
    /// Findings of earlier slices that a later one was expected to settle.
    pub owed: Vec<phaselock_lint::Finding>,
    /// The record of the slice, once it has been handed in.
    pub handoff: Option<String>,
    /// The record with which it was queued, if it was sent back from there.
    pub reopened_from: Option<String>,
    pub request: Option<Request>,
    /// In an exploration: the agent's own edits of each file, the oldest first.
    pub edits: BTreeMap<String, Vec<Edit>>,
}

/// Files that the agent asks to have in the open slice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The slice's id.
    pub slice: String,
    /// The files, relative to the root.
    pub files: Vec<String>,
    /// The agent's reason, which may be empty.
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// What a file tool's write that is under way will leave, if that could be told.
    #[serde(default)]
    pub expected: Option<Version>,
}

/// How far the agent may run ahead of the person's reviews, and how far it has.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ahead {
    /// How many more halts it may go past.
    pub halts_left: usize,
    /// The work on each queued slice, and on one that a reopened slice has interrupted, by id.
    pub shelf: BTreeMap<String, SliceWork>,
}

/// What a person has said about one plan, kept while the work is on something else.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Aside {
    pub waivers: Vec<Waiver>,
    pub remark: Option<(u64, String)>,
}

/// The slice of another work tree under which a subagent works in this one.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub root: String,
    pub plan: String,
    pub slice: String,
}

impl ActivePlan {
    /// The work on a slice that has begun, whether it is on the shelf or the current one.
    pub fn work_of(&self, slice: &str) -> &SliceWork {
        self.ahead.shelf.get(slice).unwrap_or(&self.work)
    }

    /// The ids of the queued slices, in order.
    pub fn queued(&self) -> impl Iterator<Item = &String> {
        let slices = self.schedule.slices();
        slices.filter(|(_, progress)| *progress == Progress::Queued).map(|(slice, _)| &slice.id)
    }
}
