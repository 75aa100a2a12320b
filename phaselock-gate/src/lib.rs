//! Decides whether an agent may act, reads shell commands for their writes, and signs approvals.
//!
//! ```
//! use phaselock_gate::{Action, Cover, Facts, Phase, Route, Target, decide};
//!
//! let mut target = Target::new("src/cart.py", Route::Tool);
//! let mut facts = Facts::default();
//! assert_eq!(decide(Action::Write(&target), &facts).unwrap_err().rule, "no-plan");
//!
//! facts.phase = Phase::Open("cart".into());
//! target.slice = Cover::Named;
//! assert!(decide(Action::Write(&target), &facts).is_ok());
//! ```

mod approval;
mod class;
mod decide;
mod git_move;
pub mod path;
mod reserved;
mod roster;
pub mod shell;
mod stray;
pub mod updates;

pub use approval::{ApprovalError, Key, NAMESPACE, SignedChange, Signers, Statement};
pub use class::{Class, HOOK_SETTINGS, classify, classify_with};
pub use decide::{
    Action, Cover, Denial, Facts, Hold, Phase, Route, Target, decide, list, next_step_for_managed,
};
pub use git_move::{ConfigInGit, GitMove, decide_git_move};
pub use reserved::reserved_command;
pub use roster::{KeyUse, Listing, Roster};
pub use stray::{Consequence, FoundChange, judge_change};
