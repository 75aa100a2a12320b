//! One guarded work tree, as plain data.

pub mod classes;
pub mod container;
pub mod discovery;
pub mod environment;
pub mod local;

use std::path::{Path, PathBuf};

use environment::Environment;

use crate::{
    config::Config,
    layout::{LOCAL, home::Home, plan_path},
    sys::{git::Git, platform},
    text::slashed,
};

pub struct Project {
    pub root: PathBuf,
    /// The project's settings, or the defaults if `fault` is set.
    pub config: Config,
    /// If the config is missing or broken, a message that says why and how to mend it.
    pub fault: Option<String>,
    pub environment: Environment,
}

impl Project {
    pub fn git(&self) -> Git<'_> {
        Git::at(&self.root)
    }

    /// The per-user folder.
    pub fn home(&self) -> Home<'_> {
        self.environment.home_folder()
    }

    /// The file that a path from the root means. An absolute path stays as it is.
    pub fn file(&self, path: &str) -> PathBuf {
        self.root.join(platform::path_of(path))
    }

    /// The path of a file in `.phaselock/local`.
    pub fn local(&self, name: &str) -> PathBuf {
        self.root.join(LOCAL).join(name)
    }

    pub fn plan_file(&self, name: &str) -> PathBuf {
        self.root.join(plan_path(name))
    }

    /// The path relative to the root. A path outside the root stays absolute.
    pub fn relative(&self, path: &Path) -> String {
        slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }
}
