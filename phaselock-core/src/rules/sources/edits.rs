//! The agent's edits of files that may hold rules, kept until a person has reviewed them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{is_listed, without};
use crate::{
    error::{Result, invalid},
    layout::{LOCAL, is_under},
    project::{Project, local},
    rules::imports,
    sys::files,
    text::json,
};

pub const FILE: &str = "source-edits.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Edits {
    version: u32,
    /// For each file, its edits with the oldest first.
    pub files: BTreeMap<String, Vec<Edit>>,
}

#[derive(Serialize, Deserialize)]
pub struct Edit {
    before: String,
    /// None while a file tool writes content that is not known beforehand.
    pub after: Option<String>,
}

/// Whether the agent's edits of this file are kept. Any prose counts, because a source may come to
/// import it later.
pub fn are_kept(project: &Project, path: &str) -> bool {
    !project.config.rules.sources.is_empty()
        && !is_under(path, ".phaselock")
        && (imports::is_prose(path) || is_listed(project, path))
}

/// A text without what differs between editors: the byte order mark and the line ends.
pub fn plain(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    text.lines().flat_map(|line| [line, "\n"]).collect()
}

/// A link says the same as a file that only imports its target.
pub fn text_of_link(target: &str) -> String {
    format!("@{}\n", target.replace(' ', "\\ "))
}

/// What a file says now. A missing one is empty.
pub fn present(project: &Project, path: &str) -> String {
    match project.file(path).read_link() {
        Ok(target) => text_of_link(&target.to_string_lossy()),
        Err(_) => plain(&files::read_source(&project.file(path)).unwrap_or_default()),
    }
}

pub fn load(project: &Project) -> Result<Edits> {
    let Some(bytes) = files::read(&project.local(FILE))? else { return Ok(Edits::default()) };
    match serde_json::from_slice::<Edits>(&bytes) {
        Ok(edits) if edits.version <= VERSION => Ok(edits),
        _ => invalid(format!(
            "{LOCAL}/{FILE} is damaged or from a newer Phaselock, so the agent's edits are not \
             known; a person must look over the files in `rules.sources`, and then delete it"
        )),
    }
}

pub fn update(project: &Project, change: impl FnOnce(&mut Edits)) -> Result<()> {
    local::prepare(project)?;
    let _lock = files::lock(&project.local("source-edits.lock"))?;
    // While the record cannot be read no source is in force, so there is nothing to protect.
    let Ok(mut edits) = load(project) else { return Ok(()) };
    let before = json(&edits);
    change(&mut edits);
    edits.files.retain(|_, edits| {
        edits.retain(|edit| edit.after.as_ref() != Some(&edit.before));
        !edits.is_empty()
    });
    edits.version = VERSION;
    let after = json(&edits);
    if after == before { Ok(()) } else { files::write(&project.local(FILE), after) }
}

/// Notes an edit that the agent has made, or is about to make.
pub fn note(project: &Project, path: &str, before: &str, after: Option<&str>) -> Result<()> {
    let (before, after) = (plain(before), after.map(plain));
    update(project, |edits| {
        let edits = edits.files.entry(path.to_owned()).or_default();
        if let Some(last) = edits.last_mut() {
            last.after.get_or_insert_with(|| before.clone());
        }
        edits.push(Edit { before, after });
    })
}

/// Completes the edit that a file tool has just made. What it wrote may differ from what was
/// announced, since some hosts match the old text loosely.
pub fn finish(project: &Project, path: &str) -> Result<()> {
    update(project, |edits| {
        let now = present(project, path);
        let last = edits.files.get_mut(path).and_then(|edits| edits.last_mut());
        if let Some(last) = last {
            last.after = Some(now);
        }
    })
}

impl Edits {
    /// What a file says without the agent's edits, if that is not what it says now.
    pub fn taken_out(&self, project: &Project, path: &str) -> Option<String> {
        let (edits, now) = (self.files.get(path)?, present(project, path));
        let text = edits.iter().rev().fold(now.clone(), |text, edit| match &edit.after {
            Some(after) => without::edit(&edit.before, after, &text),
            None => edit.before.clone(),
        });
        (text != now).then_some(text)
    }
}
