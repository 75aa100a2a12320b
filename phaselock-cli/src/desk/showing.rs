//! What the page was last given. Diffs are rendered from this copy and not from the work tree, so
//! that everything on one screen belongs to one digest.

use std::{collections::VecDeque, sync::Arc};

use phaselock_core::{FileDiff, LastLook, Pending, Review, Subject, Waiting};
use serde::{Deserialize, Serialize};

const MOST_KEPT: usize = 8;

/// The sets of files that a screen can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// What changed while the person was reading.
    Missed,
    /// What changed since they sent it back.
    SinceLook,
    /// What changed in a plan since they approved it.
    SinceApproval,
    /// All that the decision is about.
    Whole,
    /// Changes that are shown beside a slice, and are not part of it.
    Unknown,
}

pub struct Showing {
    pub item: Waiting,
    pub pending: Pending,
    /// The page names a file by its place in this list.
    pub files: Vec<(Part, FileDiff)>,
}

impl Showing {
    pub fn new(item: Waiting, pending: Pending, earlier: Option<&Self>) -> Self {
        let mut showing = Self { item, pending, files: Vec::new() };
        let (pending, mut files) = (&showing.pending, Vec::new());
        let mut add = |part: Part, more: &[FileDiff]| {
            files.extend(more.iter().map(|file| (part, file.clone())));
        };
        add(Part::Whole, &pending.files());
        if let Some(earlier) = earlier {
            add(Part::Missed, &pending.changes_since(&earlier.pending));
        }
        if let Some(look) = showing.last_look() {
            add(Part::SinceLook, &look.files);
        }
        match pending.subject() {
            Subject::Plan(plan) => add(Part::SinceApproval, plan.since_approved.as_slice()),
            Subject::Slice(review) => add(Part::Unknown, &review.unknown),
            _ => {}
        }
        showing.files = files;
        showing
    }

    pub fn review(&self) -> Option<&Review> {
        match self.pending.subject() {
            Subject::Slice(review) | Subject::Diff(review) | Subject::Strays(review) => {
                Some(review)
            }
            _ => None,
        }
    }

    pub fn last_look(&self) -> Option<&LastLook> {
        match self.pending.subject() {
            Subject::Plan(plan) => plan.last_look.as_ref(),
            _ => self.review()?.last_look.as_ref(),
        }
    }

    /// The files of one part, each with its place in the list.
    pub fn files_in(&self, part: Part) -> impl Iterator<Item = (usize, &FileDiff)> {
        let all = self.files.iter().enumerate();
        all.filter_map(move |(number, (found, file))| (*found == part).then_some((number, file)))
    }
}

/// How the page names what it has on screen.
#[derive(Deserialize, Serialize)]
pub struct Seen {
    showing: u64,
    pub digest: String,
}

/// The latest showings, the newest first.
#[derive(Default)]
pub struct Showings(VecDeque<(u64, Arc<Showing>)>);

impl Showings {
    pub fn keep(&mut self, showing: Showing) -> Seen {
        let number = self.0.front().map_or(0, |(newest, _)| newest + 1);
        let seen = Seen { showing: number, digest: showing.pending.digest() };
        self.0.push_front((number, Arc::new(showing)));
        self.0.truncate(MOST_KEPT);
        seen
    }

    pub fn get(&self, seen: &Seen) -> Option<Arc<Showing>> {
        let (_, showing) = self.0.iter().find(|(number, _)| *number == seen.showing)?;
        (showing.pending.digest() == seen.digest).then(|| showing.clone())
    }

    pub fn with_digest(&self, id: &str, digest: &str) -> Option<Arc<Showing>> {
        let mut showings = self.0.iter().map(|(_, showing)| showing);
        showings.find(|it| it.item.id == id && it.pending.digest() == digest).cloned()
    }
}
