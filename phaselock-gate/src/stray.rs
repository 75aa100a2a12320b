//! Whose a change is, when a comparison of the work tree finds it after a command.

use crate::{Class, Hold};

/// From this many calls with unknown changes in one slice, the changes count as the agent's.
const MOST_CALLS_WITH_UNKNOWN: usize = 3;

/// What is known about one file that changed while a command ran.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FoundChange {
    /// The file's class.
    pub class: Class,
    /// The open slice or a grant let the command write it.
    pub was_writable: bool,
    /// A package tool that usually writes it was running.
    pub is_usual_output: bool,
    /// Another call's allowed write, a move by git or known housekeeping accounts for it.
    pub is_accounted_for: bool,
    /// The command's text names it.
    pub is_named: bool,
    /// Git tracks it, and the command was an MCP tool or the slice's `verify`.
    pub is_tracked_and_by_a_tool: bool,
    /// A slice was open when the command started.
    pub is_slice_open: bool,
    /// How many earlier calls in this slice left changes of unknown origin.
    pub earlier_calls_with_unknown: usize,
    /// The comparison covers more than the command: it was made up later, or the command ran
    /// outside the project and did not point at it.
    pub is_loosely_timed: bool,
}

impl FoundChange {
    /// A change about which nothing else is known.
    pub fn new(class: Class) -> Self {
        Self {
            class,
            was_writable: false,
            is_usual_output: false,
            is_accounted_for: false,
            is_named: false,
            is_tracked_and_by_a_tool: false,
            is_slice_open: false,
            earlier_calls_with_unknown: 0,
            is_loosely_timed: false,
        }
    }
}

/// What a found change leads to. Whichever it is, the change stays unreviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Consequence {
    /// It is someone else's, and nothing follows.
    Nothing,
    /// It is the slice's work, and is linted.
    Lint,
    /// It is linted, and joins the slice's review.
    Join,
    /// Nobody can tell whose it is. Work goes on, and the agent may not commit it.
    Unknown,
    /// It is taken as the agent's, and starts a hold.
    Hold,
}

/// Decides what a found change leads to. The first reason that fits counts.
pub fn judge_change(change: &FoundChange) -> Consequence {
    let points_at_the_agent = change.is_named
        || matches!(change.class, Class::Protected | Class::Sensitive)
        || change.is_tracked_and_by_a_tool;
    // These two blame by timing alone, so they need a comparison that covers only the command.
    let is_too_much_chance = !change.is_loosely_timed
        && (!change.is_slice_open
            || change.earlier_calls_with_unknown + 1 >= MOST_CALLS_WITH_UNKNOWN);
    if change.is_accounted_for {
        Consequence::Nothing
    } else if change.was_writable {
        Consequence::Lint
    } else if change.is_usual_output && change.is_slice_open {
        Consequence::Join
    } else if points_at_the_agent || is_too_much_chance {
        Consequence::Hold
    } else {
        Consequence::Unknown
    }
}

impl Hold {
    /// How much a hold closes. `held` says of each held file whether it is protected, and
    /// `is_repeated` whether a further stray change came while the hold stood.
    pub fn over(held: impl IntoIterator<Item = bool>, is_repeated: bool) -> Self {
        match held.into_iter().max() {
            None => Self::None,
            Some(true) => Self::Everything,
            Some(false) if is_repeated => Self::Opaque,
            Some(false) => Self::Publishing,
        }
    }
}
