//! The changes that `init` or `uninstall` would make, and making them.

use std::path::{Path, PathBuf};

use super::kept_binary;
use crate::{
    error::Result,
    host::Host,
    layout::{CONFIG, home::Home},
    lint,
    project::{Project, discovery, environment::Environment},
    state::store,
    sys::files,
    text::json,
};

/// What `init` or `uninstall` would do. Pass it to [`Engine::apply`](crate::Engine::apply).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// What was chosen, and what the person must still do.
    pub notes: Vec<String>,
    /// Files that cannot be changed, and are left alone.
    pub problems: Vec<String>,
    /// The hosts that stay unguarded in a subfolder, until they get user-level hooks too.
    pub need_user_hooks: Vec<Host>,
    pub(super) root: PathBuf,
    pub(super) edits: Vec<FileChange>,
    /// Whether the project is guarded afterwards; none if that does not change.
    pub(super) guards: Option<bool>,
    /// Whether the running command is copied to where hooks look first.
    pub(super) keeps_binary: bool,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    file: PathBuf,
    action: &'static str,
    pub content: Option<String>,
    /// For a settings file that gets hooks: its text before, if it existed. `uninstall` uses this
    /// to bring back the exact earlier bytes.
    pub original: Option<Option<String>>,
}

impl FileChange {
    /// Stores a settings file's earlier text, with the text `after` by which it counts as unedited.
    fn remember_original(&self, home: Home, after: Option<&str>) -> Result<()> {
        let Some(before) = &self.original else { return Ok(()) };
        files::write(&home.original_of(&self.file), json(&(before, after)))
    }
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
    if changes.keeps_binary {
        kept_binary::keep(environment)?;
    }
    let home = environment.home_folder();
    for edit in &changes.edits {
        edit.remember_original(home, edit.content.as_deref())?;
        match &edit.content {
            Some(content) => files::publish(&edit.file, content)?,
            None => files::remove_with_folders(&edit.file, &changes.root)?,
        }
    }
    match changes.guards {
        Some(true) => {
            let project = discovery::load(environment, &changes.root);
            format_written(&project, &changes.edits)?;
            store::refresh(&project).and_then(|_| home.remember(&changes.root))
        }
        Some(false) => home.forget(&changes.root),
        None => Ok(()),
    }
}

/// The config is left as written, because `uninstall` knows an unedited one by its bytes.
fn format_written(project: &Project, edits: &[FileChange]) -> Result<()> {
    let inside = edits.iter().filter(|edit| edit.file.starts_with(&project.root));
    let paths = inside.map(|edit| project.relative(&edit.file)).filter(|path| path != CONFIG);
    lint::format::own_files(project, &paths.collect::<Vec<_>>());
    edits.iter().try_for_each(|edit| {
        edit.remember_original(project.home(), files::read_source(&edit.file).as_deref())
    })
}
