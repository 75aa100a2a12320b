//! Files that are replaced whole or not at all, and locks that die with their process.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    error::{Error, Result},
    text::digest,
};

/// Reads a file, or gives `None` if it does not exist.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        outcome => outcome.map(Some).map_err(Error::io(path)),
    }
}

/// Reads a UTF-8 file, or gives `None` if it does not exist.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let not_text =
        |error| Error::Invalid(format!("{}: {error}; save the file as UTF-8", path.display()));
    read(path)?.map(String::from_utf8).transpose().map_err(not_text)
}

/// Reads a file in any encoding, replacing bytes that are not UTF-8. Any failure gives `None`.
pub fn read_source(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Replaces a file of private state or a cache. Only the user can read the file, and it is not
/// synced to disk.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    put_in_place(staged(path, content.as_ref(), &tempfile::Builder::new())?, path)
}

/// Like [`write()`], for a file that other processes keep mapped.
pub fn write_mapped(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let file = staged(path, content.as_ref(), &tempfile::Builder::new())?;
    writ::replace(file.into_temp_path(), path).map_err(Error::io(path))
}

/// Renames a staged file to `path`. Windows refuses that while another hook or a virus scanner
/// reads the old file. Moving it aside would let a reader find no state, so this waits instead.
fn put_in_place(mut file: tempfile::NamedTempFile, path: &Path) -> Result<()> {
    let mut pauses = (0..10).map(|n| Duration::from_millis(1 << n));
    loop {
        let Err(refusal) = file.persist(path) else { return Ok(()) };
        let may_pass = cfg!(windows) && path.is_file();
        match pauses.next().filter(|_| may_pass) {
            Some(pause) => std::thread::sleep(pause),
            None => return Err(Error::io(path)(refusal.error)),
        }
        file = refusal.file;
    }
}

/// Writes a secret file unless it exists. If two processes race, the first one's file stays.
pub fn create(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let file = staged(path, content.as_ref(), &tempfile::Builder::new())?;
    file.as_file().sync_all().map_err(Error::io(path))?;
    match file.persist_noclobber(path) {
        Err(error) if error.error.kind() != ErrorKind::AlreadyExists => {
            Err(Error::io(path)(error.error))
        }
        _ => Ok(()),
    }
}

/// Replaces a file that people keep, such as a plan. The file is synced to disk and keeps its
/// permissions. A link is followed, not replaced.
pub fn publish(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let path = &phaselock_gate::path::resolve(path, true);
    // The temporary file always has the same name, so a write clears what a killed one left.
    let name = format!(".{}.phaselock", &digest(path.as_os_str().as_encoded_bytes())[..8]);
    remove(&path.with_file_name(&name))?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(&name).rand_bytes(0);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let file = staged(path, content.as_ref(), &builder)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions()).map_err(Error::io(path))?;
    }
    file.as_file().sync_all().map_err(Error::io(path))?;
    put_in_place(file, path)
}

/// Writes the content to a temporary file beside `path`, ready to be renamed over it.
fn staged(
    path: &Path,
    content: &[u8],
    builder: &tempfile::Builder,
) -> Result<tempfile::NamedTempFile> {
    let mut file = in_folder(path, || builder.tempfile_in(path.parent().unwrap_or(path)))?;
    file.write_all(content).map_err(Error::io(path))?;
    Ok(file)
}

/// Calls `open`, and if that fails, makes the file's folder and tries again.
fn in_folder<T>(path: &Path, open: impl Fn() -> std::io::Result<T>) -> Result<T> {
    open()
        .or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))
        .map_err(Error::io(path))
}

/// Opens a private file, creating it and its folder if they are missing.
pub fn open(path: &Path, options: &mut OpenOptions) -> Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    let options = options.create(true);
    in_folder(path, || options.open(path))
}

/// Waits for an exclusive lock, which lasts until the returned file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = open(path, File::options().read(true).write(true))?;
    file.lock().map_err(Error::io(path))?;
    Ok(file)
}

/// Removes a file or a folder. One that is already gone is fine.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).map_err(Error::io(path)),
        Ok(_) => fs::remove_file(path).map_err(Error::io(path)),
        Err(_) => Ok(()),
    }
}

/// Removes a file, and the folders below `root` that this empties.
pub fn remove_with_folders(path: &Path, root: &Path) -> Result<()> {
    remove(path)?;
    let mut folders =
        path.ancestors().skip(1).take_while(|folder| folder.starts_with(root) && *folder != root);
    folders.all(|folder| fs::remove_dir(folder).is_ok());
    Ok(())
}

/// A folder's entries, sorted; none if it is missing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// A folder's entries, with the most recently changed first.
pub fn newest_first(folder: &Path) -> Vec<PathBuf> {
    let mut paths = entries(folder);
    paths.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|found| found.modified()).ok())
    });
    paths
}

/// Everything below a folder, folders too. Links are followed to a small depth.
pub fn walk(folder: &Path) -> Vec<(PathBuf, Metadata)> {
    const DEEPEST: usize = 12;
    let (mut found, mut pending) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        for path in entries(&folder).into_iter().filter(|path| !path.ends_with(".git")) {
            let Ok(metadata) = path.metadata() else { continue };
            pending
                .extend((metadata.is_dir() && depth < DEEPEST).then(|| (path.clone(), depth + 1)));
            found.push((path, metadata));
        }
    }
    found
}

pub fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk(folder).into_iter().filter(|(_, found)| found.is_file()).map(|(path, _)| path)
}

/// Removes all but the `count` most recently changed entries of a folder.
pub fn keep_newest(folder: &Path, count: usize) {
    newest_first(folder).iter().skip(count).for_each(|path| drop(remove(path)));
}

/// A short text that changes whenever the file does, made without reading the file.
pub fn stamp(found: &Metadata) -> String {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        format!("{}.{}.{}.{}", found.len(), found.ino(), found.ctime(), found.ctime_nsec())
    }
    #[cfg(not(unix))]
    format!("{}.{:?}", found.len(), found.modified().ok())
}

/// Files to write, by their paths from a root. `None` removes the file.
pub type Writes = Vec<(String, Option<String>)>;

/// Writes or removes each file, as [`Writes`] describes. Folders that this empties go too.
pub fn apply(
    root: &Path,
    writes: impl IntoIterator<Item = (String, Option<String>)>,
) -> Result<()> {
    writes.into_iter().try_for_each(|(path, content)| match content {
        Some(content) => publish(&root.join(path), content),
        None => remove_with_folders(&root.join(path), root),
    })
}

/// Whether `path` is the file that had this stamp, perhaps under another name.
pub fn is_same_file(stamp_before: &str, path: &Path) -> bool {
    // Renaming changes the time in a stamp, and leaves the size and the file's number.
    let identity = |stamp: &str| stamp.split('.').take(2).map(str::to_owned).collect::<Vec<_>>();
    path.symlink_metadata().is_ok_and(|found| identity(&stamp(&found)) == identity(stamp_before))
}
