//! Judges one file: which of its versions are reviewed, and whether the base's policy is met.

use std::collections::{BTreeSet, HashSet};

use phaselock_gate::{SignedChange, updates};
use serde::Serialize;

use super::{
    blobs::{self, Blobs, GitVersion},
    chain::{self, MOST_VERSIONS, Reviewed},
    policy::Policy,
    voucher::Voucher,
};
use crate::config::Requirement;

/// One signed change of the file. A queued review has no voucher yet.
pub type Step<'a> = (&'a SignedChange, Option<&'a Voucher>);

/// Signatures that a path requires and does not have.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MissingSigners {
    /// How many more people must sign.
    pub count: usize,
    /// Who may. It is empty if the base lists nobody who is left.
    pub among: Vec<String>,
}

pub struct Coverage {
    pub reviewed: Reviewed,
    /// What answers for the file as it is now.
    pub vouchers: Vec<Voucher>,
    /// The policy lets it pass with no review.
    pub is_excused: bool,
    /// Who has signed any of it, if the policy says who must.
    pub guarded_by: BTreeSet<String>,
    pub missing: Vec<MissingSigners>,
    /// Why it is more than an update of dependencies.
    pub remark: Option<String>,
}

/// One file's change since the base, with all that is known about it.
pub struct Case<'a> {
    pub change: &'a SignedChange,
    /// The oldest first.
    pub steps: &'a [Step<'a>],
    /// Its changes in the branch's commits, the newest first.
    pub history: &'a [&'a SignedChange],
}

impl Case<'_> {
    /// Whether steps must be matched by their edits: those that start from a version which the
    /// chain does not reach were made before a rebase or a merge. Those that part ways were made on
    /// two branches, which a merge queue joins.
    pub fn is_rebased(&self) -> bool {
        let steps: Vec<_> = self.steps.iter().map(|(step, _)| *step).collect();
        let reached = chain::follow(&self.change.before, &steps, &[], |_, _| None).versions;
        let parts_ways = |step: &SignedChange| {
            steps.iter().any(|other| other.before == step.before && other.after != step.after)
        };
        !reached.contains(&self.change.after)
            && steps.iter().any(|step| !reached.contains(&step.before) || parts_ways(step))
    }

    /// The versions that an edit may lead to after a rebase: the present one, those that steps
    /// start from, and those in the branch's commits.
    pub fn other_versions(&self) -> Vec<GitVersion> {
        let signed = self.steps.iter().map(|(step, _)| &step.before);
        let committed = self.history.iter().map(|step| &step.after);
        let mut seen = HashSet::new();
        let all = [&self.change.after].into_iter().chain(signed).chain(committed);
        all.filter(|version| seen.insert(*version)).take(MOST_VERSIONS).cloned().collect()
    }

    pub fn judge(&self, policy: &Policy, blobs: &Blobs) -> Coverage {
        let change = self.change;
        let (reviewed, mut route) = self.follow(blobs, |_| true);
        let requirements =
            policy.requirements(&change.path).filter(|_| change.before != change.after);
        let missing = requirements.filter_map(|it| self.missing(it, policy, blobs, &mut route));
        let missing = missing.collect();
        let mut vouchers: Vec<_> =
            route.iter().filter_map(|at| self.steps[*at].1).cloned().collect();
        let (mut excuse, mut remark) = (None, None);
        if !reviewed.versions.contains(&change.after) {
            excuse = policy.exemption(change).map(|it| Voucher::Exempt { pattern: it.to_string() });
            if excuse.is_none() && policy.may_be_an_update(change) {
                // A person may have reviewed a new dependency before a bot updated another.
                let verdict = only_versions(change, &change.before, blobs)
                    .or_else(|_| only_versions(change, &reviewed.last, blobs));
                excuse = verdict.is_ok().then_some(Voucher::DependencyUpdate);
                remark = verdict.err();
            }
        }
        let is_excused = excuse.is_some();
        vouchers.extend(excuse);
        let is_guarded = policy.requirements(&change.path).next().is_some();
        let signers = self.steps.iter().filter(|_| is_guarded).filter_map(|(_, by)| match by {
            Some(Voucher::Review { signer, .. }) => Some(signer.clone()),
            // A signed commit is no review, so it stands for someone else, whoever made it.
            Some(Voucher::Commit { commit, .. }) => Some(commit.clone()),
            _ => None,
        });
        let guarded_by = signers.collect();
        Coverage { reviewed, vouchers, is_excused, guarded_by, missing, remark }
    }

    /// The chain of the steps that `counts` accepts, and which steps lead to the present version.
    fn follow(
        &self,
        blobs: &Blobs,
        counts: impl Fn(Option<&Voucher>) -> bool,
    ) -> (Reviewed, BTreeSet<usize>) {
        let places: Vec<_> = (0..self.steps.len()).filter(|at| counts(self.steps[*at].1)).collect();
        let steps: Vec<_> = places.iter().map(|at| self.steps[*at]).collect();
        let case = Case { steps: &steps, ..*self };
        let others = if case.is_rebased() { case.other_versions() } else { Vec::new() };
        let changes = case.with_edits_of_commits(&others, blobs);
        let edit = |from: &GitVersion, to: &GitVersion| blobs.edit_digest(from, to);
        let reviewed = chain::follow(&self.change.before, &Vec::from_iter(&changes), &others, edit);
        let route =
            reviewed.route_to(&self.change.after).into_iter().map(|at| places[at]).collect();
        (reviewed, route)
    }

    /// A review signs its own edit, and its sum with the reviewed ones before it, which is what a
    /// merge from the base leaves. A commit holds neither, so they are worked out here, from each
    /// version that the base has had while the branch was open.
    fn with_edits_of_commits(&self, others: &[GitVersion], blobs: &Blobs) -> Vec<SignedChange> {
        let mut changes: Vec<_> = self.steps.iter().map(|(step, _)| (*step).clone()).collect();
        let is_commit = |at: &usize| matches!(self.steps[*at].1, Some(Voucher::Commit { .. }));
        let commits: Vec<_> = (0..changes.len()).filter(is_commit).collect();
        if others.is_empty() || commits.is_empty() {
            return changes;
        }
        let edit = |from: &GitVersion, to: &GitVersion| blobs.edit_digest(from, to);
        for at in &commits {
            let own = edit(&changes[*at].before, &changes[*at].after);
            changes[*at].patches.extend(own);
        }
        let mut seen: HashSet<_> = self.history.iter().map(|step| &step.after).collect();
        let starts = self.history.iter().rev().map(|step| &step.before);
        for start in starts.filter(|start| seen.insert(*start)).take(MOST_VERSIONS) {
            let reached = chain::follow(start, &Vec::from_iter(&changes), others, edit).versions;
            for at in &commits {
                let change = &mut changes[*at];
                if reached.contains(&change.after) {
                    change.patches.extend(edit(start, &change.after));
                }
            }
        }
        changes
    }

    /// Two people have seen every line if the file stays reviewed without any one of them.
    fn missing(
        &self,
        required: &Requirement,
        policy: &Policy,
        blobs: &Blobs,
        route: &mut BTreeSet<usize>,
    ) -> Option<MissingSigners> {
        let people = match required.signers.is_empty() {
            true => policy.reviewers(),
            false => required.signers.iter().cloned().collect(),
        };
        let mut is_reviewed_by = |counts: &dyn Fn(&String) -> bool| {
            let (reviewed, steps) = self.follow(blobs, |voucher| match voucher {
                Some(Voucher::Review { signer, .. }) => people.contains(signer) && counts(signer),
                other => other == Some(&Voucher::InBase),
            });
            route.extend(steps);
            reviewed.versions.contains(&self.change.after)
        };
        if !is_reviewed_by(&|_| true) {
            return Some(MissingSigners { count: required.count, among: Vec::from_iter(people) });
        }
        if required.count == 1 || people.iter().all(|one| is_reviewed_by(&|name| name != one)) {
            return None;
        }
        let among = people.iter().filter(|one| !is_reviewed_by(&|name| name == *one));
        Some(MissingSigners { count: 1, among: among.cloned().collect() })
    }
}

fn only_versions(change: &SignedChange, from: &GitVersion, blobs: &Blobs) -> Result<(), String> {
    let content = |side: &GitVersion| {
        blobs.content(side.as_deref().filter(|version| blobs::is_regular(version))?)
    };
    let (before, after) =
        content(from).zip(content(&change.after)).ok_or("git lacks its content")?;
    updates::only_versions(&change.path, &before, &after)
}
