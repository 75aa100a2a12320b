//! The one answer to what is unreviewed, for `status`, `review`, `slice done` and `verify`:
//!
//! ```text
//! unreviewed = work tree − (base + signed reviews)
//! ```

use std::collections::{BTreeMap, HashMap, HashSet};

use phaselock_gate::{Class, SignedChange};

use super::{
    base::{self, Base},
    blobs::{self, Blobs, GitVersion},
    chain::{self, MOST_VERSIONS, Reviewed},
    signed_reviews::{self, GateFile},
    staging,
};
use crate::{
    error::Result,
    layout::GATES,
    project::{Project, classes::classify},
    state::State,
    sys::files,
};

/// Every file that differs from the base, or that a review since the base has changed.
pub struct Ledger<'a> {
    pub base: Base,
    pub files: Vec<LedgerFile>,
    /// Gate files that do not count, and limits of the result.
    pub notes: Vec<String>,
    pub blobs: Blobs<'a>,
}

pub struct LedgerFile {
    pub path: String,
    pub now: GitVersion,
    reviewed: Reviewed,
}

impl LedgerFile {
    pub fn differs_from_base(&self) -> bool {
        self.reviewed.versions[0] != self.now
    }

    pub fn is_in_base(&self) -> bool {
        self.reviewed.versions[0].is_some()
    }

    pub fn is_reviewed(&self) -> bool {
        self.reviewed.versions.contains(&self.now)
    }

    /// Whether it is not as a person last saw it, which holds too if a reviewed change was undone.
    pub fn has_news(&self) -> bool {
        self.reviewed.last != self.now
    }
}

impl Ledger<'_> {
    pub fn unreviewed(&self) -> impl Iterator<Item = &LedgerFile> {
        self.files.iter().filter(|file| !file.is_reviewed())
    }

    /// What a review of these work-tree files shows and signs: the change since a person last saw
    /// each.
    pub fn changes_to_sign(&self, files: &[&LedgerFile]) -> Result<Vec<SignedChange>> {
        self.blobs.load_work_tree(files.iter().map(|file| (&*file.path, &file.now)))?;
        self.blobs.load(
            files.iter().flat_map(|file| &file.reviewed.versions).flatten().map(String::as_str),
        )?;
        Ok(files.iter().map(|file| self.change_to_sign(file)).collect())
    }

    fn change_to_sign(&self, file: &LedgerFile) -> SignedChange {
        let Reviewed { versions, last } = &file.reviewed;
        // Git may have dropped a version that was never committed. The base is always there.
        let is_readable = last.as_ref().is_none_or(|last| self.blobs.content(last).is_some());
        let before = if is_readable { last } else { &versions[0] };
        let mut change = blobs::change(&file.path, before.clone(), file.now.clone());
        // A squash joins this edit to the reviewed ones before it, so each such sum is signed too.
        let starts = versions.iter().take(MOST_VERSIONS).filter(|start| **start != file.now);
        change.patches =
            starts.filter_map(|start| self.blobs.edit_digest(start, &file.now)).collect();
        change
    }
}

/// What is compared with the base.
#[derive(Clone, Copy)]
pub enum Compare<'a> {
    /// The work tree as git would commit it.
    WorkTree,
    /// The same, with the gate files that git ignores too: a team may keep them out of git.
    WorkTreeAndIgnoredGates,
    /// A tree, and the commit whose history leads to it.
    Tree { tree: &'a str, commit: &'a str },
}

/// The ledger of the work tree, from its own base.
pub fn of_work_tree<'a>(project: &'a Project, state: &State) -> Result<Ledger<'a>> {
    read(project, base::of_work_tree(project, state)?, Compare::WorkTreeAndIgnoredGates)
}

/// The same as it will be once the queued changes have been signed.
pub fn after_queue<'a>(
    project: &'a Project,
    state: &State,
    queued: Vec<SignedChange>,
) -> Result<Ledger<'a>> {
    read_with(
        project,
        base::of_work_tree(project, state)?,
        Compare::WorkTreeAndIgnoredGates,
        queued,
    )
}

pub fn read<'a>(project: &'a Project, base: Base, side: Compare) -> Result<Ledger<'a>> {
    read_with(project, base, side, Vec::new())
}

fn read_with<'a>(
    project: &'a Project,
    base: Base,
    side: Compare,
    assumed: Vec<SignedChange>,
) -> Result<Ledger<'a>> {
    let (blobs, mut notes, fork) = (Blobs::new(project), Vec::new(), base.fork.as_deref());
    let (mut changes, tip) = match side {
        Compare::Tree { tree, commit } => {
            (tree_changes(project, fork.unwrap_or(commit), tree)?, commit)
        }
        _ => (staging::changes_since(project, fork)?, "HEAD"),
    };
    changes.retain(|change| !is_draft(change));
    let (gates, mut changes): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| signed_reviews::is_gate_file(&change.path));
    let gates = gate_files(project, &blobs, &gates, side)?;
    let mut reviews = signed_reviews::among(project, &base, gates, &mut notes)?;
    reviews.extend(assumed);
    let mut by_path = BTreeMap::<&str, Vec<&SignedChange>>::new();
    reviews.iter().for_each(|review| by_path.entry(&review.path).or_default().push(review));
    let changed: HashSet<_> = changes.iter().map(|change| &*change.path).collect();
    let undone: Vec<_> = by_path.keys().copied().filter(|path| !changed.contains(path)).collect();
    changes.extend(unchanged(project, fork, &undone)?);
    let reviews_of =
        |change: &SignedChange| by_path.get(&*change.path).map_or(&[][..], Vec::as_slice);
    let exact =
        |change: &SignedChange| chain::follow(&change.before, reviews_of(change), &[], |_, _| None);
    // Reviews that start from a version which the chain does not reach were made before a rebase.
    let is_rebased = |change: &&SignedChange| {
        let reached = exact(change).versions;
        !reached.contains(&change.after)
            && reviews_of(change).iter().any(|review| !reached.contains(&review.before))
    };
    if !matches!(side, Compare::Tree { .. }) {
        blobs.load_work_tree(
            changes.iter().filter(is_rebased).map(|change| (&*change.path, &change.after)),
        )?;
    }
    let mut files = Vec::new();
    for change in &changes {
        let reviewed = if is_rebased(&change) {
            let others = other_versions(project, change, reviews_of(change), fork, tip);
            blobs.load(others.iter().flatten().map(String::as_str))?;
            chain::follow(&change.before, reviews_of(change), &others, |from, to| {
                blobs.edit_digest(from, to)
            })
        } else {
            exact(change)
        };
        files.push(LedgerFile { path: change.path.clone(), now: change.after.clone(), reviewed });
    }
    Ok(Ledger { base, files, notes, blobs })
}

/// A plan needs no review, but a link or a submodule under a plan's name does.
fn is_draft(change: &SignedChange) -> bool {
    classify(&change.path) == Class::Draft && change.after.as_deref().is_none_or(blobs::is_regular)
}

fn tree_changes(project: &Project, fork: &str, tree: &str) -> Result<Vec<SignedChange>> {
    let flags = ["diff-tree", "-r", "-z", "--no-renames", "--relative", "--ignore-submodules=none"];
    Ok(blobs::raw_changes(&project.git().names(&[&flags[..], &[fork, tree]].concat())?))
}

/// Files that are as the base has them, each as a change from that version to itself.
fn unchanged(project: &Project, fork: Option<&str>, paths: &[&str]) -> Result<Vec<SignedChange>> {
    let listed =
        fork.map(|fork| project.git().names_for(&["ls-tree", "-z", fork], paths)).transpose()?;
    let versions = listed.iter().flatten().filter_map(|entry| {
        let (fields, path) = entry.split_once('\t')?;
        Some((path, format!("{} {}", fields.split(' ').next()?, fields.split(' ').nth(2)?)))
    });
    let versions: HashMap<_, _> = versions.collect();
    let as_change =
        |path: &&str| blobs::change(path, versions.get(path).cloned(), versions.get(path).cloned());
    Ok(paths.iter().map(as_change).collect())
}

fn gate_files(
    project: &Project,
    blobs: &Blobs,
    changes: &[SignedChange],
    side: Compare,
) -> Result<Vec<GateFile>> {
    let on_disk = |path: &str| files::read_source(&project.file(path));
    if matches!(side, Compare::Tree { .. }) {
        blobs.load(changes.iter().filter_map(|change| change.after.as_deref()))?;
    }
    let read = |change: &SignedChange| {
        let version = change.after.as_deref().filter(|version| blobs::is_regular(version))?;
        let text = match side {
            Compare::Tree { .. } => String::from_utf8_lossy(&blobs.content(version)?).into_owned(),
            _ => on_disk(&change.path)?,
        };
        Some(GateFile { path: change.path.clone(), text, is_in_base: change.before.is_some() })
    };
    let mut gates: Vec<_> = changes.iter().filter_map(read).collect();
    if matches!(side, Compare::WorkTreeAndIgnoredGates) && project.root.join(GATES).exists() {
        let flags = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
        let ignored = project.git().names_for(&flags, &[GATES])?.into_iter();
        gates.extend(
            ignored.filter_map(|path| {
                Some(GateFile { text: on_disk(&path)?, path, is_in_base: false })
            }),
        );
    }
    Ok(gates)
}

/// The versions that a review's edit may lead to after a rebase: the present one, those that
/// reviews start from, and those in the branch's commits.
fn other_versions(
    project: &Project,
    change: &SignedChange,
    reviews: &[&SignedChange],
    fork: Option<&str>,
    tip: &str,
) -> Vec<GitVersion> {
    let range = fork.map_or(tip.to_owned(), |fork| format!("{fork}..{tip}"));
    let log = ["log", "-m", "-z", "--raw", "--no-abbrev", "--no-renames", "--format=", &range];
    let commits =
        blobs::raw_changes(&project.git().names_for(&log, &[&change.path]).unwrap_or_default());
    let signed = reviews.iter().map(|review| review.before.clone());
    let all = [change.after.clone()]
        .into_iter()
        .chain(signed)
        .chain(commits.into_iter().map(|step| step.after));
    let mut seen = HashSet::new();
    all.filter(|version| seen.insert(version.clone())).take(MOST_VERSIONS).collect()
}
