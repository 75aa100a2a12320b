//! What hooks need to know of the sources, kept so that a prompt need not read them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use phaselock_gate::path::resolve;
use serde::{Deserialize, Serialize};

use super::{edits, rules_in};
use crate::{
    host::{Host, Instructions},
    project::{Project, local},
    rules::imports,
    sys::files,
    text::{json, short_digest},
};

const FILE: &str = "sources.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// A digest of the sources' rules in force. It is empty if the config names no sources.
    pub digest: String,
    /// Whether an edit by the agent is left out of them.
    pub has_withheld: bool,
    /// For each host by name, the ids of the rules that it loads itself.
    loaded_by: BTreeMap<String, BTreeSet<String>>,
    /// The files and folders that were looked at, and their stamp.
    watched: BTreeSet<String>,
    stamp: String,
}

/// The summary of the sources as they are now. Unless `is_thorough`, it misses a new file that only
/// a wildcard for folders matches.
pub fn current(project: &Project, is_thorough: bool) -> Summary {
    if project.config.rules.sources.is_empty() {
        return Summary::default();
    }
    let stored = files::read_source(&project.local(FILE)).filter(|_| !is_thorough);
    let stored = stored.and_then(|text| serde_json::from_str::<Summary>(&text).ok());
    stored.filter(|stored| stored.stamp == stamp(project, &stored.watched)).unwrap_or_else(|| {
        let summary = make(project);
        // A read-only checkout does without the copy.
        let _ = local::prepare(project)
            .and_then(|()| files::write(&project.local(FILE), json(&summary)));
        summary
    })
}

/// The ids of the rules that the named host loads by itself.
pub fn loaded_by(project: &Project, host: &str, is_thorough: bool) -> BTreeSet<String> {
    current(project, is_thorough).loaded_by.remove(host).unwrap_or_default()
}

fn make(project: &Project) -> Summary {
    let sources = super::read(project);
    let mut watched = sources.watched;
    watched.insert(project.relative(&project.local(edits::FILE)));
    let mut loaded_by = BTreeMap::new();
    for protocol in Host::all().map(Host::protocol) {
        let own = &protocol.instructions;
        watched.extend(own.named_files().map(str::to_owned));
        let names = own.loaded(&project.root, &sources.files);
        let starts: Vec<_> = names.iter().map(|name| project.file(name)).collect();
        let mut followed = imports::follow(project, &starts, |file| as_on_disk(file, &starts, own));
        watched.extend(followed.tried.iter().map(|file| project.relative(file)));
        watched.extend(followed.files.iter().map(|(file, _)| project.relative(file)));
        // Rules are compared by their words, so that a copy under another name counts too.
        let said: BTreeSet<_> = (followed.files.drain(..))
            .flat_map(|(file, content)| rules_in(&project.relative(&file), &content).rules)
            .map(|rule| rule.statement)
            .collect();
        let known = sources.rules.iter().filter(|rule| said.contains(&rule.statement));
        loaded_by.insert(protocol.name.to_owned(), known.map(|rule| rule.id.clone()).collect());
    }
    Summary {
        digest: short_digest(json(&sources.rules)),
        has_withheld: !sources.withheld.is_empty(),
        loaded_by,
        stamp: stamp(project, &watched),
        watched,
    }
}

/// A file as a host reads it, whoever wrote it.
fn as_on_disk(
    file: &Path,
    starts: &[PathBuf],
    host: &Instructions,
) -> Result<(PathBuf, Vec<u8>), String> {
    match host.follows_imports || starts.iter().any(|start| start == file) {
        true => Ok((resolve(file, true), imports::content_of(file)?)),
        false => Err("the host does not follow imports".into()),
    }
}

fn stamp(project: &Project, watched: &BTreeSet<String>) -> String {
    let of = |path: &String| project.file(path).metadata().ok().map(|found| files::stamp(&found));
    let stamps: Vec<_> = watched.iter().map(of).collect();
    short_digest(json(&(env!("CARGO_PKG_VERSION"), &project.config.rules.sources, stamps)))
}
