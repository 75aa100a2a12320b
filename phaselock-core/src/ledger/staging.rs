//! The work tree as git would commit it, staged in a copy of git's index. The real index is left
//! alone, and git's own filters, line ends and settings for modes apply.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use phaselock_gate::SignedChange;
use tempfile::TempDir;

use super::blobs;
use crate::{
    error::{Error, Result},
    project::Project,
    sys::git::Git,
    text::{bytes_of, names_in},
};

/// Without these, git may trust a cache about which files changed, or write into `.git`.
const TRUST_NO_CACHE: [&str; 8] = [
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.splitIndex=false",
    "-c",
    "core.ignoreStat=false",
    "-c",
    "core.safecrlf=false",
];

struct IndexCopy<'a> {
    project: &'a Project,
    file: PathBuf,
    _folder: TempDir,
}

impl<'a> IndexCopy<'a> {
    fn new(project: &'a Project) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(Error::within("a temporary folder"))?;
        let file = folder.path().join("index");
        let real = project.git().own_folder().unwrap_or_default().join("index");
        // Git rereads a file that is as new as the index, so the copy must keep the index's time.
        if let Ok(time) = real.metadata().and_then(|found| found.modified()) {
            fs::copy(&real, &file).map_err(Error::io(&real))?;
            let copy = File::options().write(true).open(&file);
            copy.and_then(|copy| copy.set_modified(time)).map_err(Error::io(&file))?;
        }
        let copy = Self { project, file, _folder: folder };
        copy.clear_hiding_flags().map(|()| copy)
    }

    fn git(&self, words: &[&str], input: &[u8]) -> Result<Vec<String>> {
        let git = self.project.git().with_index(&self.file);
        Ok(names_in(&git.feed(&[&TRUST_NO_CACHE, words].concat(), input)?))
    }

    fn update<'p>(&self, flags: &[&str], paths: impl Iterator<Item = &'p str>) -> Result<()> {
        let input: String = paths.flat_map(|path| [path, "\0"]).collect();
        if !input.is_empty() {
            self.git(&[&["update-index"], flags, &["-z", "--stdin"]].concat(), &bytes_of(&input))?;
        }
        Ok(())
    }

    /// Two flags tell git not to look at a file. A file that a sparse checkout leaves out keeps its
    /// flag.
    fn clear_hiding_flags(&self) -> Result<()> {
        let entries = self.git(&["ls-files", "-z", "-v"], &[])?;
        let tagged = |tags: &'static [&str]| {
            entries
                .iter()
                .filter_map(|entry| entry.split_once(' ').filter(|(tag, _)| tags.contains(tag)))
                .map(|(_, path)| path)
        };
        let is_present = |path: &&str| self.project.file(path).symlink_metadata().is_ok();
        self.update(&["--no-assume-unchanged"], tagged(&["h", "s"]))?;
        self.update(&["--no-skip-worktree"], tagged(&["S", "s"]).filter(is_present))
    }
}

/// How the work tree differs from the commit `fork`. No content is written to the repository.
pub fn changes_since(project: &Project, fork: Option<&str>) -> Result<Vec<SignedChange>> {
    let index = IndexCopy::new(project)?;
    let list = |flags: &[&str]| index.git(&[&["ls-files", "-z"], flags].concat(), &[]);
    let (changed, new) = (list(&["--modified"])?, list(&["--others", "--exclude-standard"])?);
    let (repositories, new): (Vec<_>, Vec<_>) = new.iter().partition(|path| path.ends_with('/'));
    let (present, gone): (Vec<_>, Vec<_>) =
        changed.iter().partition(|path| is_still_there(project, path));
    let stage = ["--add", "--replace", "--remove", "--info-only"];
    index.update(&["--force-remove"], gone.into_iter().map(String::as_str))?;
    index.update(&stage, present.into_iter().chain(new).map(String::as_str))?;
    // Another work tree of this repository, such as a subagent's, holds nothing of this one. It
    // counts only once it has been staged.
    let shared = project.git().common_folder();
    let is_foreign = |folder: &&String| Git::at(&project.file(folder)).common_folder() != shared;
    for folder in repositories.into_iter().filter(is_foreign) {
        // Git would commit a nested repository as a link to its commit, and refuses one that has
        // none.
        let _ = index.update(&stage, [folder.trim_end_matches('/')].into_iter());
    }
    let empty_tree = || project.git().line(&["hash-object", "-t", "tree", "--stdin"]);
    let fork = fork.map_or_else(empty_tree, |fork| Ok(fork.to_owned()))?;
    let flags =
        ["diff-index", "--cached", "-z", "--no-renames", "--relative", "--ignore-submodules=none"];
    Ok(blobs::raw_changes(&index.git(&[&flags[..], &[&fork, "--"]].concat(), &[])?))
}

/// To git, a file is gone if a plain folder has taken its place, or if it lies behind a link.
fn is_still_there(project: &Project, path: &str) -> bool {
    let file = project.file(path);
    let is_behind_a_link =
        path.match_indices('/').any(|(at, _)| project.file(&path[..at]).is_symlink());
    !is_behind_a_link
        && file.symlink_metadata().is_ok_and(|found| !found.is_dir() || file.join(".git").exists())
}

/// Writes these files into git's store of objects, as `git add` would, so that they can be read.
pub fn store(project: &Project, paths: &[&str]) -> Result<()> {
    IndexCopy::new(project)?.update(&["--add", "--replace", "--remove"], paths.iter().copied())
}
