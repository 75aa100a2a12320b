//! Plan files, their checks, and the signatures that approve them.

pub mod approval;
pub mod candidate;
pub mod drafts;
pub mod import;
pub mod list;
pub mod managed;
pub mod meaning;
pub mod progress;
pub mod signers;
pub mod signing;
pub mod template;
