//! What the gate is told about one file.

use std::path::Path;

use phaselock_gate::{Class, Cover, Route, Target};
use phaselock_slice::Pattern;

use crate::{
    plan::drafts,
    project::{Project, classes::classify},
    state::command::Writable,
};

fn cover(patterns: &[Pattern], path: &str) -> Cover {
    let covers = patterns.iter().filter(|pattern| pattern.matches(path));
    covers
        .map(|pattern| if pattern.as_str() == path { Cover::Named } else { Cover::Wildcard })
        .max()
        .unwrap_or_default()
}

pub fn target(project: &Project, writable: &Writable, path: &str, route: Route) -> Target {
    let mut target = Target::new(path, route);
    target.class = if Path::new(path).is_absolute() { Class::Protected } else { classify(path) };
    (target.slice, target.grant) = (cover(&writable.files, path), cover(&writable.granted, path));
    if target.slice != Cover::None {
        let needed = drafts::tiers(&project.config)
            .into_iter()
            .filter(|(paths, tier)| *tier > writable.tier && paths.matches(path));
        target.needs_tier = needed.map(|(_, tier)| tier).max().map(|tier| tier.to_string());
    }
    target
}

/// Whether a change to this file is the work of the slice or of a grant.
pub fn opens(project: &Project, writable: &Writable, path: &str) -> bool {
    let target = target(project, writable, path, Route::Program);
    phaselock_gate::decide(phaselock_gate::Action::Write(&target), &writable.facts()).is_ok()
}
