//! The changes that `init` or `uninstall` would make, and making them.

use std::path::{Path, PathBuf};

use crate::{
    error::Result,
    project::{discovery, environment::Environment},
    state::store,
    sys::files,
};

/// What `init` or `uninstall` would do. Pass it to [`Engine::apply`](crate::Engine::apply).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// What was chosen, and what the person must still do.
    pub notes: Vec<String>,
    /// Files that cannot be changed, and are left alone.
    pub problems: Vec<String>,
    pub(super) root: PathBuf,
    pub(super) edits: Vec<FileChange>,
    /// Whether the project is guarded afterwards; none if that does not change.
    pub(super) guards: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    file: PathBuf,
    action: &'static str,
    pub content: Option<String>,
    /// For a settings file that gets hooks: its text before and after, as JSON. `uninstall` uses
    /// this to bring back the exact earlier bytes.
    pub original: Option<String>,
}

impl Changes {
    /// Each file, with `create`, `update` or `remove`.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        self.edits
            .iter()
            .map(|edit| (edit.action, edit.file.strip_prefix(&self.root).unwrap_or(&edit.file)))
    }

    /// Plans to write a file, or to remove it if `content` is `None`. Gives `None` if the file is
    /// already that way.
    pub(super) fn set(
        &mut self,
        file: PathBuf,
        content: Option<String>,
    ) -> Option<&mut FileChange> {
        let action = match (file.exists(), &content) {
            (false, None) => return None,
            (true, Some(_)) if files::read_source(&file) == content => return None,
            (false, Some(_)) => "create",
            (true, Some(_)) => "update",
            (true, None) => "remove",
        };
        self.edits.push(FileChange { file, action, content, original: None });
        self.edits.last_mut()
    }
}

/// Makes the planned changes, and records whether the project is now guarded.
pub fn apply(environment: &Environment, changes: &Changes) -> Result<()> {
    let home = environment.home_folder();
    for FileChange { file, content, original, .. } in &changes.edits {
        original.iter().try_for_each(|original| files::write(&home.original_of(file), original))?;
        match content {
            Some(content) => files::publish(file, content)?,
            None => files::remove_with_folders(file, &changes.root)?,
        }
    }
    match changes.guards {
        Some(true) => store::current(&discovery::load(environment, &changes.root))
            .and_then(|_| home.remember(&changes.root)),
        Some(false) => home.forget(&changes.root),
        None => Ok(()),
    }
}
