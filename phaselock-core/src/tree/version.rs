//! One file at one moment.

use std::{fs, path::Path, time::Duration};

use serde::{Deserialize, Serialize};

use super::{objects, routine};
use crate::{
    error::{Error, Result, invalid},
    layout::STATE,
    project::{Project, classes::is_protected},
    sys::{files, platform},
    text::{bytes_of, digest, name_of, slashed},
};

/// A larger file that is not committed is watched by its size and times, and not copied.
const LARGEST_COPY: u64 = 32 << 20;

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Of the content, and the name of its saved copy.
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

impl Version {
    /// The version that a plain file with this content has.
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        Self { digest: digest(content), mode: Mode::Plain, permissions: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Plain,
    Executable,
    Link,
    /// Too large or unreadable. The saved content is the file's stamp, and there is no copy.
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

/// The stamp of a file that was last written a while ago. A newer file could be written again
/// within the same tick of the clock, which would leave its stamp as it is.
pub fn settled_stamp(path: &Path) -> Option<String> {
    let found = path.symlink_metadata().ok()?;
    (found.modified().ok()?.elapsed().ok()? > Duration::from_secs(2)).then(|| files::stamp(&found))
}

/// A file's version and content, reading at most `largest` bytes. None if it is no file or link.
fn look(path: &Path, largest: u64) -> Option<(Version, Vec<u8>)> {
    let found =
        path.symlink_metadata().ok().filter(|found| found.is_file() || found.is_symlink())?;
    let permissions = platform::permissions(&found).filter(|_| found.is_file());
    let read = || (found.len() <= largest).then(|| fs::read(path).ok()).flatten();
    let (content, mode) = match found.is_file().then(read) {
        None => (bytes_of(&slashed(&path.read_link().ok()?)), Mode::Link),
        Some(None) => (files::stamp(&found).into_bytes(), Mode::Unsaved),
        Some(Some(content)) if permissions.is_some_and(|bits| bits & 0o100 != 0) => {
            (content, Mode::Executable)
        }
        Some(Some(content)) => (content, Mode::Plain),
    };
    Some((Version { digest: digest(&content), mode, permissions }, content))
}

fn look_in_tree(project: &Project, path: &str, largest: u64) -> Option<(Version, Vec<u8>)> {
    look(&project.file(path), largest).filter(|_| !is_behind_a_link(project, path))
}

fn saved(project: &Project, found: Option<(Version, Vec<u8>)>) -> Result<Option<Version>> {
    found.map(|(version, content)| objects::save(project, &content).map(|_| version)).transpose()
}

/// Saves a file that git has checked out for us, whatever its size.
pub fn of_checked_out(project: &Project, file: &Path) -> Result<Option<Version>> {
    saved(project, look(file, u64::MAX))
}

/// Git sees no file behind a linked folder. Hosts do, so their settings still count.
pub fn is_behind_a_link(project: &Project, path: &str) -> bool {
    path.match_indices('/').any(|(at, _)| project.file(&path[..at]).is_symlink())
        && !is_protected(path)
}

/// The file as it is now, with a copy saved.
pub fn current(project: &Project, path: &str) -> Result<Option<Version>> {
    saved(project, look_in_tree(project, path, LARGEST_COPY))
}

/// The file as it is now, with no copy saved.
pub fn peek(project: &Project, path: &str) -> Option<Version> {
    look_in_tree(project, path, LARGEST_COPY).map(|(version, _)| version)
}

/// How many bytes a copy of the file would take.
pub fn size_of_copy(project: &Project, path: &str) -> u64 {
    let size = project.file(path).symlink_metadata().map_or(0, |found| found.len());
    if size > LARGEST_COPY { 0 } else { size }
}

/// Whether the file is now as that version, in all that matters.
pub fn matches(project: &Project, path: &str, version: Option<&Version>) -> bool {
    // A version that git checked out can be of any size.
    let largest = version.map_or(0, |version| objects::size(project, &version.digest));
    let (now, bytes) = look_in_tree(project, path, largest.max(LARGEST_COPY)).unzip();
    let is_routine = || {
        let before = || content(project, version).ok();
        is_protected(path)
            && routine::means_the_same(&project.root, path, before, &bytes.unwrap_or_default())
    };
    path != STATE && (now.as_ref() == version || is_routine())
}

/// An absent file is empty.
pub fn content(project: &Project, version: Option<&Version>) -> Result<Vec<u8>> {
    match version {
        Some(Version { mode: Mode::Unsaved, .. }) => {
            invalid("the file was unreadable or over 32 MiB, so there is no copy of it")
        }
        Some(version) => objects::load(project, &version.digest),
        None => Ok(Vec::new()),
    }
}

pub fn has_copy(project: &Project, version: Option<&Version>) -> bool {
    version.is_some_and(|version| {
        version.mode != Mode::Unsaved && objects::exists(project, &version.digest)
    })
}

pub fn text(project: &Project, version: Option<&Version>) -> Option<String> {
    Some(String::from_utf8_lossy(&content(project, Some(version?)).ok()?).into_owned())
}

/// Makes `file` that version. A link in its place is replaced, and never followed.
pub fn write_back(project: &Project, file: &Path, version: Option<&Version>) -> Result<()> {
    let content = content(project, version)?;
    let Some(version) = version else { return files::remove_with_folders(file, &project.root) };
    if version.mode == Mode::Link || !file.symlink_metadata().is_ok_and(|found| found.is_file()) {
        files::remove(file)?;
    }
    fs::create_dir_all(file.parent().unwrap_or(file)).map_err(Error::io(file))?;
    if version.mode == Mode::Link {
        return platform::link(&platform::path_of(&name_of(&content)), file)
            .map_err(Error::io(file));
    }
    files::publish(file, content)?;
    version
        .permissions
        .map_or(Ok(()), |bits| platform::set_permissions(file, bits))
        .map_err(Error::io(file))
}
