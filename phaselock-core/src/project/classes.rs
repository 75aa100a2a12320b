//! A path's class, by the hosts and linters that this build knows.

use std::path::Path;

use phaselock_gate::{Class, classify_with};

use crate::host::settings;

pub fn classify(path: &str) -> Class {
    classify_with(path, settings::in_project(), phaselock_lint::settings_names())
}

/// Snapshots name a file outside the root by its absolute path, and hold only protected ones.
pub fn is_protected(path: &str) -> bool {
    Path::new(path).is_absolute() || classify(path) == Class::Protected
}
