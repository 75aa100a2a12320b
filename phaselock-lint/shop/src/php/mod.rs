//! Reads PHP up to 8.4, as far as names go. Broken code gives fewer declarations, never an error.

pub mod class;
mod members;
pub mod source;
pub mod tokens;
pub mod types;
