//! The reviews that count: new since the base, and signed for this project by an allowed key.

use phaselock_gate::{SignedChange, Signers, Statement};

use super::base::Base;
use crate::{
    config::Config,
    error::{Error, Result},
    layout::{CONFIG, GATES, SIGNERS, gate_path, is_under},
    plan::signing,
    project::Project,
};

/// The keys that the base lists, so that a branch cannot add its own; or else this machine's.
fn signers(project: &Project, base: &Base, notes: &mut Vec<String>) -> Result<Signers> {
    let listed = base.tip.as_ref().and_then(|tip| project.git().show(tip, SIGNERS));
    let listed = Signers::parse(&listed.unwrap_or_default()).map_err(Error::within(SIGNERS))?;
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

/// A gate file that differs from the base.
pub struct GateFile {
    pub path: String,
    pub text: String,
    /// The base has a file under this name.
    pub is_in_base: bool,
}

pub fn is_gate_file(path: &str) -> bool {
    is_under(path, GATES) && path.ends_with(".approved")
}

/// The signed changes, the oldest first. `notes` gets the reason for each gate file that does not
/// count.
pub fn among(
    project: &Project,
    base: &Base,
    gates: Vec<GateFile>,
    notes: &mut Vec<String>,
) -> Result<Vec<SignedChange>> {
    let signers = signers(project, base, notes)?;
    let config =
        base.tip.as_ref().and_then(|tip| Config::parse(&project.git().show(tip, CONFIG)?).ok());
    let id = config.map_or(project.config.id.clone(), |config| config.id);
    let mut reviews = Vec::new();
    for GateFile { path, text, is_in_base } in gates {
        match Statement::verify(&text, &signers) {
            Ok(review) if review.changes.is_empty() => {}
            // A review that the base already has is spent, even if its file is moved or re-wrapped.
            Ok(review)
                if review.project != id
                    || is_in_base
                    || gate_path(&review.plan, &review.gate) != path =>
            {
                notes.push(format!(
                    "{path} does not count: it was made for another project or an earlier change"
                ));
            }
            Ok(review) => reviews.push(review),
            Err(error) => notes.push(format!("{path} does not count: {error}")),
        }
    }
    reviews.sort_by(|a, b| a.time.cmp(&b.time));
    Ok(reviews.into_iter().flat_map(|review| review.changes).collect())
}
