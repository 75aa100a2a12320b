//! Git, processes, files and the clock: all that differs from one platform to another.

pub mod clock;
pub mod files;
pub mod git;
pub mod ignore_files;

pub mod platform;
pub mod processes;
#[cfg(target_os = "linux")]
pub mod stamps;
