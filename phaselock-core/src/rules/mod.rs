//! The rules in force, their index, and what is learned about them.

pub mod asks;
pub mod audit;
pub mod bearing;
pub mod book;
mod folders;
pub mod import;
mod imports;
pub mod index;
pub mod languages;
pub mod packs;
pub mod prompts;
pub mod propose;
pub mod queries;
pub mod sent;
pub mod sources;
pub mod stamp;
mod storefront;
mod typos;
pub mod unread;
