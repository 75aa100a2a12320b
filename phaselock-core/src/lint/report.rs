//! What one run of the linters and checks gives.

use phaselock_lint::{Finding, Run, Severity};
use serde::Serialize;

use crate::state::Waiver;

/// What the linters and the rules' checks found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The findings, with errors first.
    pub findings: Vec<Finding>,
    /// How each linter ended.
    pub runs: Vec<Run>,
    #[serde(skip)]
    /// Findings that a later slice is expected to settle.
    pub(crate) deferred: Vec<Finding>,
}

impl Report {
    /// Drops the findings whose rule or tool a person has waived.
    pub(crate) fn waive(&mut self, waivers: &[Waiver]) {
        let is_waived = |id: &str| waivers.iter().any(|waiver| waiver.id == id);
        // A suppression cannot be waived, so that the reviewer always sees a silenced linter.
        self.findings.retain(|finding| {
            finding.rule == "suppression"
                || !(is_waived(&finding.rule)
                    || (finding.tool != "phaselock" && is_waived(&finding.tool)))
        });
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }
}
