//! The work tree at one moment, and what changed between two such moments.

pub mod checkout;
pub mod compare;
pub mod diff;
pub mod objects;
#[cfg(target_os = "linux")]
mod quick_status;
pub mod routine;
pub mod snapshot;
mod status;
#[cfg(target_os = "linux")]
mod survey;
pub mod undo;
pub mod version;
pub mod watched;
