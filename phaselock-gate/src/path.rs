//! Finds the file that a path means, however an agent spelled it.

use std::path::{Component, Path, PathBuf};

const MOST_LINKS: usize = 40;

/// Brings the Windows spellings `D:\a`, `/d:/a`, `\\?\D:\a` and `.\a` to one form, with `/`.
pub fn portable(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = path.strip_prefix("//?/").unwrap_or(&path);
    let bare = path.strip_prefix('/').unwrap_or(path);
    match bare.as_bytes() {
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}{}", char::from(drive.to_ascii_uppercase()), &bare[1..])
        }
        _ => path.to_owned(),
    }
}

/// The absolute path that a write to `path` reaches: `..` and links resolved in the order that
/// the system would, whether or not the file exists. Pass `follow_last: false` for a removal,
/// which acts on a link itself and not on its target.
pub fn resolve(path: &Path, follow_last: bool) -> PathBuf {
    let mut pending: Vec<_> =
        path.components().rev().map(|c| PathBuf::from(c.as_os_str())).collect();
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
    if cfg!(target_os = "linux") { resolved } else { stored_case(&resolved) }
}

/// Where file systems ignore case, the existing part of a path takes the spelling on disk.
fn stored_case(path: &Path) -> PathBuf {
    let mut real = path.ancestors().filter(|ancestor| !ancestor.is_symlink());
    let known =
        real.find_map(|base| Some((base.canonicalize().ok()?, path.strip_prefix(base).ok()?)));
    known.map_or(path.to_owned(), |(base, rest)| {
        base.components().chain(rest.components()).collect()
    })
}
