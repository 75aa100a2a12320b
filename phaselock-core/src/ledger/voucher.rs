//! Who or what answers for a change.

use phaselock_gate::{SignedChange, Statement};
use serde::Serialize;

use crate::layout::NO_PLAN;

/// One reason why a change passes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Voucher {
    /// A person signed a review.
    #[non_exhaustive]
    Review {
        /// The name under which the base lists the key.
        signer: String,
        /// The plan, unless it was a review of all changes.
        plan: Option<String>,
        /// The plan's slice.
        slice: Option<String>,
        /// When, by the signer's own clock.
        time: String,
        /// What the signer was shown of tests, linters and waivers.
        evidence: Vec<String>,
    },
    /// A person signed a commit.
    #[non_exhaustive]
    Commit {
        /// The name under which the base lists the key.
        signer: String,
        /// The commit's id.
        commit: String,
        /// When it was written, by the signer's own clock.
        time: String,
    },
    /// The base exempts the path.
    #[non_exhaustive]
    Exempt {
        /// The glob that matches it.
        pattern: String,
    },
    /// Only versions of dependencies changed, and the base lets that pass.
    DependencyUpdate,
    /// The base has this change already, as after a squash of an earlier pull request.
    InBase,
}

impl Voucher {
    pub(super) fn review(signer: &str, review: &Statement) -> Self {
        let slice = review.gate.strip_prefix("slice-").and_then(|rest| rest.split('~').next());
        Self::Review {
            signer: signer.to_owned(),
            plan: (review.plan != NO_PLAN).then(|| review.plan.clone()),
            slice: slice.map(str::to_owned),
            time: review.time.clone(),
            evidence: review.evidence.clone(),
        }
    }

    pub(super) fn time(&self) -> &str {
        match self {
            Self::Review { time, .. } | Self::Commit { time, .. } => time,
            _ => "",
        }
    }
}

/// The changes that one review or commit answers for.
pub struct Vouched {
    pub by: Voucher,
    pub changes: Vec<SignedChange>,
}
