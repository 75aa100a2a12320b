//! The branch's commits that a person signed with a key that the base lists for commits.

use phaselock_gate::Class;

use super::{
    blobs::Blobs,
    history::Commit,
    policy::Policy,
    voucher::{Vouched, Voucher},
};
use crate::{
    error::Result,
    project::classes::classify,
    sys::clock::{now, timestamp},
};

/// The oldest first. A merge answers for nothing, as its changes are other commits' work. Nor does
/// a commit answer for Phaselock's own settings, or its key could list one that signs reviews.
pub fn among(
    commits: &[Commit],
    policy: &Policy,
    blobs: &Blobs,
    notes: &mut Vec<String>,
) -> Result<Vec<Vouched>> {
    let objects: Vec<_> = commits.iter().map(|commit| format!("commit {}", commit.id)).collect();
    blobs.load(objects.iter().map(String::as_str))?;
    let (checked_at, mut signed) = (timestamp(now()), Vec::new());
    for (commit, object) in commits.iter().zip(&objects).rev() {
        let Some(content) = blobs.content(object) else { continue };
        let text = String::from_utf8_lossy(&content);
        let headers = |name: &'static str| {
            let lines = text.split('\n').take_while(|line| !line.is_empty());
            lines.filter_map(move |line| line.strip_prefix(name))
        };
        if headers("parent ").count() != 1 {
            continue;
        }
        match policy.roster.committer(&content, &checked_at) {
            Some(Ok(signer)) => {
                let seconds = headers("author ").find_map(|it| it.rsplit(' ').nth(1)?.parse().ok());
                let time = timestamp(u64::from(seconds.unwrap_or(0_u32)) * 1000);
                let mut changes = commit.changes.clone();
                changes.retain(|change| classify(&change.path) != Class::Protected);
                let by = Voucher::Commit { signer: signer.into(), commit: commit.id.clone(), time };
                signed.push(Vouched { by, changes });
            }
            Some(Err(error)) => {
                notes.push(format!("the commit {:.12} does not count: {error}", commit.id));
            }
            None => {}
        }
    }
    Ok(signed)
}
