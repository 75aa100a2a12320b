//! What `git status` says, as records in its second porcelain format.

use serde::{Deserialize, Serialize};

use crate::{error::Result, sys::git::Git};

const COMMAND: [&str; 9] = [
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "-uall",
    "--ignored=matching",
    "--ignore-submodules=none",
];

/// What a snapshot remembers so that the next one can ask git about less. See `quick_status`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    /// The name of the saved survey.
    pub survey: String,
    /// The digest of the files that had changed since the survey, and of their stamps.
    pub digest_of_asked: String,
    /// What git said of those files.
    pub answer: Vec<String>,
}

/// The records for the folder in which git runs.
pub fn of_all(git: Git) -> Result<Vec<String>> {
    git.names(&[&COMMAND[..], &["--", "."]].concat())
}

/// The records for these files alone.
#[cfg(target_os = "linux")]
pub fn of_files(git: Git, paths: &[&str]) -> Result<Vec<String>> {
    let mut records = git.names_for(&COMMAND, paths)?;
    records.retain(|record| path_in(record).is_some());
    Ok(records)
}

/// The path that a record is about. A header has none.
pub fn path_in(record: &str) -> Option<&str> {
    let fields = match record.as_bytes().first()? {
        b'1' => 9,
        b'u' => 11,
        b'?' | b'!' => 2,
        _ => return None,
    };
    record.splitn(fields, ' ').last()
}
