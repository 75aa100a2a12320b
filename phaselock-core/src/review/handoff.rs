//! The record of a slice that was handed in: its changes, and what the tools found.

use std::collections::BTreeSet;

use phaselock_lint::{Finding, Outcome, Run};
use phaselock_slice::Slice;
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    ledger::work::{self, Share},
    project::Project,
    state::{ActivePlan, Waiver},
    text::{clip, list},
    tree::{compare::Change, objects},
};

/// What `slice done` found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// Why the slice is not done. With none, it was handed in.
    pub problems: Vec<String>,
    /// Findings that the slice introduced.
    pub findings: Vec<Finding>,
    /// How each linter ended.
    pub runs: Vec<Run>,
    /// The slice's `verify` command, if it ran.
    pub test: Option<TestRun>,
    /// Files outside the slice that changed since it opened. They do not block.
    pub outside: Vec<String>,
    /// What was set aside.
    pub waivers: Vec<Waiver>,
    /// What the person said when they last sent this slice back.
    #[serde(default)]
    pub remark: Option<String>,
    /// What else the reviewer should know, such as discarded work or a file that git ignores.
    #[serde(default)]
    pub notes: Vec<String>,
    /// What happens next.
    pub next: String,
}

/// A run of a slice's `verify` command.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestRun {
    /// The command.
    pub command: String,
    /// Whether it exited with success in time.
    pub passed: bool,
    /// The end of what it printed, as plain text.
    pub output: String,
    /// The same with its colours, as ANSI codes. It is empty if there were none.
    #[serde(skip)]
    pub coloured: String,
}

/// The evidence in a few phrases, for the gate file. It leaves out what tools printed, which may
/// hold secrets.
pub fn summary(evidence: &Evidence) -> Vec<String> {
    let test = evidence.test.iter().map(|test| {
        let outcome = if test.passed { "passed" } else { "failed" };
        format!("{outcome}: {}", clip(&test.command, 200))
    });
    let runs = evidence.runs.iter().filter_map(|run| match run.outcome {
        Outcome::Skipped => None,
        Outcome::Clean | Outcome::Findings => Some(format!("ran: {}", run.tool)),
        _ => run.required.then(|| format!("could not run: {}", run.tool)),
    });
    let count = evidence.findings.len();
    let findings = (count > 0).then(|| format!("new findings: {count}"));
    let waivers = evidence.waivers.iter().map(|waiver| format!("waived: {}", waiver.id));
    let mut phrases: Vec<_> = test.chain(runs).chain(findings).chain(waivers).collect();
    phrases.dedup();
    phrases
}

/// The record of a slice that was handed in.
#[derive(Serialize, Deserialize)]
pub struct Handoff {
    pub plan: String,
    /// The name of the plan's saved text.
    pub plan_digest: String,
    pub slice: Slice,
    /// The changes to the slice's files since it opened. If they differ, the evidence is outdated.
    pub changes: Vec<Change>,
    /// None in a record of the first release.
    #[serde(default)]
    pub share: Option<Share>,
    pub evidence: Evidence,
    /// [`TestRun::coloured`], which stays out of the JSON that the agent reads.
    #[serde(default)]
    pub coloured_output: String,
    /// Findings that a later slice must settle.
    pub owed: Vec<Finding>,
}

impl Handoff {
    /// Every file that the slice changed, or that its review signs.
    pub fn paths(&self) -> Vec<String> {
        let signed = self.share.iter().flat_map(|share| &share.signed).map(|change| &change.path);
        let paths: BTreeSet<_> =
            self.changes.iter().map(|change| &change.path).chain(signed).collect();
        paths.into_iter().cloned().collect()
    }

    /// A sentence for the agent, as the next slice opens.
    pub fn brief(&self) -> String {
        let files = list(&self.paths());
        let test = self
            .evidence
            .test
            .as_ref()
            .map_or(String::new(), |test| format!("; `{}` passed", clip(&test.command, 200)));
        format!(
            "The previous slice, `{}`, changed {files}{test}; it left {} warnings.",
            self.slice.id,
            self.evidence.findings.len()
        )
    }
}

pub fn load(project: &Project, id: &Option<String>) -> Option<Handoff> {
    objects::load_record(project, id.as_ref()?).ok()
}

/// Whether the slice's files changed after it was handed in.
pub fn is_outdated(project: &Project, active: &ActivePlan) -> Result<bool> {
    load(project, &active.work.handoff).map_or(Ok(false), |handoff| {
        Ok(work::since_opened(project, active)?.own != handoff.changes)
    })
}
