//! Plans, and the order in which their slices open. Nothing here touches a disk or a clock.
//!
//! ```
//! use phaselock_slice::{Plan, Schedule, Surroundings};
//!
//! let plan = Plan::parse(
//!     "---
//! tier: standard
//! slices:
//!   - {id: service, after: [contracts], files: [src/accrual.py]}
//!   - {id: contracts, files: [src/api.py]}
//! ---
//! ## Call path
//! Checkout calls the accrual service.
//! ## Invariants
//! A balance is never negative.
//! ## Seams
//! The clock is injected.",
//! )?;
//! assert!(plan.check(&Surroundings::default()).is_empty());
//!
//! let mut schedule = Schedule::new(&plan)?;
//! assert_eq!(schedule.current().map(|slice| slice.id.as_str()), Some("contracts"));
//! schedule.submit()?;
//! schedule.approve()?;
//! assert_eq!(schedule.current().map(|slice| slice.id.as_str()), Some("service"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod draft;
mod graph;
mod meaning;
mod pattern;
mod plan;
mod prose;
mod schedule;

pub use check::Surroundings;
pub use draft::Draft;
pub use pattern::Pattern;
pub use plan::{Plan, Problem, Slice, Tier};
pub use prose::Section;
pub use schedule::{OutOfTurn, Progress, Schedule};
