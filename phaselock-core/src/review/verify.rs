//! Proof, from git alone, that every change was reviewed.

use phaselock_gate::{Class, SignedChange, Signers, Statement};
use serde::Serialize;

use super::{
    file_diff::FileDiff,
    pending::{Pending, Subject},
    view::Review,
};
use crate::{
    config::Config,
    error::{Error, Result},
    layout::{CONFIG, GATES, SIGNERS, gate_path, is_under},
    ledger::coverage,
    plan::signing,
    project::{Project, classes::classify, local},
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

/// The work tree as git would commit it, leaving the real index alone.
fn work_tree(project: &Project) -> Result<String> {
    let scratch = local::scratch(project)?;
    let index = scratch.path().join("index");
    let git = project.git().with_index(&index);
    // From the staged entries, without the flags and times by which git would skip a file.
    let entries = project.git().feed(&["ls-files", "-z", "--stage", "--full-name", ":/"], &[])?;
    git.feed(&["update-index", "-z", "--index-info"], &entries)?;
    git.text(&["add", "--all", "--", "."])?;
    git.line(&["write-tree"])
}

fn signers_at(project: &Project, base: &str, notes: &mut Vec<String>) -> Result<Signers> {
    let listed = Signers::parse(&project.git().show(base, SIGNERS).unwrap_or_default())
        .map_err(Error::within(SIGNERS))?;
    if !listed.is_empty() {
        return Ok(listed);
    }
    notes.push(format!(
        "the base lists no signers in {SIGNERS}, so this used your local key, and \
     proves nothing to others"
    ));
    let own = signing::own_key(project).map(|(_, public)| public).unwrap_or_default();
    Signers::parse(&format!("{}\n{own}", signing::default_signer(project)))
        .map_err(Error::within(project.home().keys()))
}

pub fn verify(
    project: &Project,
    base: &str,
    head: Option<&str>,
) -> Result<(Verification, Vec<SignedChange>)> {
    let (git, mut outcome) = (project.git(), Verification::default());
    let base = git.commit(base)?;
    let tip = head.and_then(|head| git.commit(head).ok()).map_or_else(|| git.commit("HEAD"), Ok)?;
    let tree_of = |head: &str| {
        git.line(&["rev-parse", "-q", "--verify", "--end-of-options", &format!("{head}^{{tree}}")])
            .or_else(|_| git.commit(head))
    };
    let tree = head.map_or_else(|| work_tree(project), tree_of)?;
    let fork = git.line(&["merge-base", &base, &tip]).map_err(|_| {
        Error::Invalid(
            "the base shares no history with this branch; in CI, fetch the full history".into(),
        )
    })?;
    let signers = signers_at(project, &base, &mut outcome.notes)?;
    let id = git
        .show(&base, CONFIG)
        .and_then(|text| Config::parse(&text).ok())
        .map_or(project.config.id.clone(), |config| config.id);
    let changes = coverage::raw_changes(&git.names(&[
        "diff-tree",
        "-r",
        "-z",
        "--no-renames",
        "--relative",
        "--ignore-submodules=none",
        &fork,
        &tree,
    ])?);
    let is_gate =
        |change: &SignedChange| is_under(&change.path, GATES) && change.path.ends_with(".approved");
    let (gates, changes): (Vec<_>, Vec<_>) = changes
        .into_iter()
        .filter(|change| classify(&change.path) != Class::Draft)
        .partition(is_gate);
    let mut reviews = Vec::new();
    // A review that the base already has is spent, even if its file is moved or re-wrapped.
    for gate in gates {
        let Some(text) = gate.after.and_then(|version| coverage::blob(project, &version)) else {
            continue;
        };
        match Statement::verify(&String::from_utf8_lossy(&text), &signers) {
            Ok(statement) if statement.changes.is_empty() => {}
            Ok(statement)
                if statement.project != id
                    || gate.before.is_some()
                    || gate_path(&statement.plan, &statement.gate) != gate.path =>
            {
                outcome.notes.push(format!(
                    "{} does not count: it was made for another project or an earlier change",
                    gate.path
                ));
            }
            Ok(statement) => reviews.extend(statement.changes),
            Err(error) => outcome.notes.push(format!("{} does not count: {error}", gate.path)),
        }
    }
    let mut uncovered = Vec::new();
    for change in changes {
        let history = || coverage::history(project, &change.path, &format!("{fork}..{tip}"));
        let own: Vec<_> = reviews.iter().filter(|review| review.path == change.path).collect();
        if coverage::is_covered(project, &change, &own, history) {
            outcome.covered.push(change.path);
        } else {
            outcome.uncovered.push(change.path.clone());
            uncovered.push(change);
        }
    }
    Ok((outcome, uncovered))
}

/// The changes since `base` that no review covers, for a person to sign.
pub fn pending_diff(project: &Project, base: &str) -> Result<Option<Pending>> {
    let (verification, mut signed) = verify(project, base, None)?;
    let side = |version: &Option<String>| {
        let mode = |version: &str| {
            ["100755", "120000", "160000"]
                .into_iter()
                .find(|mode| version.starts_with(mode))
                .unwrap_or("100644")
        };
        version.as_ref().map(|version| {
            (
                mode(version),
                coverage::blob(project, version).or_else(|| Some(version.clone().into_bytes())),
            )
        })
    };
    let mut review = Review {
        title: format!("Changes since {base} that no review covers"),
        state: "in_review",
        ..Review::default()
    };
    for change in &mut signed {
        change.patches.extend(coverage::patch_digest(project, &change.before, &change.after));
        review.files.push(FileDiff::new(
            &change.path,
            true,
            side(&change.before),
            side(&change.after),
        ));
    }
    review.evidence.problems = verification.notes;
    let digest = digest(json(&signed));
    Ok((!signed.is_empty())
        .then_some(Pending { digest, subject: Subject::Diff(Review { signed, ..review }) }))
}
