//! Tells, without reading them, whether the rules have changed.

use serde::{Deserialize, Serialize};

use super::{packs, sources::summary, storefront};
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
    /// A digest of the rules from `rules.sources`. Only the index's stamp has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    sources: String,
}

/// Takes the stamp of the rules as they are now.
pub fn take(project: &Project) -> Stamp {
    let (folders, files): (Vec<_>, Vec<_>) =
        files::walk(&project.root.join(RULES)).into_iter().partition(|(_, found)| found.is_dir());
    let folders: Vec<_> = folders.iter().map(|(path, _)| project.relative(path)).collect();
    Stamp {
        outline: outline(project, &folders),
        folders,
        sources: String::new(),
        files: files.len(),
        bytes: files.iter().map(|(_, found)| found.len()).sum(),
        detail: short_digest(
            files.iter().map(|(_, found)| files::stamp(found) + " ").collect::<String>(),
        ),
    }
}

/// The stamp for the index, which also covers `rules.sources`. Those hold no checks, so the gate
/// need not look at them.
pub fn take_for_index(project: &Project) -> Stamp {
    Stamp { sources: summary::current(project, true).digest, ..take(project) }
}

/// Whether the index's stamp still matches the rules. With no limit on the files, the sources are
/// read anew too.
pub fn is_index_current(project: &Project, stamp: &str, most_files: usize) -> bool {
    serde_json::from_str::<Stamp>(stamp).is_ok_and(|mut stamp| {
        let sources = summary::current(project, most_files == usize::MAX).digest;
        std::mem::take(&mut stamp.sources) == sources && stamp.matches(project, most_files)
    })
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
    serde_json::from_str::<Stamp>(stamp).is_ok_and(|stamp| stamp.matches(project, most_files))
}

impl Stamp {
    fn matches(&self, project: &Project, most_files: usize) -> bool {
        match self.files == 0 || self.files > most_files {
            true => self.outline == outline(project, &self.folders),
            false => *self == take(project),
        }
    }
}
