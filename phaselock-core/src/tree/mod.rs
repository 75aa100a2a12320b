//! The work tree at one moment, and what changed between two such moments.

pub mod checkout;
pub mod compare;
pub mod diff;
pub mod objects;
pub mod routine;

pub mod snapshot;
pub mod undo;
pub mod version;
pub mod watched;
