//! Snapshots of the work tree: a commit, and a saved copy of each file that differs from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use phaselock_gate::Class;
use serde::{Deserialize, Serialize};

use super::{
    objects,
    version::{self, Version},
    watched,
};
use crate::{
    error::Result,
    layout::{CONFIG, LOCAL, is_under},
    project::{Project, classes::classify, local},
    sys::{files, git::Git},
    text::slashed,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// The project's commit under the empty name, and each nested repository's under `folder/`.
    pub heads: BTreeMap<String, String>,
    /// Files that differ from their commit, and the watched ones.
    pub files: BTreeMap<String, FileEntry>,
    /// Ignored files, and folders with a final `/`.
    ignored: BTreeSet<String>,
    pub conflicted: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileEntry {
    pub version: Option<Version>,
    /// While this holds, the file need not be read again.
    stamp: Option<String>,
}

impl Snapshot {
    pub fn of_commit(commit: String) -> Self {
        Self { heads: [(String::new(), commit)].into(), ..Self::default() }
    }

    /// Whether the file was as its commit has it.
    pub fn is_clean(&self, path: &str) -> bool {
        !self.files.contains_key(path)
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.ignored.contains(path)
            || path.match_indices('/').any(|(at, _)| self.ignored.contains(&path[..=at]))
    }
}

/// One `git status`, and a read of each differing file that changed since the last snapshot.
pub fn take(project: &Project) -> Result<Snapshot> {
    local::prepare(project)?;
    let (mut snapshot, mut paths) = (Snapshot::default(), watched::always_watched(project));
    read_status(project, "", &mut snapshot, &mut paths)?;
    let last =
        files::read_source(&project.local("last-snapshot")).and_then(|id| load(project, &id).ok());
    let mut last = last.unwrap_or_default().files;
    for path in paths {
        let file = project.root.join(&path);
        let stamp =
            version::settled_stamp(&file).filter(|_| !version::is_behind_a_link(project, &path));
        let known = last.remove(&path).filter(|known| stamp.is_some() && known.stamp == stamp);
        let entry = known.map_or_else(
            || version::current(project, &path).map(|version| FileEntry { version, stamp }),
            Ok,
        )?;
        snapshot.files.insert(path, entry);
    }
    Ok(snapshot)
}

/// Gives the name under which it is kept, for as long as the state mentions it.
fn save(project: &Project, snapshot: &Snapshot) -> Result<String> {
    let id = objects::save_record(project, snapshot)?;
    files::write(&project.local("last-snapshot"), &id)?;
    Ok(id)
}

pub fn take_and_save(project: &Project) -> Result<String> {
    save(project, &take(project)?)
}

pub fn load(project: &Project, id: &str) -> Result<Snapshot> {
    objects::load_record(project, id)
}

fn read_status(
    project: &Project,
    prefix: &str,
    snapshot: &mut Snapshot,
    paths: &mut BTreeSet<String>,
) -> Result<()> {
    let folder = project.root.join(prefix);
    let git = Git::at(&folder);
    let inner = git
        .top()
        .and_then(|top| folder.strip_prefix(top).ok())
        .filter(|inner| *inner != Path::new(""));
    let inner = inner.map_or(String::new(), |inner| slashed(inner) + "/");
    let flags = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall \
     --ignored=matching --ignore-submodules=none -- .";
    for record in git.names(&flags.split(' ').collect::<Vec<_>>())? {
        if let Some(head) = record.strip_prefix("# branch.oid ") {
            snapshot
                .heads
                .extend((head != "(initial)").then(|| (prefix.to_owned(), head.to_owned())));
        }
        let (kind, fields) = match record.as_bytes().first() {
            Some(kind @ b'1') => (kind, 9),
            Some(kind @ b'u') => (kind, 11),
            Some(kind @ (b'?' | b'!')) => (kind, 2),
            _ => continue,
        };
        let Some(name) =
            record.splitn(fields, ' ').last().and_then(|name| name.strip_prefix(&inner))
        else {
            continue;
        };
        let path = format!("{prefix}{name}");
        let is_repository = path.ends_with('/')
            || (fields > 2 && record.split(' ').nth(2).is_some_and(|sub| sub.starts_with('S')));
        if is_under(&path, LOCAL) || watched::is_litter(&path) {
            continue;
        } else if *kind == b'!' {
            let is_watched = !path.ends_with('/')
                && matches!(classify(&path), Class::Sensitive | Class::Protected);
            if is_watched && !watched::hides_a_cache(&project.root.join(&path)) {
                paths.insert(path);
            } else {
                snapshot.ignored.insert(path);
            }
        } else if is_repository {
            let nested = project.root.join(&path);
            // A work tree or project of its own has its own guard.
            if nested.join(".git").exists() && !nested.join(CONFIG).exists() {
                read_status(project, &format!("{}/", path.trim_end_matches('/')), snapshot, paths)?;
            }
        } else {
            snapshot.conflicted.extend((*kind == b'u').then(|| path.clone()));
            paths.insert(path);
        }
    }
    Ok(())
}
