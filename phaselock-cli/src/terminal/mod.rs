//! Talks with a person at a terminal.

mod pager;
mod questions;
#[cfg(windows)]
mod windows;

pub use pager::page;
pub use questions::{ask, confirm, discard_typed, has_line_within, pose, read_line};
