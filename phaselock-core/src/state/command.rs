//! The record of an agent's command, from the hook before it to the hook after it.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_gate::{Facts, Phase};
use phaselock_slice::{Pattern, Tier};
use serde::{Deserialize, Serialize};

use super::{ActivePlan, Decisions};
use crate::{sys::processes::Process, tree::version::Version};

/// A command that has started.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunningCommand {
    pub conversation: String,
    pub summary: String,
    pub number: u64,
    /// It runs `phaselock restore`, so a restore during it is the agent's.
    #[serde(default)]
    pub restores: bool,
    pub is_abandoned: bool,
    /// Its host, and the hook that announced it.
    pub processes: Option<(Process, Process)>,
    pub snapshot: String,
    #[serde(rename = "opening")]
    pub writable: Writable,
    /// Versions that are no stray change: a held file put back, a gate file that a person removed.
    pub held: BTreeMap<String, Option<Version>>,
    #[serde(rename = "moves")]
    pub git_before: Option<GitBefore>,
    pub usual_outputs: Vec<String>,
    pub undo: Option<Box<Undo>>,
}

/// What is writable at one moment. A command is judged by what was writable when it started.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Writable {
    pub slice: Option<String>,
    pub files: Vec<Pattern>,
    pub tier: Tier,
    pub granted: Vec<Pattern>,
    pub paused: bool,
}

impl Writable {
    pub fn of(active: &ActivePlan) -> Self {
        let slice = active.schedule.current();
        let files = slice.into_iter().flat_map(|slice| slice.files.iter().cloned());
        Self {
            slice: slice.map(|slice| slice.id.clone()),
            files: files
                .chain(
                    active
                        .accepted
                        .iter()
                        .map(|path| Pattern::new(path))
                        .filter(|file| !file.is_wildcard()),
                )
                .collect(),
            tier: active.tier,
            ..Self::default()
        }
    }

    /// Facts with no hold, to ask what was open.
    pub fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        facts.phase = self.slice.clone().map_or(Phase::Locked, Phase::Open);
        facts.open_files = self.files.iter().map(Pattern::to_string).collect();
        facts.paused = self.paused;
        facts
    }
}

/// What git had before a command that switches, stashes, pulls, merges or rebases.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct GitBefore {
    /// The command also runs something opaque, so not every change is git's.
    pub is_mixed: bool,
    pub tips: Vec<String>,
    pub stash: Option<String>,
    /// The files of an unfinished merge.
    pub merged: BTreeSet<String>,
}

/// How things stood before a decision that was made during a command of the agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Undo {
    pub decisions: Decisions,
    pub files: BTreeMap<String, Option<String>>,
}
