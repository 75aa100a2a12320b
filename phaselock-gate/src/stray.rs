//! What follows from a change that a comparison of the work tree found after a command.

use crate::Hold;

/// What is known about one file that changed while a command ran.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FoundChange {
    /// It is back as it was before a hold, or git left it in conflict for the agent to resolve.
    pub is_expected: bool,
    /// The open slice or a grant let the command write it.
    pub was_writable: bool,
    /// The command is a package tool that usually writes it, and a slice is open.
    pub is_usual_output: bool,
}

/// What a found change leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Consequence {
    /// Nothing.
    Nothing,
    /// It is the slice's work, and is linted.
    Lint,
    /// It is linted, and joins the slice's review.
    Join,
    /// It starts a hold.
    Hold,
}

/// Decides what a found change leads to.
pub fn judge_change(change: &FoundChange) -> Consequence {
    match change {
        FoundChange { is_expected: true, .. } => Consequence::Nothing,
        FoundChange { was_writable: true, .. } => Consequence::Lint,
        FoundChange { is_usual_output: true, .. } => Consequence::Join,
        _ => Consequence::Hold,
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
