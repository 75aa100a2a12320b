//! Copies of what Phaselock or a command replaced, as plain files that a person can open.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    project::Project,
    sys::{
        clock::{now, timestamp},
        files, platform,
    },
    tree::{compare::Change, version},
};

const FOLDER: &str = "replaced";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// A new folder for the copies of one step. It is made with the first copy.
pub fn new_folder(project: &Project) -> PathBuf {
    let name =
        format!("{}-{}-{}", timestamp(now()).replace(':', ""), now() % 1000, std::process::id());
    project.local(FOLDER).join(name)
}

pub fn place_in(folder: &Path, path: &str) -> PathBuf {
    folder.join(platform::path_of(path.trim_start_matches('/')))
}

/// Keeps the earlier side of these changes, and gives the folder as a path from the root.
pub fn earlier_versions<'c>(
    project: &Project,
    changes: impl IntoIterator<Item = &'c Change>,
) -> String {
    let folder = new_folder(project);
    for change in changes.into_iter().filter(|change| change.before.is_some()) {
        // A file that was too large to copy has nothing to keep.
        let _ =
            version::write_back(project, &place_in(&folder, &change.path), change.before.as_ref());
    }
    project.relative(&folder)
}

pub fn sweep(project: &Project) {
    for folder in files::entries(&project.local(FOLDER)) {
        let age = folder
            .metadata()
            .and_then(|found| found.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = files::remove(&folder);
        }
    }
}
