//! The pure state machine that opens a plan's slices one at a time.

use std::collections::{BTreeSet, HashSet};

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
    /// Submitted and frozen. It waits for a person while later slices go on.
    Queued,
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
    /// The ids of the slices that wait for review and hold nothing up.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    queued: BTreeSet<String>,
}

impl Schedule {
    /// Opens the first slice. Fails on a cycle, or an unknown or repeated slice.
    pub fn new(plan: &Plan) -> Result<Self, Problem> {
        let mut schedule =
            Self { slices: Vec::new(), done: 0, in_review: false, queued: BTreeSet::new() };
        schedule.amend(plan)?;
        Ok(schedule)
    }

    /// Follows a changed plan. Finished slices stay finished, and the current one stays current
    /// if everything that it now follows is done or queued. A slice stays in review only if it is
    /// unchanged. It stays queued only if the slices before it have lost nothing either, since its
    /// review starts where they left off.
    pub fn amend(&mut self, plan: &Plan) -> Result<(), Problem> {
        let order = graph::order(plan).map_err(|mut problems| problems.swap_remove(0))?;
        let finished: Vec<_> = self.slices.iter().take(self.done).cloned().collect();
        let done: HashSet<_> = finished.iter().map(|slice| &slice.id).collect();
        let rest = order.into_iter().map(|n| &plan.slices[n]).filter(|s| !done.contains(&s.id));
        let mut rest: Vec<_> = rest.cloned().collect();
        let current = self.current().cloned();
        // The slices that have begun keep their order, ahead of the others.
        let mut begun: Vec<Slice> = Vec::new();
        for old in &self.slices[self.done.min(self.slices.len())..] {
            let is_met = |id: &String| done.contains(id) || begun.iter().any(|it| it.id == *id);
            let stays = |new: &Slice| match self.queued.contains(&old.id) {
                true => new == old,
                false => Some(old) == current.as_ref() && new.id == old.id,
            };
            let found = rest.iter().position(|new| stays(new) && new.after.iter().all(is_met));
            let Some(new) = found.map(|n| rest.remove(n)) else { break };
            let is_whole = old.files.iter().all(|file| new.files.contains(file));
            begun.push(new);
            if !is_whole {
                break;
            }
        }
        self.queued.retain(|id| begun.iter().any(|slice| slice.id == *id));
        self.slices = [finished, begun, rest].concat();
        self.in_review &= self.current() == current.as_ref();
        // With nothing left to open, the last queued slice halts as any last slice does.
        if self.current().is_none()
            && let Some(last) = self.slices.last()
        {
            self.in_review = self.queued.remove(&last.id);
        }
        Ok(())
    }

    fn position(&self) -> Option<usize> {
        (self.done..self.slices.len()).find(|n| !self.queued.contains(&self.slices[*n].id))
    }

    /// The slice that is open or in review; none once all are done.
    pub fn current(&self) -> Option<&Slice> {
        self.slices.get(self.position()?)
    }

    /// The queued slice that is next to be reviewed. There is none while an earlier slice is open
    /// again or in review.
    pub fn first_queued(&self) -> Option<&Slice> {
        self.slices.get(self.done).filter(|slice| self.queued.contains(&slice.id))
    }

    /// Whether the current slice waits for a person.
    pub fn in_review(&self) -> bool {
        self.in_review
    }

    /// Every slice, in order, with its progress.
    pub fn slices(&self) -> impl ExactSizeIterator<Item = (&Slice, Progress)> {
        let current = self.position();
        self.slices.iter().enumerate().map(move |(n, slice)| {
            let progress = match Some(n) == current {
                _ if n < self.done => Progress::Done,
                _ if self.queued.contains(&slice.id) => Progress::Queued,
                true if self.in_review => Progress::InReview,
                true => Progress::Open,
                false => Progress::Pending,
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

    /// Queues the slice in review, and opens the next. The last one cannot be queued.
    pub fn queue(&mut self) -> Result<(), OutOfTurn> {
        let has_next = self.slices().any(|(_, progress)| progress == Progress::Pending);
        let id = self.current().filter(|_| has_next).ok_or(OutOfTurn("left to open"))?.id.clone();
        self.reject()?;
        self.queued.insert(id);
        Ok(())
    }

    /// Finishes the first queued slice, or with none the slice in review, which opens the next.
    pub fn approve(&mut self) -> Result<(), OutOfTurn> {
        match self.first_queued().map(|slice| slice.id.clone()) {
            Some(id) => drop(self.queued.remove(&id)),
            None => self.reject()?,
        }
        self.done += 1;
        Ok(())
    }

    /// Opens the first queued slice again. The slice that was current waits until that one is done
    /// or queued, and later queued slices stay queued.
    pub fn reopen_queued(&mut self) -> Result<(), OutOfTurn> {
        let id = self.first_queued().ok_or(OutOfTurn("queued"))?.id.clone();
        self.queued.remove(&id);
        self.in_review = false;
        Ok(())
    }

    /// Opens the slice in review again.
    pub fn reject(&mut self) -> Result<(), OutOfTurn> {
        if std::mem::take(&mut self.in_review) { Ok(()) } else { Err(OutOfTurn("in review")) }
    }
}
