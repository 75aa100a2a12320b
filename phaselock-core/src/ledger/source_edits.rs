//! Notes a command's edits of the rule sources, and puts the agent's edits in force once reviewed.

use super::unreviewed::{self, Ledger};
use crate::{
    error::Result,
    layout::is_under,
    project::Project,
    rules::sources::{edits, summary},
    state::store,
    tree::{
        compare::Change,
        version::{self, Mode, Version},
    },
};

/// Notes a change that a command made, or may have made.
pub fn note(project: &Project, change: &Change) -> Result<()> {
    if !edits::are_kept(project, &change.path) {
        return Ok(());
    }
    let text = |side: &Option<Version>| {
        let text = version::text(project, side.as_ref()).unwrap_or_default();
        let is_link = side.as_ref().is_some_and(|side| side.mode == Mode::Link);
        if is_link { edits::text_of_link(&text) } else { text }
    };
    edits::note(project, &change.path, &text(&change.before), Some(&text(&change.after)))
}

/// Looks for reviews that were made elsewhere, if an edit waits for one.
pub fn catch_up(project: &Project) {
    if summary::current(project, false).has_withheld {
        forget_reviewed(project);
    }
}

/// Forgets the edits that a person has reviewed. If that fails they stay out of force, and the next
/// prompt tries again.
pub fn forget_reviewed(project: &Project) {
    if edits::load(project).is_ok_and(|edits| edits.files.is_empty()) {
        return;
    }
    let ledger = store::read(project).and_then(|state| unreviewed::of_work_tree(project, &state));
    let Ok(ledger) = ledger else { return };
    let _ = edits::update(project, |all| {
        for path in Vec::from_iter(all.files.keys().cloned()) {
            // An edit that is not in the file may be in the stash, or on another branch.
            let is_present = all.taken_out(project, &path).is_some();
            let Some(edits) = all.files.get_mut(&path).filter(|_| is_present) else { continue };
            if ledger.unreviewed().all(|file| !is_under(&path, &file.path)) {
                edits.clear();
            } else if let Some(seen) = last_reviewed(&ledger, &path)
                && let Some(last) = edits.iter().position(|it| it.after.as_ref() == Some(&seen))
            {
                edits.drain(..=last);
            }
        }
    });
}

fn last_reviewed(ledger: &Ledger, path: &str) -> Option<String> {
    let file = ledger.files.iter().find(|file| file.path == path)?;
    let version = ledger.changes_to_sign(&[file]).ok()?.pop()?.before?;
    Some(edits::plain(&String::from_utf8_lossy(&ledger.blobs.content(&version)?)))
}
