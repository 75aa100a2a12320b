//! Signed changes: how they are made, and when they cover a file's change.
//!
//! A file's version is written `MODE BLOB`, as git names it.

use std::collections::BTreeSet;

use phaselock_gate::{SignedChange, Signers, Statement};

use crate::{
    error::Result,
    layout::{GATES, gate_path},
    plan::signing,
    project::Project,
    sys::{
        clock::{now, timestamp},
        files,
    },
    text::{digest, json},
    tree::{
        compare::Change,
        diff,
        version::{self, Mode, Version},
    },
};

/// Reviews outside any plan are kept under this name.
const NO_PLAN: &str = "_changes";

/// Of one file, in one search for a chain of reviews.
const MOST_VERSIONS: usize = 40;

type Named = Option<String>;

/// Reads `:MODE MODE BLOB BLOB STATUS`, then the path, from git's raw format.
pub fn raw_changes(records: &[String]) -> Vec<SignedChange> {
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

pub fn blob(project: &Project, version: &str) -> Option<Vec<u8>> {
    project.git().feed(&["cat-file", "blob", version.split_once(' ')?.1], &[]).ok()
}

fn name_in_git(project: &Project, path: &str, version: Option<&Version>) -> Result<Named> {
    let Some(version) = version else { return Ok(None) };
    let filters =
        if version.mode == Mode::Link { "--no-filters".into() } else { format!("--path={path}") };
    let id = match version.mode {
        Mode::Unsaved => project.git().feed(&["hash-object", "--", path], &[]).unwrap_or_default(),
        _ => project.git().feed(
            &["hash-object", "-w", "--stdin", &filters],
            &version::content(project, Some(version))?,
        )?,
    };
    Ok(Some(format!("{} {}", version.mode.in_git(), String::from_utf8_lossy(&id).trim())))
}

/// The edit itself, with three lines of context and no line numbers.
pub fn patch_digest(project: &Project, before: &Named, after: &Named) -> Option<String> {
    let (before, after) = (before.as_ref()?, after.as_ref()?);
    let (old, new) = (blob(project, before)?, blob(project, after)?);
    Some(edit_digest([before.split(' ').next()?, after.split(' ').next()?], &old, &new))
}

pub fn signed_changes(project: &Project, changes: &[Change]) -> Result<Vec<SignedChange>> {
    let signers = Signers::parse(&signing::local_signers(project)?).unwrap_or_default();
    let gates =
        files::files_below(&project.root.join(GATES)).filter_map(|file| files::read_source(&file));
    let gates = gates.filter(|text| {
        Statement::read_unverified(text).is_some_and(|gate| {
            gate.changes.iter().any(|old| changes.iter().any(|new| new.path == old.path))
        })
    });
    let earlier: Vec<_> = gates
        .filter_map(|text| Statement::verify(&text, &signers).ok())
        .flat_map(|gate| gate.changes)
        .collect();
    let sign = |change: &Change| {
        let mut signed = SignedChange::default();
        signed.path = change.path.clone();
        signed.before = name_in_git(project, &change.path, change.before.as_ref())?;
        signed.after = name_in_git(project, &change.path, change.after.as_ref())?;
        let own: Vec<_> = earlier.iter().filter(|other| other.path == change.path).collect();
        let starts = starts(project, &signed, &own);
        signed.patches =
            starts.iter().filter_map(|start| patch_digest(project, start, &signed.after)).collect();
        Ok(signed)
    };
    changes.iter().map(sign).collect()
}

/// A squash joins an edit to the reviewed ones that led up to it. These are where it may start.
fn starts(project: &Project, edit: &SignedChange, reviews: &[&SignedChange]) -> Vec<Named> {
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
        let history = history(project, &edit.path, "--max-count=6");
        let mut joined = edit.clone();
        joined.after = edit.before.clone();
        for start in &history {
            joined.before = start.clone();
            if !starts.contains(start) && is_covered(project, &joined, reviews, || history.clone())
            {
                starts.push(start.clone());
            }
        }
    }
    starts
}

/// A file's versions in the commits that `git log` selects by `selection`.
pub fn history(project: &Project, path: &str, selection: &str) -> Vec<Named> {
    let words = "--literal-pathspecs log -m -z --raw --no-abbrev --no-renames --format=".split(' ');
    let steps = raw_changes(
        &project
            .git()
            .names(&Vec::from_iter(words.chain([selection, "--", path])))
            .unwrap_or_default(),
    );
    Vec::from_iter(steps.into_iter().map(|step| step.after).collect::<BTreeSet<_>>())
}

pub fn sign_diff(
    project: &Project,
    digest: &str,
    changes: Vec<SignedChange>,
) -> Result<(String, Option<String>)> {
    let gate = format!("{}-{}", timestamp(now()).replace(':', ""), &digest[..8]);
    Ok((gate_path(NO_PLAN, &gate), Some(signing::sign(project, NO_PLAN, &gate, digest, changes)?)))
}

/// Whether reviews lead from the change's start to its end: by exact versions, or by the same
/// edits on other versions, such as those that `history` gives.
pub fn is_covered(
    project: &Project,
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
                patch_digest(project, &from, to).is_some_and(|patch| {
                    inexact.iter().any(|review| review.patches.contains(&patch))
                })
            };
            let ends = exact
                .iter()
                .map(|review| &review.after)
                .chain(others.iter().filter(|to| !reached.contains(to)).filter(is_same_edit));
            let ends: BTreeSet<_> = ends.filter(|end| !reached.contains(end)).cloned().collect();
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

/// Gate files store this digest, so it must never change. `modes` are git's, before and after.
fn edit_digest(modes: [&str; 2], old: &[u8], new: &[u8]) -> String {
    let hunks: Vec<_> = diff::hunks(old, new).into_iter().map(|(_, lines)| lines).collect();
    digest(json(&(modes[0], modes[1], hunks)))
}

#[cfg(test)]
mod tests {
    use super::edit_digest;

    /// Each line of the file is a digest, then an old and a new text with one letter for a line.
    /// Texts of few letters can be aligned in many ways, so a change in how `similar` cuts hunks
    /// shows here. Such a change would break signed reviews: keep the old cutting, not the upgrade.
    #[test]
    fn digests_are_those_that_released_gate_files_hold() {
        let vectors = include_str!("../../tests/frozen/edit-digests.txt");
        let text = |letters: &str| letters.chars().map(|c| format!("{c}\n")).collect::<String>();
        for line in vectors.lines() {
            let [expected, old, new] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
            let found = edit_digest(["100644"; 2], text(old).as_bytes(), text(new).as_bytes());
            assert_eq!(found, expected, "{old} to {new}");
        }
        assert_eq!(vectors.lines().count(), 60);
    }
}
