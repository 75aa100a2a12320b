//! Files as they were in a snapshot.

use std::{
    collections::{BTreeMap, BTreeSet},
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
    text::slashed,
};

/// More names than this are not put on a command line.
const MOST_ARGUMENTS: usize = 200;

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
        let Some(copy) = check_out(project, &project.root.join(&prefix), &head, Some(&names))?
        else {
            continue;
        };
        for name in names {
            versions.insert(
                format!("{prefix}{name}"),
                version::capture(project, &copy.path().join("tree").join(&name))?,
            );
        }
    }
    Ok(versions)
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
        let _ = version::write_back(project, &tree.join(path), entry.version.as_ref());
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
        // Relative, so that it also holds inside a container.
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
        entry
            .split_once('\t')
            .map(|(fields, name)| format!("{fields}\t{}\0", slashed(&inner.join(name))))
    };
    let copy = local::scratch(project)?;
    let (index, files) = (copy.path().join("index"), copy.path().join("files"));
    let git = Git::at(top).with_index(&index);
    git.feed(
        &["update-index", "-z", "--index-info"],
        entries.iter().filter_map(from_top).collect::<String>().as_bytes(),
    )?;
    git.text(&["checkout-index", "--all", &format!("--prefix={}/", slashed(&files))])?;
    std::fs::rename(files.join(inner), copy.path().join("tree")).map_err(Error::io(&files))?;
    Ok(Some(copy))
}
