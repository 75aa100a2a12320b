//! The stamps of all the files that git looks at, and which of them have changed since.

use std::{
    collections::{BTreeSet, HashMap},
    ffi::CStr,
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use crate::{
    sys::{
        platform::path_of,
        stamps::{Folder, UNSETTLED},
    },
    text::name_of,
};

const MOST_THREADS: usize = 8;

/// One folder, without what its subfolders hold.
#[derive(Serialize, Deserialize)]
pub struct Surveyed {
    /// Empty for the root, and otherwise with a final `/`.
    path: String,
    stamp: u64,
    subfolders: BTreeSet<String>,
    /// Where its files lie in the survey's bytes. Each is its stamp, its name and a zero.
    files: std::ops::Range<usize>,
}

/// A file that may have changed, and its stamp now. A missing file has its folder's stamp, which
/// changes if the file comes back even for a moment.
pub type Suspect = (String, u64);

/// Surveys all but the `skipped` folders. It gives up if it meets another repository, or a folder
/// whose entries have changed since the moment given.
///
/// A folder with the same entries as in the `earlier` survey keeps its files' stamps from then. A
/// stamp that is out of date does no harm: its file is a suspect.
pub fn take(
    root: &Path,
    skipped: &BTreeSet<&str>,
    since: SystemTime,
    (earlier, earlier_bytes): (&[Surveyed], &[u8]),
) -> Option<(Vec<Surveyed>, Vec<u8>)> {
    let earlier: HashMap<_, _> = earlier.iter().map(|folder| (&folder.path, folder)).collect();
    let (mut folders, mut bytes, mut pending) = (Vec::new(), Vec::new(), vec![String::new()]);
    while let Some(path) = pending.pop() {
        let (folder, start) = (open(root, &path, since)?, bytes.len());
        let stamp = folder.stamp(c".").filter(|stamp| *stamp != UNSETTLED)?;
        let subfolders = match earlier.get(&path).filter(|was| was.stamp == stamp) {
            Some(was) => {
                bytes.extend(earlier_bytes.get(was.files.clone())?);
                was.subfolders.clone()
            }
            None => {
                let (files, subfolders) = list(root, &path)?;
                for mut name in files {
                    name.push(0);
                    let stamp = folder.stamp(CStr::from_bytes_with_nul(&name).ok()?)?;
                    bytes.extend(stamp.to_le_bytes().into_iter().chain(name));
                }
                (folder.stamp(c".")? == stamp).then_some(subfolders)?
            }
        };
        let below = subfolders.iter().map(|name| format!("{path}{name}/"));
        pending.extend(below.filter(|path| !skipped.contains(&**path)));
        folders.push(Surveyed { path, stamp, subfolders, files: start..bytes.len() });
    }
    Some((folders, bytes))
}

/// The files that have come, gone or changed, in order. None, if a folder has come or gone.
pub fn suspects(root: &Path, folders: &[Surveyed], bytes: &[u8]) -> Option<Vec<Suspect>> {
    let (next, now) = (AtomicUsize::new(0), SystemTime::now());
    let work = || {
        let mut found = Vec::new();
        while let Some(folder) = folders.get(next.fetch_add(1, Ordering::Relaxed)) {
            compare(root, folder, bytes.get(folder.files.clone())?, now, &mut found)?;
        }
        Some(found)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        let mut found = work()?;
        for helper in helpers {
            found.extend(helper.join().ok()??);
        }
        found.sort_unstable();
        Some(found)
    })
}

fn compare(
    root: &Path,
    was: &Surveyed,
    mut bytes: &[u8],
    now: SystemTime,
    found: &mut Vec<Suspect>,
) -> Option<()> {
    let folder = open(root, &was.path, now)?;
    let (mut added, own_stamp) = (BTreeSet::new(), folder.stamp(c".")?);
    if own_stamp != was.stamp {
        let (files, subfolders) = list(root, &was.path)?;
        added = (subfolders == was.subfolders).then_some(files)?;
    }
    let path = |name: &[u8]| was.path.clone() + &name_of(name);
    while let Some((stamp, rest)) = bytes.split_first_chunk() {
        let name = CStr::from_bytes_until_nul(rest).ok()?;
        bytes = &rest[name.count_bytes() + 1..];
        added.remove(name.to_bytes());
        let stamp_now = folder.stamp(name);
        if stamp_now.is_none_or(|it| it == UNSETTLED || it != u64::from_le_bytes(*stamp)) {
            found.push((path(name.to_bytes()), stamp_now.unwrap_or(own_stamp)));
        }
    }
    for name in added {
        let stamp = folder.stamp(&std::ffi::CString::new(&*name).ok()?);
        found.push((path(&name), stamp.unwrap_or(own_stamp)));
    }
    Some(())
}

fn open(root: &Path, path: &str, since: SystemTime) -> Option<Folder> {
    // With its final `/`, a path would be followed through a link.
    Folder::open(&root.join(path_of(path.trim_end_matches('/'))), since)
}

/// A folder's files and its subfolders. None, if it is another repository.
fn list(root: &Path, path: &str) -> Option<(BTreeSet<Vec<u8>>, BTreeSet<String>)> {
    let (mut files, mut subfolders) = (BTreeSet::new(), BTreeSet::new());
    for entry in root.join(path_of(path)).read_dir().ok()? {
        let (name, kind) = entry.and_then(|it| Ok((it.file_name(), it.file_type()?))).ok()?;
        if name == ".git" {
            path.is_empty().then_some(())?;
        } else if kind.is_dir() {
            subfolders.insert(name_of(name.as_bytes()));
        } else {
            files.insert(name.as_bytes().to_owned());
        }
    }
    Some((files, subfolders))
}
