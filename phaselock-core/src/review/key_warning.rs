//! Tells a person, before they sign, that CI will not count their key.

use phaselock_gate::{KeyUse, Listing, Roster, Signers};

use super::pending::{Pending, Subject};
use crate::{
    layout::SIGNERS,
    ledger::base,
    plan::signing,
    project::Project,
    state::store,
    sys::clock::{now, timestamp},
};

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
    let here = signing::listed_signers(project).ok()?;
    let listed = Signers::parse(&here).ok()?;
    let own = signing::own_key(project).map(|(_, public)| public);
    let own = own.filter(|own| Signers::parse(own).is_ok_and(|own| listed.overlaps(&own)));
    let key = own.unwrap_or_else(|| signing::default_signer(project));
    let [key, in_base, here] =
        [key, in_base.unwrap_or_default(), here].map(|it| Roster::parse(&it));
    let key = key.ok()?.listings().first().map(Listing::public).unwrap_or_default();
    let repair = repair(&key, &in_base.ok()?, &here.ok()?, &timestamp(now()))?;
    Some(format!(
        "CI will not count this approval: your key is not among the signers that {} accepts in \
         {SIGNERS}. {repair}",
        base.name
    ))
}

/// What the holder of `key` must do, or none if it counts at `time`.
fn repair(key: &str, in_base: &Roster, here: &Roster, time: &str) -> Option<&'static str> {
    // Until the base lists anyone, the list that is about to be merged is the best guide.
    let accepted = if in_base.listings().is_empty() { here } else { in_base };
    let has_ended = |roster: &Roster| {
        let is_it = |it: &&Listing| it.public() == key && it.is_for(KeyUse::Reviews);
        roster.listings().iter().filter(is_it).map(|it| it.has_ended(time)).max()
    };
    match (has_ended(accepted), has_ended(here)) {
        _ if accepted.listings().is_empty() => None,
        (Some(false), _) => None,
        (Some(true), _) => Some("It has expired or was withdrawn, so have a new key listed."),
        (None, Some(false)) => Some("It is listed on this branch only, so have that merged first."),
        (None, _) => Some(
            "Run `phaselock signers add KEY.pub` with your own key, and have a listed signer \
             review and merge that change if the key is new.",
        ),
    }
}
