//! The log of decisions, bounded to two files of JSON lines.

use std::{fs::File, io::Write};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    error::Result,
    project::{Project, local},
    sys::{
        clock::{now, timestamp},
        files,
    },
    text::{clip, json},
};

const LARGEST_FILE: u64 = 1 << 20;

const JOURNAL: &str = "journal";

/// One decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// When, in RFC 3339.
    pub time: String,
    /// What was decided, such as `deny`, `pass`, `hold` or `approve`.
    pub decision: String,
    /// What it was about, and why.
    pub reason: String,
    /// The host's id of the tool call, if it gave one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub call: String,
}

pub fn log(project: &Project, decision: &str, reason: &str) {
    log_call(project, decision, reason, "");
}

pub fn log_call(project: &Project, decision: &str, reason: &str, call: &str) {
    let entry = Entry {
        time: timestamp(now()),
        decision: decision.into(),
        reason: clip(reason, 1000),
        call: clip(call, 80),
    };
    append(project, JOURNAL, &entry);
}

/// A full disk must not change a verdict, so a failure here is dropped.
pub fn append(project: &Project, name: &str, record: &impl Serialize) {
    let path = project.local(&format!("{name}.jsonl"));
    // Windows does not lock a file that is open only for appending.
    let mut options = File::options();
    options.append(true).read(true);
    let opened = options.open(&path).ok().or_else(|| {
        local::prepare(project).ok()?;
        files::open(&path, &mut options).ok()
    });
    let Some(mut file) = opened else { return };
    let _ = file.write_all((json(record) + "\n").as_bytes());
    let is_full = || path.metadata().is_ok_and(|found| found.len() > LARGEST_FILE);
    if is_full() && file.try_lock().is_ok() && is_full() {
        let _ = std::fs::rename(&path, path.with_extension("old.jsonl"));
    }
}

/// The records of the named log, the oldest first. A line that a crash cut short is left out.
pub fn records<T: DeserializeOwned>(project: &Project, name: &str) -> Vec<T> {
    let files = ["old.jsonl", "jsonl"]
        .map(|ending| files::read_source(&project.local(&format!("{name}.{ending}"))));
    files
        .iter()
        .flatten()
        .flat_map(|text| text.lines())
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

/// The recorded decisions, oldest first. A hook that fired twice for one call shows once.
pub fn entries(project: &Project) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = records(project, JOURNAL);
    entries.dedup_by(|b, a| {
        a == b || (!a.call.is_empty() && (&a.call, &a.reason) == (&b.call, &b.reason))
    });
    Ok(entries)
}
