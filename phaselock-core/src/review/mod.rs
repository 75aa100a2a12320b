//! What a person is shown and decides on, and the proof of it afterwards.

pub mod approve;
pub mod evidence;
pub mod feedback;
pub mod file_diff;
pub mod handoff;
pub mod key_warning;
pub mod leftovers;
pub mod looks;
pub mod pending;
pub mod prune;
pub mod queue;
pub mod reject;
pub mod request;
mod secrets;
mod shop_files;
mod test_output;

mod takeover;
pub mod to_judge;
pub mod verify;
pub mod view;
