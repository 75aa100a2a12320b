//! Tells a person, before they sign, that CI will not count their key.

use phaselock_gate::Signers;

use super::pending::{Pending, Subject};
use crate::{layout::SIGNERS, ledger::base, plan::signing, project::Project, state::store};

/// Adds the warning, if one is due, to something whose approval is signed.
pub fn added_to(project: &Project, pending: Pending) -> Pending {
    match pending.subject {
        Subject::Strays(_) | Subject::Request(_) => pending,
        _ => Pending { warning: of_key_in_use(project), ..pending },
    }
}

fn of_key_in_use(project: &Project) -> Option<String> {
    let base = base::of_work_tree(project, &store::read(project).ok()?).ok()?;
    let in_base = base.tip.and_then(|tip| project.git().show(&tip, SIGNERS));
    let in_base = Signers::parse(&in_base.unwrap_or_default()).ok()?;
    let here = Signers::parse(&signing::listed_signers(project).ok()?).ok()?;
    let own = signing::own_key(project).and_then(|(_, public)| Signers::parse(&public).ok());
    let key = match own.filter(|own| here.overlaps(own)) {
        Some(own) => own,
        None => Signers::parse(&signing::default_signer(project)).ok()?,
    };
    // Until the base lists anyone, the list that is about to be merged is the best guide.
    let accepted = if in_base.is_empty() { &here } else { &in_base };
    if accepted.is_empty() || accepted.overlaps(&key) {
        return None;
    }
    let repair = match here.overlaps(&key) {
        true => "It is listed on this branch only, so have that change merged first.",
        false => {
            "Run `phaselock signers add KEY.pub` with your own key, and have a listed signer \
             review and merge that change if the key is new."
        }
    };
    Some(format!(
        "CI will not count this approval: your key is not among the signers that {} accepts in \
         {SIGNERS}. {repair}",
        base.name
    ))
}
