//! Where Phaselock's files lie in a project, as paths from its root.

pub mod home;

use std::path::Path;

pub const CONFIG: &str = ".phaselock/config.toml";

pub const LOCAL: &str = ".phaselock/local";

pub const PLANS: &str = ".phaselock/plans";

pub const GATES: &str = ".phaselock/gates";

pub const RULES: &str = ".phaselock/rules";

pub const PROPOSALS: &str = ".phaselock/proposals";

pub const SIGNERS: &str = ".phaselock/signers";

pub const STATE: &str = ".phaselock/local/state";

pub fn plan_path(name: &str) -> String {
    format!("{PLANS}/{name}.md")
}

pub fn gate_path(plan: &str, gate: &str) -> String {
    format!("{GATES}/{plan}/{gate}.approved")
}

/// Whether a project-relative path is `folder` or lies in it.
pub fn is_under(path: &str, folder: &str) -> bool {
    Path::new(path).starts_with(folder)
}

/// Reviews outside any plan are kept in the gates' folder under this name.
pub const NO_PLAN: &str = "_changes";
