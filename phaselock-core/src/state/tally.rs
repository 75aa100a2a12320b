//! What Phaselock has cost and caught in this work tree.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_lint::Finding;
use serde::{Deserialize, Serialize};

use super::journal::{self, Entry};
use crate::{
    error::Result,
    project::Project,
    sys::clock::now,
    text::{json, short_digest},
};

const LOG: &str = "tally";

/// What is counted, and would only clutter the journal.
#[derive(Serialize, Deserialize)]
pub enum Mark {
    /// The agent was told of these findings.
    Found(BTreeSet<String>),
    /// A slice passed, with these findings left in it.
    HandedIn(BTreeSet<String>),
    /// The agent began to wait for a person.
    Halted,
    /// A person's decision let it go on.
    Released,
}

/// The journal in figures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The time of the journal's oldest entry, in RFC 3339.
    pub since: Option<String>,
    /// How often a person decided. The sections of a plan count as one decision.
    pub decisions: usize,
    /// The same by kind, such as `approve`, `reject` and `waive`.
    pub decisions_by_kind: BTreeMap<String, usize>,
    /// How long the agent waited for decisions.
    pub seconds_waiting: u64,
    /// How many calls each rule denied.
    pub denials: BTreeMap<String, usize>,
    /// Findings that the agent was told of, and that were gone when it handed the slice in.
    pub findings_fixed: usize,
    /// How often a hold started or widened.
    pub holds: usize,
    /// How often a person paused the gate.
    pub pauses: usize,
}

/// Lines are left out, so that a finding which only moves stays the same one.
pub fn keys(findings: &[Finding]) -> BTreeSet<String> {
    let key = |it: &Finding| short_digest(json(&(&it.rule, &it.path, &it.message, &it.anchor[1])));
    findings.iter().map(key).collect()
}

pub fn mark(project: &Project, mark: Mark) {
    journal::append(project, LOG, &(now(), mark));
}

pub fn summary(project: &Project) -> Result<Summary> {
    Ok(count(&journal::entries(project)?, journal::records(project, LOG)))
}

fn count(entries: &[Entry], marks: Vec<(u64, Mark)>) -> Summary {
    const DECISIONS: [&str; 9] =
        ["approve", "reject", "accept", "waive", "allow", "pause", "close", "revoke", "ahead"];
    let mut summary =
        Summary { since: entries.first().map(|entry| entry.time.clone()), ..Summary::default() };
    for Entry { decision, reason, .. } in entries {
        let is_a_section = reason.starts_with("Approved the section");
        if DECISIONS.contains(&decision.as_str()) && !is_a_section {
            *summary.decisions_by_kind.entry(decision.clone()).or_default() += 1;
            summary.decisions += 1;
        } else if let Some((rule, _)) = reason.split_once(": ").filter(|_| decision == "deny") {
            *summary.denials.entry(rule.to_owned()).or_default() += 1;
        }
        summary.holds += usize::from(decision == "hold");
        summary.pauses += usize::from(decision == "pause");
    }
    let (mut found, mut halted, mut waited) = (BTreeSet::new(), None, 0);
    for (time, mark) in marks {
        match mark {
            Mark::Found(keys) => found.extend(keys),
            Mark::HandedIn(left) => {
                summary.findings_fixed += std::mem::take(&mut found).difference(&left).count();
            }
            // An agent that halts again has been working in between.
            Mark::Halted => halted = Some(time),
            Mark::Released => waited += halted.take().map_or(0, |since| time.saturating_sub(since)),
        }
    }
    Summary { seconds_waiting: waited / 1000, ..summary }
}

#[cfg(test)]
mod tests {
    use super::{Mark::*, count};

    #[test]
    fn waits_add_up_and_a_finding_is_fixed_only_if_it_is_gone_at_the_review() {
        let keys = |keys: &str| keys.chars().map(String::from).collect();
        let marks = [Halted, Released, Found(keys("ab")), Found(keys("bc")), HandedIn(keys("c"))];
        let marks = marks.into_iter().chain([Halted, Released, Released, Found(keys("d"))]);
        let summary = count(&[], (0..).step_by(2000).zip(marks).collect());
        assert_eq!((summary.seconds_waiting, summary.findings_fixed), (4, 2));
    }
}
