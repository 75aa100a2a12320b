//! Proof, from git alone, that every change was reviewed.

use serde::Serialize;

use super::{
    file_diff::{self, AtOpening},
    handoff::Evidence,
    pending::{Pending, Subject},
    view::Review,
};
use crate::{
    error::{Result, invalid},
    layout::CONFIG,
    ledger::{
        base,
        coverage::MissingSigners,
        unreviewed::{self, Compare, Ledger, LedgerFile},
        voucher::Voucher,
    },
    project::Project,
    text::{digest, json},
    tree::diff,
};

/// Which changes since a base are covered by signed reviews.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Changed files that reviews or the base's policy cover.
    pub covered: Vec<String>,
    /// Changed files that they do not. With none, the check passes.
    pub uncovered: Vec<String>,
    /// Gate files that do not count, and limits of the result.
    pub notes: Vec<String>,
    /// Why each covered file passes.
    pub files: Vec<CoveredFile>,
    /// What each uncovered file lacks.
    pub gaps: Vec<Gap>,
}

/// A changed file that passes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CoveredFile {
    /// Its path from the project's root.
    pub path: String,
    /// What answers for its change, the oldest first.
    pub by: Vec<Voucher>,
}

/// A changed file that does not pass.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// Its path from the project's root.
    pub path: String,
    /// The first and last line of each uncovered stretch. There are none if the file is removed or
    /// binary, or if only its mode changed.
    pub lines: Vec<[usize; 2]>,
    /// The signatures that its path requires and that it lacks.
    pub missing_signers: Vec<MissingSigners>,
    /// Why it does not pass as an update of dependencies, where it might have.
    pub remark: Option<String>,
    /// The command that closes the gap.
    pub command: String,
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
    let ledger = ledger_since(project, base, head)?;
    let changed = || ledger.files.iter().filter(|file| file.differs_from_base());
    // Nobody can tell what a broken policy requires, so only its repair may pass.
    if let Some(fault) = &ledger.policy_fault
        && changed().any(|file| file.path != CONFIG)
    {
        return invalid(fault.clone());
    }
    let (covered, uncovered): (Vec<_>, Vec<_>) = changed().partition(|file| file.is_reviewed());
    ledger.load(&uncovered)?;
    let explain = |file: &&LedgerFile| CoveredFile {
        path: file.path.clone(),
        by: file.coverage.vouchers.clone(),
    };
    let paths = |files: &[&LedgerFile]| files.iter().map(|file| file.path.clone()).collect();
    Ok(Verification {
        covered: paths(&covered),
        uncovered: paths(&uncovered),
        notes: ledger.notes.clone(),
        files: covered.iter().map(explain).collect(),
        gaps: uncovered.iter().map(|file| gap(&ledger, file, base)).collect(),
    })
}

fn gap(ledger: &Ledger, file: &LedgerFile, base: &str) -> Gap {
    let start = ledger.start_of(file, !file.coverage.missing.is_empty());
    let [old, new] = [start, &file.now].map(|version| ledger.blobs.content(version.as_deref()?));
    let text = new.filter(|new| !new.contains(&0));
    let lines = text.map(|new| diff::changed_lines(&old.unwrap_or_default(), &new));
    let is_plain = base.chars().all(|c| c.is_alphanumeric() || "/-_.~^@".contains(c));
    let base =
        if is_plain { base.to_owned() } else { format!("'{}'", base.replace('\'', r"'\''")) };
    Gap {
        path: file.path.clone(),
        lines: lines.unwrap_or_default(),
        missing_signers: file.coverage.missing.clone(),
        remark: file.coverage.remark.clone(),
        command: format!("phaselock approve --diff {base}"),
    }
}

/// The changes since `base` that no review covers, for a person to sign.
pub fn pending_diff(project: &Project, base: &str) -> Result<Option<Pending>> {
    let ledger = ledger_since(project, base, None)?;
    let signed = ledger.rest_to_sign()?;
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
