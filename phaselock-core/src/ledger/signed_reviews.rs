//! The reviews that count: signed for this project by an allowed key, and never held by the base.

use std::collections::{BTreeSet, HashMap, HashSet};

use phaselock_gate::{SignedChange, Statement};

use super::{
    base::Base,
    blobs::{self, Blobs},
    history,
    policy::Policy,
    spent_sums,
    voucher::{Vouched, Voucher},
};
use crate::{
    error::Result,
    layout::{GATES, gate_path, is_under},
    project::Project,
    sys::clock::{now, timestamp},
};

/// A gate file that differs from the base.
pub struct GateFile {
    pub path: String,
    pub text: String,
}

/// A link or a submodule under a gate file's name is a change like any other.
pub fn is_gate_file(change: &SignedChange) -> bool {
    is_under(&change.path, GATES)
        && change.path.ends_with(".approved")
        && change.after.as_deref().is_none_or(blobs::is_regular)
}

/// The reviews that count, and the files that spent ones name. `notes` gets the reason for each
/// gate file that does not count.
pub fn among(
    project: &Project,
    base: &Base,
    policy: &Policy,
    gates: Vec<GateFile>,
    notes: &mut Vec<String>,
) -> Result<(Vec<Vouched>, BTreeSet<String>)> {
    let (time, mut signed) = (timestamp(now()), Vec::new());
    for GateFile { path, text } in gates {
        match policy.roster.review(&text, &time) {
            Ok((review, _)) if review.changes.is_empty() => {}
            Ok((review, _))
                if review.project != policy.id || gate_path(&review.plan, &review.gate) != path =>
            {
                notes.push(format!(
                    "{path} does not count: it was made for another project or an earlier change"
                ));
            }
            Ok((review, signer)) => signed.push((path, review, signer)),
            Err(error) => notes.push(format!("{path} does not count: {error}")),
        }
    }
    let spent = match &base.tip {
        Some(tip) if !signed.is_empty() => ever_held(project, tip, notes)?,
        _ => HashMap::new(),
    };
    let (mut reviews, mut merged) = (Vec::new(), BTreeSet::new());
    for (path, review, signer) in signed {
        if spent.contains_key(&review.text()) {
            notes.push(format!(
                "{path} does not count: it was made for an earlier change, which the base has had"
            ));
            merged.extend(review.changes.into_iter().map(|change| change.path));
        } else {
            let by = Voucher::review(signer, &review);
            reviews.push(Vouched { by, changes: review.changes });
        }
    }
    let mut changes = Vec::from_iter(reviews.iter_mut().flat_map(|review| &mut review.changes));
    spent_sums::drop(&mut changes, spent.values().flatten());
    Ok((reviews, merged))
}

/// Each statement in the history of `tip`, in one spelling, so that neither the name nor the
/// layout of its file matters, with the changes that it signs.
fn ever_held(
    project: &Project,
    tip: &str,
    notes: &mut Vec<String>,
) -> Result<HashMap<String, Vec<SignedChange>>> {
    if project.git().common_folder().is_some_and(|folder| folder.join("shallow").exists()) {
        notes.push(
            "this clone is shallow, so a review that the base has spent and pruned would go \
             unnoticed; fetch the full history"
                .into(),
        );
    }
    let commits = history::read(project, &[tip], GATES)?;
    let changes = commits.iter().flat_map(|commit| &commit.changes);
    let versions: HashSet<_> = changes.filter_map(|change| change.after.as_deref()).collect();
    let blobs = Blobs::new(project);
    blobs.load(versions.iter().copied())?;
    let statement = |version: &str| {
        let content = blobs.content(version)?;
        let json = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content);
        let first = serde_json::Deserializer::from_slice(json).into_iter::<Statement>().next()?;
        first.ok().map(|statement| (statement.text(), statement.changes))
    };
    Ok(versions.into_iter().filter_map(statement).collect())
}
