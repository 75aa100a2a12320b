//! The instruction files that a host loads by itself.

use std::path::Path;

use phaselock_glob::{Dialect, has_wildcard};

pub struct Instructions {
    /// Paths and globs, from the project's root.
    pub files: &'static [&'static str],
    /// A file that it loads only in a project that has none of the paths in the second list.
    pub fallback: Option<(&'static str, &'static [&'static str])>,
    /// Whether it also loads what those files import with `@`.
    pub follows_imports: bool,
}

impl Instructions {
    pub const NONE: Self = Self { files: &[], fallback: None, follows_imports: false };

    /// The paths that it looks at in every project.
    pub fn named_files(&self) -> impl Iterator<Item = &'static str> {
        let plain = self.files.iter().copied().filter(|name| !has_wildcard(name));
        plain.chain(self.fallback.map(|(name, _)| name))
    }

    /// The files that it loads in a project. Its globs are tried only on `candidates`.
    pub fn loaded(&self, root: &Path, candidates: &[String]) -> Vec<String> {
        let exists = |name: &&str| root.join(name).is_file();
        let fallback = self.fallback.filter(|(_, others)| !others.iter().any(exists));
        let is_loaded = |name: &&str| {
            self.files.iter().any(|glob| Dialect::PLAN.matches(glob, name))
                || fallback.is_some_and(|(fallback, _)| fallback == *name)
        };
        let names =
            candidates.iter().map(String::as_str).chain(self.named_files().map(|it| it as &str));
        names.filter(is_loaded).filter(exists).map(str::to_owned).collect()
    }
}
