//! Whether a person has a desk or a watcher open. Each holds a file locked, and the system lets go
//! of that lock however the process ends.

use std::{fs::File, path::PathBuf};

use crate::{
    error::{Error, Result},
    layout::home::Home,
    sys::{files, platform},
};

/// Says that a desk is open, until it is dropped.
#[derive(Debug)]
pub struct OpenSign {
    path: PathBuf,
    _lock: File,
}

impl Drop for OpenSign {
    fn drop(&mut self) {
        let _ = files::remove(&self.path);
    }
}

fn is_held(path: &PathBuf) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

pub fn open(home: Home) -> Result<OpenSign> {
    let left_behind = files::entries(&home.desks()).into_iter().filter(|path| !is_held(path));
    left_behind.for_each(|path| drop(files::remove(&path)));
    // The file is locked before it enters the folder, or another desk could sweep it away.
    let name = platform::random_hex()?;
    let (staged, path) = (home.0.join(&name), home.desks().join(&name));
    let lock = files::lock(&staged)?;
    std::fs::create_dir_all(home.desks())
        .and_then(|()| std::fs::rename(&staged, &path))
        .map_err(Error::io(&path))?;
    Ok(OpenSign { path, _lock: lock })
}

pub fn any_is_open(home: Home) -> bool {
    files::entries(&home.desks()).iter().any(is_held)
}

/// What an agent that has halted does next.
pub fn how_to_halt(home: Home) -> &'static str {
    match any_is_open(home) {
        true => "Stop now. The person has a desk open, and their decision will reach you.",
        false => "Ask the person to run `phaselock approve`, and stop.",
    }
}
