//! Finds the file that a path means, however an agent spelled it.

pub(crate) mod folding;
mod macos;
mod windows;

use std::{
    borrow::Cow,
    path::{Component, Path, PathBuf},
};

const MOST_LINKS: usize = 40;

/// Brings the Windows spellings `D:\a`, `/d:/a`, `\\?\D:\a` and `.\a` to one form, with `/`.
pub fn portable(path: &str) -> String {
    let path = path.replace('\\', "/");
    if let Some(share) = path.strip_prefix("//?/UNC/") {
        return format!("//{share}");
    }
    let bare = path.strip_prefix("//?/").or_else(|| path.strip_prefix('/')).unwrap_or(&path);
    match bare.as_bytes() {
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}{}", char::from(drive.to_ascii_uppercase()), &bare[1..])
        }
        _ => path,
    }
}

/// The path as this system's own programs spell it. On Windows, Git Bash's `/c/a` becomes `C:\a`,
/// and device prefixes, streams and trailing dots go. Elsewhere nothing changes.
pub fn native(path: &Path) -> Cow<'_, Path> {
    match cfg!(windows).then(|| path.to_str()).flatten() {
        // These are Git Bash's devices, which no program of Windows has a name for.
        Some(text) if !text.starts_with("/dev/") => Cow::Owned(windows::usual(text).into()),
        _ => Cow::Borrowed(path),
    }
}

/// Whether a resolved path is `place` or lies below it. On macOS and Windows letter case and
/// Unicode form are ignored, because a file that does not exist yet has no spelling on disk.
pub fn lies_in(path: &Path, place: &Path) -> bool {
    path.starts_with(place)
        || cfg!(any(windows, target_os = "macos")) && folding::lies_in(path, place)
}

/// The absolute path that a write to `path` reaches: `..` and links resolved in the order that
/// the system would, whether or not the file exists. Pass `follow_last: false` for a removal,
/// which acts on a link itself and not on its target.
pub fn resolve(path: &Path, follow_last: bool) -> PathBuf {
    let mut pending: Vec<_> =
        native(path).components().rev().map(|c| PathBuf::from(c.as_os_str())).collect();
    let (mut resolved, mut links) = (PathBuf::new(), 0);
    while let Some(part) = pending.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(resolved.pop()),
            Some(Component::CurDir) | None => {}
            Some(Component::RootDir | Component::Prefix(_)) => resolved.push(part),
            Some(Component::Normal(_)) => {
                resolved.push(part);
                let follow = links < MOST_LINKS && (follow_last || !pending.is_empty());
                if let Some(target) = follow.then(|| resolved.read_link().ok()).flatten() {
                    links += 1;
                    resolved.pop();
                    pending.extend(target.components().rev().map(|c| PathBuf::from(c.as_os_str())));
                }
            }
        }
    }
    if cfg!(target_os = "linux") {
        return resolved;
    }
    let stored = stored_case(&resolved);
    match stored.to_str() {
        Some(text) if cfg!(target_os = "macos") => macos::usual(text).into(),
        _ => native(&stored).into_owned(),
    }
}

/// Where file systems ignore case, the existing part of a path takes the spelling on disk. This
/// also lengthens a short name of Windows, such as `PHASEL~1`.
fn stored_case(path: &Path) -> PathBuf {
    let mut real = path.ancestors().filter(|ancestor| !ancestor.is_symlink());
    let known =
        real.find_map(|base| Some((base.canonicalize().ok()?, path.strip_prefix(base).ok()?)));
    known.map_or(path.to_owned(), |(base, rest)| {
        base.components().chain(rest.components()).collect()
    })
}
