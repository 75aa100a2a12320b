//! Signed changes: how they are made, and when they cover a file's change.
//!
//! A file's version is written `MODE BLOB`, as git names it.

use std::collections::BTreeSet;

use phaselock_gate::{SignedChange, Signers, Statement};

use super::{diff, gate_path};
use crate::{
    error::Result,
    project::{GATES, Project},
    store,
    text::{digest, json},
    tree::{Change, Mode, Version},
};

/// Reviews outside any plan are kept under this name.
const NO_PLAN: &str = "_changes";
/// Of one file, in one search for a chain of reviews.
const MOST_VERSIONS: usize = 40;

type Named = Option<String>;

/// Reads `:MODE MODE BLOB BLOB STATUS`, then the path, from git's raw format.
pub(super) fn raw_changes(records: &[String]) -> Vec<SignedChange> {
    let change = |[fields, path]: &[String; 2]| {
        let fields: Vec<_> = fields.trim().trim_start_matches(':').split(' ').collect();
        let version = |side: usize| {
            Some(format!(
                "{} {}",
                fields.get(side).filter(|mode| **mode != "000000")?,
                fields.get(side + 2)?
            ))
        };
        let mut change = SignedChange::default();
        (change.path, change.before, change.after) = (path.clone(), version(0), version(1));
        change
    };
    records.as_chunks().0.iter().map(change).collect()
}

impl Project<'_> {
    pub(super) fn blob(&self, version: &str) -> Option<Vec<u8>> {
        self.git().feed(&["cat-file", "blob", version.split_once(' ')?.1], &[]).ok()
    }

    fn name_in_git(&self, path: &str, version: Option<&Version>) -> Result<Named> {
        let Some(version) = version else { return Ok(None) };
        let filters = if version.mode == Mode::Link {
            "--no-filters".into()
        } else {
            format!("--path={path}")
        };
        let id = match version.mode {
            Mode::Unsaved => self.git().feed(&["hash-object", "--", path], &[]).unwrap_or_default(),
            _ => self
                .git()
                .feed(&["hash-object", "-w", "--stdin", &filters], &self.content(Some(version))?)?,
        };
        Ok(Some(format!("{} {}", version.mode.in_git(), String::from_utf8_lossy(&id).trim())))
    }

    /// The edit itself, with three lines of context and no line numbers.
    pub(super) fn patch_digest(&self, before: &Named, after: &Named) -> Option<String> {
        let (before, after) = (before.as_ref()?, after.as_ref()?);
        let (old, new) = (self.blob(before)?, self.blob(after)?);
        let hunks: Vec<_> = diff::hunks(&old, &new).into_iter().map(|(_, lines)| lines).collect();
        Some(digest(json(&(before.split(' ').next(), after.split(' ').next(), hunks))))
    }

    pub(super) fn signed_changes(&self, changes: &[Change]) -> Result<Vec<SignedChange>> {
        let signers = Signers::parse(&self.local_signers()?).unwrap_or_default();
        let gates =
            store::files_below(&self.root.join(GATES)).filter_map(|file| store::read_source(&file));
        let gates =
            gates.filter(|text| changes.iter().any(|change| text.contains(&json(&change.path))));
        let earlier: Vec<_> = gates
            .filter_map(|text| Statement::verify(&text, &signers).ok())
            .flat_map(|gate| gate.changes)
            .collect();
        let sign = |change: &Change| {
            let mut signed = SignedChange::default();
            signed.path = change.path.clone();
            signed.before = self.name_in_git(&change.path, change.before.as_ref())?;
            signed.after = self.name_in_git(&change.path, change.after.as_ref())?;
            let own: Vec<_> = earlier.iter().filter(|other| other.path == change.path).collect();
            let starts = self.starts(&signed, &own);
            signed.patches =
                starts.iter().filter_map(|start| self.patch_digest(start, &signed.after)).collect();
            Ok(signed)
        };
        changes.iter().map(sign).collect()
    }

    /// A squash joins an edit to the reviewed ones that led up to it. These are where it may start.
    fn starts(&self, edit: &SignedChange, reviews: &[&SignedChange]) -> Vec<Named> {
        let mut starts = vec![edit.before.clone()];
        let leads_in = |starts: &[Named], other: &SignedChange| {
            starts.contains(&other.after) && !starts.contains(&other.before)
        };
        while let Some(other) =
            reviews.iter().find(|other| starts.len() < MOST_VERSIONS && leads_in(&starts, other))
        {
            starts.push(other.before.clone());
        }
        // A rebase in between gave the earlier edits other versions.
        if reviews.iter().any(|review| !starts.contains(&review.after)) {
            let history = self.history(&edit.path, "--max-count=6");
            let mut joined = edit.clone();
            joined.after = edit.before.clone();
            for start in &history {
                joined.before = start.clone();
                if !starts.contains(start) && self.is_covered(&joined, reviews, || history.clone())
                {
                    starts.push(start.clone());
                }
            }
        }
        starts
    }

    /// A file's versions in the commits that `git log` selects by `selection`.
    pub(super) fn history(&self, path: &str, selection: &str) -> Vec<Named> {
        let words =
            "--literal-pathspecs log -m -z --raw --no-abbrev --no-renames --format=".split(' ');
        let steps = raw_changes(
            &self
                .git()
                .names(&Vec::from_iter(words.chain([selection, "--", path])))
                .unwrap_or_default(),
        );
        Vec::from_iter(steps.into_iter().map(|step| step.after).collect::<BTreeSet<_>>())
    }

    pub(super) fn sign_diff(
        &self,
        digest: &str,
        changes: Vec<SignedChange>,
    ) -> Result<(String, Option<String>)> {
        let gate = format!(
            "{}-{}",
            crate::text::timestamp(crate::text::now()).replace(':', ""),
            &digest[..8]
        );
        Ok((gate_path(NO_PLAN, &gate), Some(self.sign(NO_PLAN, &gate, digest, changes)?)))
    }

    /// Whether reviews lead from the change's start to its end: by exact versions, or by the same
    /// edits on other versions, such as those that `history` gives.
    pub(super) fn is_covered(
        &self,
        change: &SignedChange,
        reviews: &[&SignedChange],
        history: impl FnOnce() -> Vec<Named>,
    ) -> bool {
        let reach = |others: &BTreeSet<Named>| {
            let mut reached = vec![change.before.clone()];
            let mut next = 0;
            while let Some(from) = reached.get(next).cloned() {
                let (exact, inexact): (Vec<&SignedChange>, Vec<_>) =
                    reviews.iter().partition(|review| review.before == from);
                let is_same_edit = |to: &&Named| {
                    self.patch_digest(&from, to).is_some_and(|patch| {
                        inexact.iter().any(|review| review.patches.contains(&patch))
                    })
                };
                let ends = exact
                    .iter()
                    .map(|review| &review.after)
                    .chain(others.iter().filter(|to| !reached.contains(to)).filter(is_same_edit));
                let ends: BTreeSet<_> =
                    ends.filter(|end| !reached.contains(end)).cloned().collect();
                reached.extend(ends);
                next += 1;
            }
            reached.contains(&change.after)
        };
        let others = || {
            let signed = reviews.iter().map(|review| review.before.clone());
            [change.after.clone()]
                .into_iter()
                .chain(signed)
                .chain(history())
                .take(MOST_VERSIONS)
                .collect()
        };
        !reviews.is_empty() && (reach(&BTreeSet::new()) || reach(&others()))
    }
}
