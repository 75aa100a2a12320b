//! What a person is shown and decides on, and the proof of it afterwards.

pub mod approve;
pub mod evidence;
pub mod file_diff;
pub mod handoff;
pub mod pending;
mod secrets;

pub mod verify;
pub mod view;
