//! Tells, without reading them, whether the rules have changed.

use serde::{Deserialize, Serialize};

use super::{packs, storefront};
use crate::{
    layout::RULES,
    project::Project,
    sys::files,
    text::{json, short_digest},
};

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The subfolders of `.phaselock/rules`.
    folders: Vec<String>,
    /// A digest of the settings and the folders' times, which changes when a file comes or goes.
    outline: String,
    files: usize,
    pub bytes: u64,
    /// A digest of every file's size and times, which also changes when a file is edited in place.
    detail: String,
}

/// Takes the stamp of the rules as they are now.
pub fn take(project: &Project) -> Stamp {
    let (folders, files): (Vec<_>, Vec<_>) =
        files::walk(&project.root.join(RULES)).into_iter().partition(|(_, found)| found.is_dir());
    let folders: Vec<_> = folders.iter().map(|(path, _)| project.relative(path)).collect();
    Stamp {
        outline: outline(project, &folders),
        folders,
        files: files.len(),
        bytes: files.iter().map(|(_, found)| found.len()).sum(),
        detail: short_digest(
            files.iter().map(|(_, found)| files::stamp(found) + " ").collect::<String>(),
        ),
    }
}

fn outline(project: &Project, folders: &[String]) -> String {
    let folders = std::iter::once(RULES).chain(folders.iter().map(String::as_str));
    let times: Vec<_> = folders
        .map(|folder| project.root.join(folder).metadata().ok().map(|found| files::stamp(&found)))
        .collect();
    short_digest(json(&(
        env!("CARGO_PKG_VERSION"),
        packs::DIGEST,
        &project.config.packs,
        &project.config.rules,
        storefront::luma_themes(project),
        times,
    )))
}

/// Whether a stored stamp still matches the rules. With more than `most_files` rule files, only the
/// folders are looked at, which is faster but misses an edit in place.
pub fn is_current(project: &Project, stamp: &str, most_files: usize) -> bool {
    serde_json::from_str::<Stamp>(stamp).is_ok_and(|stamp| match stamp.files {
        files if files == 0 || files > most_files => {
            stamp.outline == outline(project, &stamp.folders)
        }
        _ => stamp == take(project),
    })
}
