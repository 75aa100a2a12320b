//! Turns words into paths, and records what is read and written there.

use std::path::{Path, PathBuf};

use super::{Effect, Write, among, is_known, walk::Walker};
use crate::{Class, classify, path};

impl Walker<'_> {
    /// The absolute form of a word, if it and the working folder are known.
    pub fn locate(&self, word: &str) -> Option<PathBuf> {
        let path = &*path::native(Path::new(word));
        if word.is_empty() || !is_known(word) {
            None
        } else if path.has_root() {
            self.scope.place.file(path)
        } else {
            Some(self.scope.cwd.as_ref()?.join(path))
        }
    }

    /// A small regular file's text, such as a patch.
    pub fn read_file(&self, word: &str) -> Option<String> {
        let path = self
            .locate(word)
            .filter(|path| self.found.writes.iter().all(|write| write.path != *path))?;
        path.metadata().ok().filter(|file| file.is_file() && file.len() < 1 << 20)?;
        std::fs::read_to_string(path).ok()
    }

    /// Records whether a word names the secret folder, its parent, or a file in it.
    pub fn note_read(&mut self, word: &str) {
        let Some(secret) = self.shell.secret else { return };
        let named =
            self.locate(word.rsplit('=').next().unwrap_or(word)).filter(|_| word.len() < 4096);
        let named = named.map(|path| path::resolve(&path, true));
        self.found.reads_secret |= named
            .is_some_and(|path| path::lies_in(&path, secret) || Some(&*path) == secret.parent())
            || secret.to_str().is_some_and(|secret| word.contains(secret));
    }

    pub fn write(&mut self, word: &str, effect: Effect) {
        match self.locate(word) {
            Some(path) => self.write_path(&path, effect),
            None => self.found.opaque = true,
        }
    }

    pub fn write_path(&mut self, path: &Path, effect: Effect) {
        let devices = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 /dev/fd/63";
        if path.to_str().is_some_and(|path| among(path, devices)) {
            return;
        }
        self.found.has_effects = true;
        let path = path::resolve(path, effect == Effect::Edit);
        if effect == Effect::Edit || path.symlink_metadata().is_ok() {
            self.found.writes.push(Write { path, effect });
        } else if !matches!(classify(&path.to_string_lossy()), Class::Protected | Class::Sensitive)
        {
            // A file that the command both makes and removes is only scratch.
            self.found.writes.retain(|write| !write.path.starts_with(&path));
        }
    }
}
