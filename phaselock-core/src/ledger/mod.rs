//! What has changed in the work tree, who changed it, and whether a person has reviewed it.

pub mod commands;
pub mod coverage;
pub mod git_moves;
pub mod hold;
pub mod strays;
pub mod work;
