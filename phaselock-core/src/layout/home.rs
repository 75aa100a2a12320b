//! The per-user folder: keys, the model, and the memory of guarded projects.

use std::path::{Path, PathBuf};

use crate::{
    error::Result,
    sys::files,
    text::{short_digest, slashed},
};

#[derive(Clone, Copy)]
pub struct Home<'a>(pub &'a Path);

impl Home<'_> {
    /// The folder of the approval keys, which the agent may not read.
    pub fn keys(self) -> PathBuf {
        self.0.join("keys")
    }

    pub fn model(self) -> PathBuf {
        self.0.join("all-MiniLM-L6-v2.writ")
    }

    /// The copy of the command that hooks run in preference to any other.
    pub fn binary(self) -> PathBuf {
        self.0.join("bin").join(format!("phaselock{}", std::env::consts::EXE_SUFFIX))
    }

    /// The file that keeps what a settings file held before `init` changed it.
    pub fn original_of(self, settings: &Path) -> PathBuf {
        self.0.join("originals").join(short_digest(slashed(settings)))
    }

    /// The folder in which each open desk holds a file locked.
    pub fn desks(self) -> PathBuf {
        self.0.join("desks")
    }

    /// The folder of a person's unsent comments, and of notes on what they have read.
    pub fn drafts(self) -> PathBuf {
        self.0.join("drafts")
    }

    fn marker(self, root: &Path) -> PathBuf {
        self.0.join("projects").join(short_digest(slashed(root)))
    }

    /// Whether the project at `root` is recorded as guarded.
    pub fn remembers(self, root: &Path) -> bool {
        self.marker(root).exists()
    }

    /// The roots of all projects that are recorded as guarded.
    pub fn projects(self) -> impl Iterator<Item = PathBuf> {
        files::files_below(&self.0.join("projects"))
            .filter_map(|marker| files::read_source(&marker))
            .map(PathBuf::from)
    }

    /// Records the project as guarded, so that deleting its config does not switch the guard off.
    pub fn remember(self, root: &Path) -> Result<()> {
        files::write(&self.marker(root), slashed(root))
    }

    pub fn forget(self, root: &Path) -> Result<()> {
        files::remove(&self.marker(root))
    }
}
