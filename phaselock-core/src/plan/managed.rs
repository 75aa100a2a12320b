//! Files that no plan or grant opens, because they belong to a tool.

use phaselock_gate::{Class, next_step_for_managed};
use phaselock_slice::Pattern;

use crate::project::{Project, classes::classify};

/// Why the gate would deny edits of these files whatever is approved, and what to do instead.
pub fn fault(project: &Project, files: &Pattern) -> Option<String> {
    let path = files.as_str();
    let is_ignored = || project.git().ignored([path].into_iter()).is_ok_and(|it| !it.is_empty());
    (files.fault().is_none() && classify(path) == Class::ToolManaged && is_ignored()).then(|| {
        let next = next_step_for_managed(path);
        format!("belongs to the tool that generates it, and no plan or grant opens it; {next}")
    })
}
