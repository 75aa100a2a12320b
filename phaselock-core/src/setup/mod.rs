//! `init`, `uninstall` and `doctor`. The first two give a list of changes, which is then applied.

mod container;
pub mod doctor;
pub mod edits;
mod git_version;
pub mod hook_checks;
mod hook_command;
mod ignored;
pub mod init;
pub mod kept_binary;
mod launch;
mod plugin;
mod skill;
pub mod uninstall;
mod wiring;
