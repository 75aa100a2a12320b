//! Proof, from git alone, that every change was reviewed.

use serde::Serialize;

use super::{
    file_diff::{self, AtOpening},
    handoff::Evidence,
    pending::{Pending, Subject},
    view::Review,
};
use crate::{
    error::Result,
    ledger::{
        base,
        unreviewed::{self, Compare, Ledger, LedgerFile},
    },
    project::Project,
    text::{digest, json},
};

/// Which changes since a base are covered by signed reviews.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Changed files that reviews cover.
    pub covered: Vec<String>,
    /// Changed files that they do not. With none, the check passes.
    pub uncovered: Vec<String>,
    /// Gate files that do not count, and limits of the result.
    pub notes: Vec<String>,
}

/// `head` is a commit or a tree; without it, the work tree is checked.
fn ledger_since<'a>(project: &'a Project, base: &str, head: Option<&str>) -> Result<Ledger<'a>> {
    let git = project.git();
    git.commit(base)?;
    let commit =
        head.and_then(|head| git.commit(head).ok()).map_or_else(|| git.commit("HEAD"), Ok)?;
    let tree_of = |head: &str| {
        let words =
            ["rev-parse", "-q", "--verify", "--end-of-options", &format!("{head}^{{tree}}")];
        git.line(&words).or_else(|_| git.commit(head))
    };
    let tree = head.map(tree_of).transpose()?;
    let side =
        tree.as_ref().map_or(Compare::WorkTree, |tree| Compare::Tree { tree, commit: &commit });
    unreviewed::read(project, base::named(project, base, &commit)?, side)
}

pub fn verify(project: &Project, base: &str, head: Option<&str>) -> Result<Verification> {
    let Ledger { files, notes, .. } = ledger_since(project, base, head)?;
    let changed = files.into_iter().filter(LedgerFile::differs_from_base);
    let (covered, uncovered): (Vec<_>, Vec<_>) = changed.partition(LedgerFile::is_reviewed);
    let [covered, uncovered] =
        [covered, uncovered].map(|files| files.into_iter().map(|file| file.path).collect());
    Ok(Verification { covered, uncovered, notes })
}

/// The changes since `base` that no review covers, for a person to sign.
pub fn pending_diff(project: &Project, base: &str) -> Result<Option<Pending>> {
    let ledger = ledger_since(project, base, None)?;
    let signed = ledger.changes_to_sign(&Vec::from_iter(ledger.unreviewed()))?;
    if signed.is_empty() {
        return Ok(None);
    }
    let shown = |change| file_diff::of_signed(&ledger.blobs, change, AtOpening::Unknown);
    let mut files = signed.iter().map(shown).collect::<Result<Vec<_>>>()?;
    super::shop_files::explain(project, &mut files);
    let review = Review {
        title: format!("Changes since {base} that no review covers"),
        state: "in_review",
        files,
        evidence: Evidence { problems: ledger.notes.clone(), ..Evidence::default() },
        base: ledger.base.fork.clone(),
        signed,
        ..Review::default()
    };
    Ok(Some(Pending::new(digest(json(&review.signed)), Subject::Diff(review))))
}
