//! Tells, without reading them, whether the rules have changed.

use serde::{Deserialize, Serialize};

use super::packs;
use crate::{
    project::{Project, RULES},
    store,
    text::{json, short_digest},
};

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The folders below the rules' own.
    folders: Vec<String>,
    /// Of the settings and the folders' times.
    outline: String,
    files: usize,
    pub bytes: u64,
    /// Of every file's size and times.
    detail: String,
}

impl Project<'_> {
    pub fn stamp(&self) -> Stamp {
        let (folders, files): (Vec<_>, Vec<_>) =
            store::walk(&self.root.join(RULES)).into_iter().partition(|(_, found)| found.is_dir());
        let folders: Vec<_> = folders.iter().map(|(path, _)| self.relative(path)).collect();
        Stamp {
            outline: self.outline(&folders),
            folders,
            files: files.len(),
            bytes: files.iter().map(|(_, found)| found.len()).sum(),
            detail: short_digest(
                files.iter().map(|(_, found)| store::stamp(found) + " ").collect::<String>(),
            ),
        }
    }

    fn outline(&self, folders: &[String]) -> String {
        let folders = std::iter::once(RULES).chain(folders.iter().map(String::as_str));
        let times: Vec<_> = folders
            .map(|folder| self.root.join(folder).metadata().ok().map(|found| store::stamp(&found)))
            .collect();
        short_digest(json(&(
            env!("CARGO_PKG_VERSION"),
            packs::DIGEST,
            &self.config.packs,
            &self.config.rules,
            times,
        )))
    }

    /// Looks at each file only if there are at most `most_files`.
    pub fn is_current(&self, stamp: &str, most_files: usize) -> bool {
        serde_json::from_str::<Stamp>(stamp).is_ok_and(|stamp| match stamp.files {
            files if files == 0 || files > most_files => {
                stamp.outline == self.outline(&stamp.folders)
            }
            _ => stamp == self.stamp(),
        })
    }
}
