//! The folder `.phaselock/local`, which git never sees.

use tempfile::TempDir;

use super::Project;
use crate::{
    error::{Error, Result},
    sys::files,
};

/// Makes the local folder, which hides itself from git.
pub fn prepare(project: &Project) -> Result<()> {
    let ignore = project.local(".gitignore");
    if ignore.exists() { Ok(()) } else { files::write(&ignore, "*\n") }
}

/// A temporary folder that is removed when the value is dropped.
pub fn scratch(project: &Project) -> Result<TempDir> {
    prepare(project)?;
    let folder = project.local("scratch");
    std::fs::create_dir_all(&folder)
        .and_then(|()| tempfile::Builder::new().prefix("copy").tempdir_in(&folder))
        .map_err(Error::io(&folder))
}
