//! The per-user folder: keys, the model, and the memory of guarded projects.

use std::path::{Path, PathBuf};

use crate::{
    error::Result,
    store,
    text::{random_hex, short_digest, slashed},
};

#[derive(Clone, Copy)]
pub struct Home<'a>(pub &'a Path);

impl Home<'_> {
    /// The agent may not read this folder.
    pub fn keys(self) -> PathBuf {
        self.0.join("keys")
    }

    pub fn model(self) -> PathBuf {
        self.0.join("all-MiniLM-L6-v2.writ")
    }

    /// What a settings file held before `init` changed it.
    pub fn original_of(self, settings: &Path) -> PathBuf {
        self.0.join("originals").join(short_digest(slashed(settings)))
    }

    fn marker(self, root: &Path) -> PathBuf {
        self.0.join("projects").join(short_digest(slashed(root)))
    }

    pub fn remembers(self, root: &Path) -> bool {
        self.marker(root).exists()
    }

    pub fn projects(self) -> impl Iterator<Item = PathBuf> {
        store::files_below(&self.0.join("projects"))
            .filter_map(|marker| store::read_source(&marker))
            .map(PathBuf::from)
    }

    pub fn remember(self, root: &Path) -> Result<()> {
        store::write(&self.marker(root), slashed(root))
    }

    pub fn forget(self, root: &Path) -> Result<()> {
        store::remove(&self.marker(root))
    }

    /// A keyed digest, by which local state shows that Phaselock wrote it.
    pub fn seal(self, text: &str) -> Result<String> {
        let path = self.keys().join("seal");
        let secret = match store::read(&path)? {
            Some(secret) => secret,
            None => {
                store::create(&path, random_hex()?)?;
                store::read(&path)?.unwrap_or_default()
            }
        };
        Ok(blake3::keyed_hash(blake3::hash(&secret).as_bytes(), text.as_bytes())
            .to_hex()
            .to_string())
    }
}
