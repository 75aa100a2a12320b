//! The engine through its public API, against real git.

#![allow(clippy::unwrap_used, clippy::panic)]

mod holds;
mod life;
mod model;
mod shop;
