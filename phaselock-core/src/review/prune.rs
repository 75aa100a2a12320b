//! Removes the gate files that the base already has. Its history keeps them, and keeps them spent.

use std::collections::BTreeSet;

use crate::{
    error::{Result, refuse},
    layout::{GATES, NO_PLAN, PLANS, gate_path, plan_path},
    ledger::base,
    plan::signing::PLAN_GATE,
    project::Project,
    state::{journal, store},
    sys::files,
};

/// Gives the removed files. A finished plan goes with its gate files, since without them it would
/// wait for approval again.
pub fn prune(project: &Project, base: &str) -> Result<Vec<String>> {
    let (git, fork) = (project.git(), base::named(project, base, "HEAD")?.fork.unwrap_or_default());
    let in_base = git.names_for(&["ls-tree", "-r", "-z", "--name-only", &fork], &[GATES, PLANS])?;
    let changed = git.differing(&[&fork]);
    let kept_as_is: BTreeSet<_> = in_base.iter().filter(|path| !changed.contains(*path)).collect();
    let on_disk = files::files_below(&project.root.join(GATES)).map(|file| project.relative(&file));
    let on_disk: Vec<_> = on_disk.filter(|path| path.ends_with(".approved")).collect();
    // Gate files look alike, so git takes a removed and an added one for a rename, and two
    // branches that rename one file conflict.
    if let Some(own) = on_disk.iter().find(|path| !kept_as_is.contains(path)) {
        return refuse(format!(
            "{own} is not in {base} yet; prune on a branch of its own, so that it conflicts with \
             no other"
        ));
    }
    let state = store::current(project)?;
    let is_finished = |plan: &&str| {
        *plan == NO_PLAN
            || (kept_as_is.contains(&gate_path(plan, PLAN_GATE))
                && !changed.contains(&plan_path(plan))
                && state.decisions.plans.iter().all(|active| active.name != *plan)
                && (!project.plan_file(plan).exists()
                    || base::start_if_unfinished(project, plan).is_none()))
    };
    let plans: BTreeSet<_> = on_disk.iter().filter_map(|path| plan_of(path)).collect();
    let finished: BTreeSet<_> = plans.into_iter().filter(is_finished).collect();
    let gates = on_disk.iter().filter(|path| plan_of(path).is_some_and(|it| finished.contains(it)));
    let texts = finished.iter().map(|plan| plan_path(plan)).filter(|it| kept_as_is.contains(it));
    let removed: Vec<_> = texts.chain(gates.cloned()).collect();
    for path in &removed {
        files::remove_with_folders(&project.file(path), &project.root)?;
    }
    journal::log(project, "prune", &format!("{} files that {base} has", removed.len()));
    Ok(removed)
}

fn plan_of(gate_file: &str) -> Option<&str> {
    Some(gate_file.strip_prefix(GATES)?.strip_prefix('/')?.split_once('/')?.0)
}
