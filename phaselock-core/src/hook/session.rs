//! What one conversation has been told. Losing it only means that something is said twice.

use std::{
    collections::{BTreeSet, VecDeque},
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    layout::LOCAL,
    project::Project,
    state::State,
    sys::{clock::now, files},
    text::{clip, json, short_digest},
};

const MOST_RECENT: usize = 32;
const LONGEST_REMARK: usize = 4000;

/// A hook that is registered twice fires twice for one event, within this many milliseconds.
const SAME_FIRING: u64 = 10_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub rules_sent: BTreeSet<String>,
    /// The digest of the state as it was last told; none in a fresh context.
    pub situation: Option<String>,
    /// The context was compacted, and nothing has been told since.
    pub is_blank: bool,
    /// The time of the last remark that was passed on.
    pub remark: u64,
    pub files: VecDeque<String>,
    /// It has written a plan or another file.
    pub has_written: bool,
    /// When it last showed that it knew the state: by a prompt, a wait, or work in an open slice.
    pub caught_up: u64,
    /// Optional linters that were reported as missing.
    pub absent_tools: BTreeSet<String>,
    /// The slice, and the sets of findings for which its stop was blocked.
    pub stop_blocks: (String, BTreeSet<String>),
    /// For a host that takes no context: what the next denial must add.
    pub undelivered: String,
    recent: VecDeque<(String, String, u64)>,
}

impl Session {
    /// Whether the last event under `key` had the same content, moments ago.
    pub fn is_repeat(&mut self, key: &str, content: &str) -> bool {
        let content = short_digest(content);
        let last = self
            .recent
            .iter()
            .position(|(known, ..)| known == key)
            .and_then(|n| self.recent.remove(n));
        self.recent.push_front((key.to_owned(), content.clone(), now()));
        self.recent.truncate(MOST_RECENT);
        last.is_some_and(|(_, known, time)| {
            known == content && now().saturating_sub(time) < SAME_FIRING
        })
    }

    /// The person's last remark, unless this conversation has had it.
    pub fn take_remark(&mut self, state: &State) -> Option<String> {
        let (time, remark) =
            state.decisions.remark.as_ref().filter(|(time, _)| *time != self.remark)?;
        self.remark = *time;
        let more =
            if remark.len() > LONGEST_REMARK { "\n`phaselock wait` prints the rest." } else { "" };
        Some(format!("Phaselock: {}{more}", clip(remark, LONGEST_REMARK)))
    }

    /// Keeps the files at hand, and gives those that are new to this conversation.
    pub fn notice_files(&mut self, files: &[String]) -> Vec<String> {
        let new: Vec<_> = files.iter().filter(|file| !self.files.contains(file)).cloned().collect();
        new.iter().for_each(|file| self.files.push_front(file.clone()));
        self.files.truncate(MOST_RECENT);
        new
    }
}

fn session_file(project: &Project, conversation: &str) -> PathBuf {
    project.local("sessions").join(short_digest(conversation))
}

/// Changes the conversation's record under its lock, so that a hook which fires twice says each
/// thing once.
pub fn update<T>(
    project: &Project,
    conversation: &str,
    change: impl FnOnce(&mut Session) -> Result<T>,
) -> Result<T> {
    let (path, mut before) = (session_file(project, conversation), Vec::new());
    let mut file = files::lock(&path)?;
    file.read_to_end(&mut before).map_err(Error::io(&path))?;
    let mut session = serde_json::from_slice(&before).unwrap_or_default();
    let outcome = change(&mut session)?;
    let after = json(&session);
    if after.as_bytes() != before {
        // Spaces overwrite the rest of a longer record, because cutting the file short would make
        // some file systems write it to disk at once.
        let padded = format!("{after}{}", " ".repeat(before.len().saturating_sub(after.len())));
        file.rewind().and_then(|()| file.write_all(padded.as_bytes())).map_err(Error::io(&path))?;
    }
    Ok(outcome)
}

/// Whether news waits for a denial to carry it. It takes no lock.
pub fn has_undelivered(project: &Project, conversation: &str) -> bool {
    let text = files::read_source(&session_file(project, conversation));
    let session = text.and_then(|text| serde_json::from_str::<Session>(&text).ok());
    session.is_some_and(|session| !session.undelivered.is_empty())
}

/// Whether the conversation has had anything to do with the project at `root`.
pub fn has_visited(root: &Path, conversation: &str) -> bool {
    root.join(LOCAL).join("sessions").join(short_digest(conversation)).exists()
}
