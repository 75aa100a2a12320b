//! The pure state machine that opens a plan's slices one at a time.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Plan, Problem, Slice, graph};

/// Where one slice stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Progress {
    /// Reviewed and approved.
    Done,
    /// Its files are writable.
    Open,
    /// Submitted, and waiting for a person.
    InReview,
    /// Not yet open.
    Pending,
}

/// A step was asked for that the schedule's state does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no slice is {0}")]
pub struct OutOfTurn(&'static str);

/// The progress of a plan. Serialise it to keep it between processes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// Finished slices, then the rest in the order in which they will open.
    slices: Vec<Slice>,
    done: usize,
    in_review: bool,
}

impl Schedule {
    /// Opens the first slice. Fails on a cycle, or an unknown or repeated slice.
    pub fn new(plan: &Plan) -> Result<Self, Problem> {
        let mut schedule = Self { slices: Vec::new(), done: 0, in_review: false };
        schedule.amend(plan)?;
        Ok(schedule)
    }

    /// Follows a changed plan. Finished slices stay finished, and the current one stays current
    /// if everything that it now follows is done. A review survives only if its slice is unchanged.
    pub fn amend(&mut self, plan: &Plan) -> Result<(), Problem> {
        let order = graph::order(plan).map_err(|mut problems| problems.swap_remove(0))?;
        let finished: Vec<_> = self.slices.iter().take(self.done).cloned().collect();
        let done: HashSet<_> = finished.iter().map(|slice| &slice.id).collect();
        let rest = order.into_iter().map(|n| &plan.slices[n]).filter(|s| !done.contains(&s.id));
        let mut rest: Vec<_> = rest.cloned().collect();
        let stays = |slice: &Slice| {
            self.current().is_some_and(|current| current.id == slice.id)
                && slice.after.iter().all(|id| done.contains(id))
        };
        if let Some(n) = rest.iter().position(stays) {
            rest[..=n].rotate_right(1);
        }
        self.in_review &= rest.first() == self.current();
        self.slices = [finished, rest].concat();
        Ok(())
    }

    /// The slice that is open or in review; none once all are done.
    pub fn current(&self) -> Option<&Slice> {
        self.slices.get(self.done)
    }

    /// Whether the current slice waits for a person.
    pub fn in_review(&self) -> bool {
        self.in_review
    }

    /// Every slice, in order, with its progress.
    pub fn slices(&self) -> impl ExactSizeIterator<Item = (&Slice, Progress)> {
        self.slices.iter().enumerate().map(|(n, slice)| {
            let progress = match n.cmp(&self.done) {
                std::cmp::Ordering::Less => Progress::Done,
                std::cmp::Ordering::Equal if self.in_review => Progress::InReview,
                std::cmp::Ordering::Equal => Progress::Open,
                std::cmp::Ordering::Greater => Progress::Pending,
            };
            (slice, progress)
        })
    }

    /// Halts the open slice for review.
    pub fn submit(&mut self) -> Result<(), OutOfTurn> {
        if self.in_review || self.current().is_none() {
            return Err(OutOfTurn("open"));
        }
        self.in_review = true;
        Ok(())
    }

    /// Finishes the slice in review, and opens the next.
    pub fn approve(&mut self) -> Result<(), OutOfTurn> {
        self.reject()?;
        self.done += 1;
        Ok(())
    }

    /// Opens the slice in review again.
    pub fn reject(&mut self) -> Result<(), OutOfTurn> {
        if std::mem::take(&mut self.in_review) { Ok(()) } else { Err(OutOfTurn("in review")) }
    }
}
