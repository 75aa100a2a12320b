//! What has changed in the work tree, whether a person has reviewed it, and who changed it.
//!
//! What is unreviewed is derived from git and the gate files alone, in [`unreviewed`]. Who changed
//! a file is a local note on top of that, made in [`comparison`]. It decides whom to tell and who
//! may undo, and never what counts as reviewed.

pub mod base;
pub mod blobs;
mod chain;
pub mod commands;
pub mod comparison;
pub mod coverage;
mod discards;
pub mod early;
pub mod exploration;
mod git_moves;
mod git_record;
mod history;
mod housekeeping;
pub mod kept;
mod mentions;
mod policy;
pub mod publishing;
pub mod restore;
mod signed_commits;
mod signed_reviews;
pub mod source_edits;
mod spent_sums;
mod staging;
pub mod strays;
pub mod submodules;
pub mod unreviewed;
pub mod voucher;
pub mod work;
