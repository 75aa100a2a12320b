//! The choices that a person has, and what each does.
//!
//! A button carries its [`Choice`] as JSON, and the page sends that back unread. So a new choice
//! needs a variant here and a button in the decision bar, and no change to the script.

use phaselock_core::Feedback;
use serde::{Deserialize, Serialize};

use super::{
    Shared,
    api::{Failure, Reply},
    lock,
    showing::{Seen, Showing},
};
use crate::view::{safe, say};

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Choice {
    Approve,
    /// Approves, and lets the agent go past this many halts, or with none past all.
    RunAhead {
        halts: Option<usize>,
    },
    Reject,
    /// Undoes an exploration.
    Discard,
    /// Keeps one of several stray changes.
    Keep {
        file: usize,
    },
    /// Undoes one of several stray changes.
    Undo {
        file: usize,
    },
}

impl Choice {
    pub fn to_json(self) -> String {
        serde_json::to_string(&self).unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct Request {
    pub seen: Seen,
    choice: Choice,
    feedback: Feedback,
}

/// Carries out the choice, and says what was recorded.
pub fn make(shared: &Shared, showing: &Showing, request: Request) -> Reply<String> {
    let Request { seen: Seen { digest, .. }, choice, mut feedback } = request;
    let (desk, item) = (&shared.desk, &showing.item);
    if let Choice::Keep { file } | Choice::Undo { file } = choice {
        let (_, file) = showing.files.get(file).ok_or_else(Failure::not_found)?;
        feedback.paths = vec![file.path.clone()];
    }
    if let Choice::RunAhead { halts } = choice {
        feedback.ahead = Some(halts.unwrap_or(usize::MAX));
    }
    let outcome = {
        let _keyboard = lock(&shared.keyboard);
        match choice {
            Choice::Discard => desk.discard(item, &digest),
            Choice::Approve | Choice::RunAhead { .. } | Choice::Keep { .. } => {
                desk.approve(item, &digest, &feedback)
            }
            Choice::Reject | Choice::Undo { .. } => desk.reject(item, &digest, &feedback),
        }
    };
    shared.refresh();
    match outcome {
        Ok(message) => {
            // The terminal is a record that no page can alter.
            say(safe(&format!("{}: {message}", item.project)));
            Ok(message)
        }
        Err(_) if desk.show(item).is_ok_and(|now| now.digest() != digest) => Err(Failure::stale()),
        Err(error) => Err(error.into()),
    }
}
