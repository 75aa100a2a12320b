//! One file at one moment.

use std::{
    fs::{self, Metadata},
    path::Path,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result, invalid},
    project::Project,
    store,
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
pub(super) fn settled_stamp(path: &Path) -> Option<String> {
    let found = path.symlink_metadata().ok()?;
    (found.modified().ok()?.elapsed().ok()? > Duration::from_secs(2)).then(|| store::stamp(&found))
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
    let mode = if permissions(&found).is_some_and(|bits| bits & 0o100 != 0) {
        Mode::Executable
    } else {
        Mode::Plain
    };
    Some(content.map_or_else(
        || (store::stamp(&found).into_bytes(), Mode::Unsaved),
        |content| (content, mode),
    ))
}

impl Project<'_> {
    pub fn capture(&self, path: &Path) -> Result<Option<Version>> {
        look(path)
            .map(|(content, mode)| {
                Ok(Version {
                    digest: self.save(&content)?,
                    mode,
                    permissions: path.metadata().ok().as_ref().and_then(permissions),
                })
            })
            .transpose()
    }

    /// Git sees no file behind a linked folder. Hosts do, so their settings still count.
    pub(super) fn is_behind_a_link(&self, path: &str) -> bool {
        path.match_indices('/').any(|(at, _)| self.root.join(&path[..at]).is_symlink())
            && !crate::standing::is_protected(path)
    }

    pub(super) fn present(&self, path: &str) -> Result<Option<Version>> {
        if self.is_behind_a_link(path) { Ok(None) } else { self.capture(&self.root.join(path)) }
    }

    /// Whether the file is now as that version, in all that matters.
    pub fn is_as(&self, path: &str, version: Option<&Version>) -> bool {
        let now = look(&self.root.join(path)).filter(|_| !self.is_behind_a_link(path));
        path != crate::state::STATE
            && (now
                .as_ref()
                .map(|(content, mode)| Version {
                    digest: digest(content),
                    mode: *mode,
                    permissions: None,
                })
                .as_ref()
                == version
                || super::watched::means_the_same(
                    path,
                    || self.content(version).ok(),
                    &now.unwrap_or((Vec::new(), Mode::Plain)).0,
                ))
    }

    /// An absent file is empty.
    pub fn content(&self, version: Option<&Version>) -> Result<Vec<u8>> {
        match version {
            Some(Version { mode: Mode::Unsaved, .. }) => {
                invalid("the file is unreadable or over 32 MiB, so there is no copy of it")
            }
            Some(version) => self.saved(&version.digest),
            None => Ok(Vec::new()),
        }
    }

    pub fn source(&self, version: Option<&Version>) -> Option<String> {
        Some(String::from_utf8_lossy(&self.content(Some(version?)).ok()?).into_owned())
    }

    /// Makes `file` that version.
    pub fn put(&self, file: &Path, version: Option<&Version>) -> Result<()> {
        let content = self.content(version)?;
        let Some(version) = version else { return store::remove_with_folders(file, &self.root) };
        if version.mode == Mode::Link || !file.symlink_metadata().is_ok_and(|found| found.is_file())
        {
            store::remove(file)?;
        }
        fs::create_dir_all(file.parent().unwrap_or(file)).map_err(Error::io(file))?;
        if version.mode == Mode::Link {
            return link(Path::new(&*String::from_utf8_lossy(&content)), file)
                .map_err(Error::io(file));
        }
        store::publish(file, content)?;
        version
            .permissions
            .map_or(Ok(()), |bits| set_permissions(file, bits))
            .map_err(Error::io(file))
    }
}

#[cfg(unix)]
pub(super) use unix::*;
#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    pub fn link(target: &Path, file: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(target, file)
    }

    pub fn permissions(found: &Metadata) -> Option<u32> {
        Some(found.permissions().mode() & 0o777)
    }

    pub fn set_permissions(file: &Path, bits: u32) -> std::io::Result<()> {
        fs::set_permissions(file, fs::Permissions::from_mode(bits))
    }
}

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(not(unix))]
mod other {
    use super::*;

    pub fn link(_: &Path, _: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn permissions(_: &Metadata) -> Option<u32> {
        None
    }

    pub fn set_permissions(_: &Path, _: u32) -> std::io::Result<()> {
        Ok(())
    }
}
