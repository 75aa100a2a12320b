//! Files as they were in a snapshot.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::{self, Metadata},
    io,
    path::Path,
};

use tempfile::TempDir;

use super::{
    snapshot::Snapshot,
    version::{self, Version},
};
use crate::{
    error::{Error, Result},
    project::{Project, classes::is_protected, local},
    sys::{git::Git, platform},
    text::{bytes_of, name_of, slashed},
};

/// More names than this are not put on a command line.
const MOST_ARGUMENTS: usize = if cfg!(windows) { 100 } else { 200 };

/// The files as they were. Git checks out those that were clean, so that its filters apply.
pub fn versions(
    project: &Project,
    snapshot: &Snapshot,
    paths: BTreeSet<String>,
) -> Result<BTreeMap<String, Option<Version>>> {
    let (mut versions, mut clean) = (BTreeMap::new(), BTreeMap::<String, BTreeSet<String>>::new());
    for path in paths {
        let entry = snapshot.files.get(&path);
        if entry.is_none() && Path::new(&path).is_relative() {
            let prefix = project.git().repository_of(&path);
            clean.entry(prefix.to_owned()).or_default().insert(path[prefix.len()..].to_owned());
        }
        versions.insert(path, entry.and_then(|entry| entry.version.clone()));
    }
    for (prefix, names) in clean {
        let Some(head) = head_of(project, snapshot, &prefix) else { continue };
        let Some(copy) = check_out(project, &project.file(&prefix), &head, Some(&names))? else {
            continue;
        };
        let sizes = sizes_in_index(Git::at(&project.file(&prefix)), &names);
        for name in names {
            let (path, file) = (
                format!("{prefix}{name}"),
                copy.path().join("tree").join(platform::path_of(&name)),
            );
            as_it_lay(project, &file, &path, sizes.get(&name).copied())
                .map_err(Error::io(&file))?;
            versions.insert(path, version::of_checked_out(project, &file)?);
        }
    }
    Ok(versions)
}

/// The size that each file had in the work tree when git last looked at it.
fn sizes_in_index(git: Git, names: &BTreeSet<String>) -> HashMap<String, u64> {
    let names: Vec<_> = names.iter().map(String::as_str).take(MOST_ARGUMENTS).collect();
    let records = git.names_for(&["ls-files", "-z", "--debug"], &names).unwrap_or_default();
    // Each record holds the details of the name before it, and then the next name.
    let size = |pair: &[String]| {
        let size = pair[1].split_once("size: ")?.1.split_whitespace().next()?.parse().ok()?;
        Some((pair[0].rsplit('\n').next()?.to_owned(), size))
    };
    records.windows(2).filter_map(size).collect()
}

/// Gives a fresh checkout of `path` the line ends and permissions that it had in the work tree.
/// Git calls a file clean with either kind of line end, and keeps only the executable bit.
fn as_it_lay(project: &Project, copy: &Path, path: &str, size: Option<u64>) -> io::Result<()> {
    let Some(found) = copy.symlink_metadata().ok().filter(Metadata::is_file) else { return Ok(()) };
    if let Some(size) = size.filter(|size| *size != found.len()) {
        let unix = name_of(&fs::read(copy)?).replace("\r\n", "\n");
        let spellings = [bytes_of(&unix.replace('\n', "\r\n")), bytes_of(&unix)];
        let fitting = spellings.into_iter().find(|bytes| bytes.len() as u64 == size);
        fitting.into_iter().try_for_each(|bytes| fs::write(copy, bytes))?;
    }
    let in_tree = project.file(path).symlink_metadata().ok().filter(Metadata::is_file);
    let is_executable = |bits: u32| bits & 0o100 != 0;
    match (in_tree.as_ref().and_then(platform::permissions), platform::permissions(&found)) {
        (Some(now), Some(gits))
            if is_executable(now) == is_executable(gits) || !project.git().tracks_modes() =>
        {
            platform::set_permissions(copy, now)
        }
        _ => Ok(()),
    }
}

/// A copy of the whole project as it was, in the subfolder `tree`. Ignored files are linked in.
pub fn mirror(project: &Project, snapshot: &Snapshot) -> Result<TempDir> {
    let copy = snapshot
        .heads
        .get("")
        .map(|head| check_out(project, &project.root, head, None))
        .transpose()?;
    let copy = copy.flatten().map_or_else(|| local::scratch(project), Ok)?;
    let tree = copy.path().join("tree");
    for (path, entry) in snapshot.files.iter().filter(|(path, _)| !is_protected(path)) {
        // A file that has no copy is left as its commit has it.
        let _ = version::write_back(
            project,
            &tree.join(platform::path_of(path)),
            entry.version.as_ref(),
        );
    }
    let ignored = project.git().names(&[
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ])?;
    for path in ignored
        .iter()
        .filter(|path| !path.starts_with(".phaselock"))
        .map(|path| path.trim_end_matches('/'))
    {
        // The link is relative, so that it also works inside a container.
        let depth = Path::new(&project.relative(&tree.join(path))).components().count() - 1;
        let _ = platform::link(&Path::new(&"../".repeat(depth)).join(path), &tree.join(path));
    }
    Ok(copy)
}

/// A submodule that was clean stood at the commit that the project pins.
pub fn head_of(project: &Project, snapshot: &Snapshot, prefix: &str) -> Option<String> {
    snapshot.heads.get(prefix).cloned().or_else(|| {
        let pinned = format!("{}:./{}", snapshot.heads.get("")?, prefix.strip_suffix('/')?);
        project.git().line(&["rev-parse", "-q", "--verify", &pinned]).ok()
    })
}

/// Puts a commit's files, all or the named ones, into `tree` in a scratch folder. Gives `None` if
/// the commit has none of them.
fn check_out(
    project: &Project,
    folder: &Path,
    commit: &str,
    names: Option<&BTreeSet<String>>,
) -> Result<Option<TempDir>> {
    let git = Git::at(folder);
    let few = names
        .filter(|names| names.len() <= MOST_ARGUMENTS)
        .into_iter()
        .flatten()
        .map(String::as_str);
    let words: Vec<_> = ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"]
        .into_iter()
        .chain(few)
        .collect();
    let is_wanted = |entry: &String| {
        entry
            .split_once('\t')
            .is_some_and(|(_, name)| names.is_none_or(|names| names.contains(name)))
    };
    let entries: Vec<_> = git.names(&words)?.into_iter().filter(is_wanted).collect();
    if entries.is_empty() {
        return Ok(None);
    }
    // Git wants paths from its own top, which may lie above the project.
    let top = git.top().unwrap_or(folder);
    let inner = folder.strip_prefix(top).unwrap_or(folder);
    let from_top = |entry: &String| {
        entry.split_once('\t').map(|(fields, name)| {
            format!("{fields}\t{}\0", slashed(&inner.join(platform::path_of(name))))
        })
    };
    let copy = local::scratch(project)?;
    let (index, files) = (copy.path().join("index"), copy.path().join("files"));
    let git = Git::at(top).with_index(&index);
    git.feed(
        &["update-index", "-z", "--index-info"],
        &bytes_of(&entries.iter().filter_map(from_top).collect::<String>()),
    )?;
    git.text(&["checkout-index", "--all", &format!("--prefix={}/", slashed(&files))])?;
    std::fs::rename(files.join(inner), copy.path().join("tree")).map_err(Error::io(&files))?;
    Ok(Some(copy))
}
