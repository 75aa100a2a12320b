//! Replaces a file that another process may have mapped, or be running.

use std::{fs, io, path::Path};

use tempfile::TempPath;

const ASIDE: &str = ".replaced-";

/// Renames `staged` to `path`. Windows refuses to replace a file that is in use, but lets it be
/// renamed, so there the old file is moved aside. A later call removes it, once it is free.
pub fn replace(staged: TempPath, path: &Path) -> io::Result<()> {
    let outcome = match staged.persist(path) {
        Err(refusal) if cfg!(windows) && path.is_file() => move_aside_for(refusal.path, path),
        outcome => outcome.map_err(io::Error::from),
    };
    if cfg!(windows) {
        remove_leftovers(path);
    }
    outcome
}

fn move_aside_for(staged: TempPath, path: &Path) -> io::Result<()> {
    let mut aside = path.as_os_str().to_owned();
    aside.push(ASIDE);
    aside.push(staged.file_name().unwrap_or_default());
    fs::rename(path, &aside)?;
    staged.persist(path).map_err(io::Error::from).inspect_err(|_| drop(fs::rename(&aside, path)))
}

fn remove_leftovers(path: &Path) {
    let start = format!("{}{ASIDE}", path.file_name().unwrap_or_default().display());
    for entry in path.with_file_name(".").read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&start) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
