//! What has changed since a slice opened.

use phaselock_gate::Class;

use crate::{
    access::targets,
    error::Result,
    layout::{GATES, is_under},
    project::{Project, classes::classify},
    state::{ActivePlan, command::Writable},
    tree::{
        compare::{self, Change},
        snapshot,
    },
};

/// The changes since the slice opened: its own, and the names of the others.
pub fn so_far(project: &Project, active: &ActivePlan) -> Result<(Vec<Change>, Vec<String>)> {
    let writable = Writable::of(active);
    let mut changes = compare::changes_since(project, &snapshot::load(project, &active.baseline)?)?;
    let keys = project.home().keys();
    changes.retain(|change| {
        classify(&change.path) != Class::Draft
            && !is_under(&change.path, GATES)
            && !project.root.join(&change.path).starts_with(&keys)
    });
    let (own, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| {
        active.joined.contains(&change.path) || targets::opens(project, &writable, &change.path)
    });
    Ok((own, others.into_iter().map(|change| change.path).collect()))
}
