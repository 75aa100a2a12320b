//! The record of an agent's command, from the hook before it to the hook after it.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_gate::{Facts, Phase};
use phaselock_slice::{Pattern, Tier};
use serde::{Deserialize, Serialize};

use super::{ActivePlan, Decisions};
use crate::{sys::processes::Process, tree::version::Version};

/// A command that has started.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunningCommand {
    pub conversation: String,
    pub number: u64,
    /// When it started, in milliseconds.
    pub started: u64,
    pub kind: Kind,
    /// The start of its first line, for messages.
    pub summary: String,
    /// Its text, cut to a few thousand bytes, for a comparison that is made up later.
    pub text: String,
    /// The folders that it starts in or enters, from which its text may name a file.
    pub folders: Vec<String>,
    /// It runs `phaselock restore`, so a restore during it is the agent's.
    pub restores: bool,
    /// It installs packages or git hooks.
    pub installs: bool,
    /// It could throw uncommitted work away by other means than a visible write.
    pub may_discard: bool,
    /// It has git overwrite files by name, as `git checkout -- FILE` does.
    pub overwrites_with_git: bool,
    /// The names of the files that its package tool usually writes.
    pub usual_outputs: Vec<String>,
    /// Its host, and the hook that announced it.
    pub processes: Option<(Process, Process)>,
    /// The work tree just before it.
    pub snapshot: String,
    #[serde(rename = "opening")]
    pub writable: Writable,
    #[serde(rename = "moves")]
    pub git_before: Option<GitBefore>,
    /// The files that were held when it started, each with the version that ends its hold.
    pub held: BTreeMap<String, Option<Version>>,
    /// The files that had a change of unknown origin when it started.
    pub unknown: BTreeSet<String>,
    /// Versions that someone else is known to have written meanwhile.
    pub accounted_for: BTreeMap<String, Option<Version>>,
    pub undo: Option<Box<Undo>>,
    /// Its end was reported, and the comparison failed.
    pub has_ended: bool,
    /// Its conversation has gone on without a report of its end.
    pub is_abandoned: bool,
    /// The last occasion on which it was compared without such a report.
    pub compared_at: Option<Occasion>,
}

/// What kind of call a command is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Shell,
    /// An MCP tool, or another tool that we do not know.
    Tool,
    /// A slice's formatters or its `verify` command, run by `slice done`.
    SliceCheck,
    /// It runs in a folder above the project, and does not point at the project.
    Nearby,
}

/// An occasion for making up a missed comparison. Each is a surer sign than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Occasion {
    /// The conversation makes another call, which may run beside this one.
    NextCall,
    /// A slice is handed in, or something is committed or pushed.
    Publishing,
    /// The conversation gets a prompt, or stops.
    TurnEnded,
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
                        .work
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

    /// The gate's facts for this moment, leaving out any hold.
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
    /// The commits of all branches and tags.
    pub tips: Vec<String>,
    /// The newest commit of the stash.
    pub stash: Option<String>,
    /// The files of an unfinished merge.
    pub merged: BTreeSet<String>,
}

/// What is needed to take back a decision that was made while a command of the agent ran, since
/// the command may have forged it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Undo {
    pub decisions: Decisions,
    #[serde(default)]
    pub has_lost_records: bool,
    /// The earlier text of each file that the decision wrote, or `None` if there was no such file.
    pub files: BTreeMap<String, Option<String>>,
}
