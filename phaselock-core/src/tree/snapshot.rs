//! Snapshots of the work tree: a commit, and a saved copy of each file that differs from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use phaselock_gate::Class;
use serde::{Deserialize, Serialize};

use super::{
    objects, routine,
    status::{self, Remembered},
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
    /// The commits of git's stash, the newest first.
    #[serde(default)]
    pub stashes: Vec<String>,
    #[serde(default)]
    overlooked: Overlooked,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    remembered: Option<Remembered>,
}

/// The files that git was told not to look at, which `git status` leaves out.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Overlooked {
    paths: Vec<String>,
    /// The list holds while git's index has this stamp.
    index: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileEntry {
    pub version: Option<Version>,
    /// While the file has this stamp, it need not be read again.
    stamp: Option<String>,
    /// Snapshots were full, so the version is known and its content was not saved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    lacks_copy: bool,
}

impl Snapshot {
    pub fn of_commit(commit: String) -> Self {
        Self { heads: [(String::new(), commit)].into(), ..Self::default() }
    }

    /// Whether the file was as its commit has it.
    pub fn is_clean(&self, path: &str) -> bool {
        !self.files.contains_key(path)
    }

    pub fn has_survey(&self) -> bool {
        self.remembered.is_some()
    }

    pub fn head(&self) -> Option<&str> {
        self.heads.get("").map(String::as_str)
    }

    /// The files of which no copy was saved, because snapshots were full.
    pub fn without_a_copy(&self) -> impl Iterator<Item = &String> {
        self.files.iter().filter(|(_, entry)| entry.lacks_copy).map(|(path, _)| path)
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.ignored.contains(path)
            || path.match_indices('/').any(|(at, _)| self.ignored.contains(&path[..=at]))
    }
}

/// One `git status`, and a read of each differing file that changed since the last snapshot.
pub fn take(project: &Project) -> Result<Snapshot> {
    take_with(project, || Ok((status::of_all(project.git())?, None)))
}

/// As [`take`], but quicker in a large work tree. After a command, `before` is the snapshot from
/// before it. Before a command, `surveyed` names an earlier one that [has a
/// survey](Snapshot::has_survey).
pub fn take_for_command(
    project: &Project,
    surveyed: Option<&str>,
    before: Option<&Snapshot>,
) -> Result<Snapshot> {
    #[cfg(target_os = "linux")]
    return take_with(project, || {
        let remembered = match before {
            Some(before) => before.remembered.clone(),
            None => surveyed.and_then(|id| load(project, id).ok()?.remembered),
        };
        super::quick_status::read(project, remembered, before.is_none())
    });
    #[cfg(not(target_os = "linux"))]
    {
        let _ = (surveyed, before);
        take(project)
    }
}

fn take_with(
    project: &Project,
    ask_git: impl FnOnce() -> Result<(Vec<String>, Option<Remembered>)>,
) -> Result<Snapshot> {
    local::prepare(project)?;
    let last =
        files::read_source(&project.local("last-snapshot")).and_then(|id| load(project, &id).ok());
    let (Snapshot { files: mut last, overlooked, .. }, mut to_read) =
        (last.unwrap_or_default(), Vec::new());
    let (records, remembered) = ask_git()?;
    let mut snapshot = Snapshot { remembered, ..Snapshot::default() };
    let mut paths = watched::always_watched(project);
    read_status(project, "", &records, &mut snapshot, &mut paths)?;
    snapshot.overlooked = overlooked_now(project, overlooked)?;
    paths.extend(snapshot.overlooked.paths.iter().cloned());
    for path in paths {
        let stamp = version::settled_stamp(&project.file(&path))
            .filter(|_| !version::is_behind_a_link(project, &path));
        match last.remove(&path).filter(|known| stamp.is_some() && known.stamp == stamp) {
            Some(known) if !known.lacks_copy => drop(snapshot.files.insert(path, known)),
            known => to_read.push((version::size_of_copy(project, &path), path, stamp, known)),
        }
    }
    // The smallest go first, so that source code has its copies when data fills the rest.
    to_read.sort_by_key(|(size, ..)| *size);
    let mut room = room_for(project, to_read.iter().map(|(size, ..)| size).sum());
    for (size, path, stamp, known) in to_read {
        let entry = if size <= room {
            room -= size;
            FileEntry { version: version::current(project, &path)?, stamp, lacks_copy: false }
        } else {
            let version =
                known.map_or_else(|| version::peek(project, &path), |known| known.version);
            let lacks_copy =
                version.as_ref().is_some_and(|it| !objects::exists(project, &it.digest));
            FileEntry { version, stamp, lacks_copy }
        };
        snapshot.files.insert(path, entry);
    }
    snapshot.stashes = project.git().stashes();
    Ok(snapshot)
}

fn overlooked_now(project: &Project, known: Overlooked) -> Result<Overlooked> {
    let found = project.git().own_folder().and_then(|folder| folder.join("index").metadata().ok());
    let index = found.as_ref().map(files::stamp).unwrap_or_default();
    if index == known.index {
        return Ok(known);
    }
    let listed = project.git().names(&["ls-files", "-z", "-v"])?;
    // A sparse checkout marks the files that it leaves out in the same way.
    let is_hidden = |(tag, path): &(&str, &str)| {
        *tag == "h" || (["s", "S"].contains(tag) && project.file(path).is_file())
    };
    let hidden = listed.iter().filter_map(|entry| entry.split_once(' ')).filter(is_hidden);
    Ok(Overlooked { paths: hidden.map(|(_, path)| path.to_owned()).collect(), index })
}

/// How many of the `wanted` bytes may still be saved.
fn room_for(project: &Project, wanted: u64) -> u64 {
    // Measuring the folder would cost more than the few source files of a usual snapshot.
    const ALWAYS_FITS: u64 = 256 << 10;
    if wanted <= ALWAYS_FITS {
        return wanted;
    }
    let cap = project.config.snapshots.max_size.saturating_mul(1 << 20);
    cap.saturating_sub(objects::total_size(project)).max(ALWAYS_FITS)
}

/// Gives the name under which it is kept, for as long as the state mentions it.
pub fn save(project: &Project, snapshot: &Snapshot) -> Result<String> {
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

/// Adds what `git status` says of the project, or of the nested repository at `prefix`.
fn read_status(
    project: &Project,
    prefix: &str,
    records: &[String],
    snapshot: &mut Snapshot,
    paths: &mut BTreeSet<String>,
) -> Result<()> {
    let folder = project.file(prefix);
    let git = Git::at(&folder);
    let inner = git
        .top()
        .and_then(|top| folder.strip_prefix(top).ok())
        .filter(|inner| *inner != Path::new(""));
    let inner = inner.map_or(String::new(), |inner| slashed(inner) + "/");
    for record in records {
        if let Some(head) = record.strip_prefix("# branch.oid ") {
            snapshot
                .heads
                .extend((head != "(initial)").then(|| (prefix.to_owned(), head.to_owned())));
        }
        let Some(name) = status::path_in(record).and_then(|name| name.strip_prefix(&inner)) else {
            continue;
        };
        let kind = &record.as_bytes()[0];
        let path = format!("{prefix}{name}");
        let is_repository = path.ends_with('/')
            || (b"1u".contains(kind)
                && record.split(' ').nth(2).is_some_and(|sub| sub.starts_with('S')));
        if is_under(&path, LOCAL) || routine::is_litter(&path) {
            continue;
        } else if *kind == b'!' {
            let is_watched = !path.ends_with('/')
                && matches!(classify(&path), Class::Sensitive | Class::Protected);
            if is_watched && !routine::hides_a_cache(&project.file(&path)) {
                paths.insert(path);
            } else {
                snapshot.ignored.insert(path);
            }
        } else if is_repository {
            if is_watched_repository(project, &project.file(&path)) {
                let prefix = format!("{}/", path.trim_end_matches('/'));
                let records = status::of_all(Git::at(&project.file(&prefix)))?;
                read_status(project, &prefix, &records, snapshot, paths)?;
            }
        } else {
            snapshot.conflicted.extend((*kind == b'u').then(|| path.clone()));
            paths.insert(path);
        }
    }
    Ok(())
}

/// A further work tree of this repository, or a project with its own config, has its own guard.
fn is_watched_repository(project: &Project, folder: &Path) -> bool {
    folder.join(".git").exists()
        && !folder.join(CONFIG).exists()
        && Git::at(folder).common_folder() != project.git().common_folder()
}
