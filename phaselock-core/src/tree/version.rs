//! One file at one moment.

use std::{fs, path::Path, time::Duration};

use serde::{Deserialize, Serialize};

use super::{objects, watched};
use crate::{
    error::{Error, Result, invalid},
    layout::STATE,
    project::{Project, classes::is_protected},
    sys::{files, platform},
    text::{digest, slashed},
};

/// A larger file is watched by its size and times, and not copied.
const LARGEST_COPY: u64 = 32 << 20;

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct Version {
    pub digest: String,
    pub mode: Mode,
    /// Git does not track these, so they make no change; but a restored secret must stay private.
    pub permissions: Option<u32>,
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        (&self.digest, self.mode) == (&other.digest, other.mode)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Plain,
    Executable,
    Link,
    /// Too large or unreadable: there is no copy.
    Unsaved,
}

impl Mode {
    pub fn in_git(self) -> &'static str {
        match self {
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Plain | Self::Unsaved => "100644",
        }
    }
}

/// A write within the clock's last tick could leave the stamp as it is.
pub fn settled_stamp(path: &Path) -> Option<String> {
    let found = path.symlink_metadata().ok()?;
    (found.modified().ok()?.elapsed().ok()? > Duration::from_secs(2)).then(|| files::stamp(&found))
}

/// The content and mode; none where there is no file or link.
fn look(path: &Path) -> Option<(Vec<u8>, Mode)> {
    let found = path.symlink_metadata().ok()?;
    if found.is_symlink() {
        return Some((slashed(&path.read_link().ok()?).into_bytes(), Mode::Link));
    }
    let content = found
        .is_file()
        .then(|| (found.len() <= LARGEST_COPY).then(|| fs::read(path).ok()).flatten())?;
    let mode = if platform::permissions(&found).is_some_and(|bits| bits & 0o100 != 0) {
        Mode::Executable
    } else {
        Mode::Plain
    };
    Some(content.map_or_else(
        || (files::stamp(&found).into_bytes(), Mode::Unsaved),
        |content| (content, mode),
    ))
}

pub fn capture(project: &Project, path: &Path) -> Result<Option<Version>> {
    look(path)
        .map(|(content, mode)| {
            Ok(Version {
                digest: objects::save(project, &content)?,
                mode,
                permissions: path.metadata().ok().as_ref().and_then(platform::permissions),
            })
        })
        .transpose()
}

/// Git sees no file behind a linked folder. Hosts do, so their settings still count.
pub fn is_behind_a_link(project: &Project, path: &str) -> bool {
    path.match_indices('/').any(|(at, _)| project.root.join(&path[..at]).is_symlink())
        && !is_protected(path)
}

pub fn current(project: &Project, path: &str) -> Result<Option<Version>> {
    if is_behind_a_link(project, path) {
        Ok(None)
    } else {
        capture(project, &project.root.join(path))
    }
}

/// Whether the file is now as that version, in all that matters.
pub fn matches(project: &Project, path: &str, version: Option<&Version>) -> bool {
    let now = look(&project.root.join(path)).filter(|_| !is_behind_a_link(project, path));
    path != STATE
        && (now
            .as_ref()
            .map(|(content, mode)| Version {
                digest: digest(content),
                mode: *mode,
                permissions: None,
            })
            .as_ref()
            == version
            || watched::means_the_same(
                path,
                || content(project, version).ok(),
                &now.unwrap_or((Vec::new(), Mode::Plain)).0,
            ))
}

/// An absent file is empty.
pub fn content(project: &Project, version: Option<&Version>) -> Result<Vec<u8>> {
    match version {
        Some(Version { mode: Mode::Unsaved, .. }) => {
            invalid("the file is unreadable or over 32 MiB, so there is no copy of it")
        }
        Some(version) => objects::load(project, &version.digest),
        None => Ok(Vec::new()),
    }
}

pub fn text(project: &Project, version: Option<&Version>) -> Option<String> {
    Some(String::from_utf8_lossy(&content(project, Some(version?)).ok()?).into_owned())
}

/// Makes `file` that version.
pub fn write_back(project: &Project, file: &Path, version: Option<&Version>) -> Result<()> {
    let content = content(project, version)?;
    let Some(version) = version else { return files::remove_with_folders(file, &project.root) };
    if version.mode == Mode::Link || !file.symlink_metadata().is_ok_and(|found| found.is_file()) {
        files::remove(file)?;
    }
    fs::create_dir_all(file.parent().unwrap_or(file)).map_err(Error::io(file))?;
    if version.mode == Mode::Link {
        return platform::link(Path::new(&*String::from_utf8_lossy(&content)), file)
            .map_err(Error::io(file));
    }
    files::publish(file, content)?;
    version
        .permissions
        .map_or(Ok(()), |bits| platform::set_permissions(file, bits))
        .map_err(Error::io(file))
}
