//! Classifies paths, taking in the settings files of every host and linter in this build.

use std::path::Path;

use phaselock_gate::{Class, classify_with};

use crate::host::settings;

pub fn classify(path: &str) -> Class {
    classify_with(path, settings::in_project(), phaselock_lint::settings_names())
}

/// Whether the agent may never write this path. An absolute path counts, because the only files
/// outside the root that a snapshot records are protected ones.
pub fn is_protected(path: &str) -> bool {
    Path::new(path).is_absolute() || classify(path) == Class::Protected
}
