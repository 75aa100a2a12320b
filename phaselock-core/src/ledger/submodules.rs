//! A submodule is one entry to git, so a review signs its commit and not the files in it.

use std::collections::BTreeSet;

use crate::{project::Project, sys::git::Git};

/// The submodules that hold any of these files.
pub fn holding<'p>(project: &Project, paths: impl Iterator<Item = &'p str>) -> BTreeSet<String> {
    let outermost = |path: &'p str| {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        folders.find(|folder| project.file(folder).join(".git").exists())
    };
    let folders = Vec::from_iter(BTreeSet::from_iter(paths.filter_map(outermost)));
    let entries = project.git().names_for(&["ls-files", "-z", "--stage"], &folders);
    let submodule =
        |entry: &String| Some(entry.strip_prefix("160000 ")?.split_once('\t')?.1.into());
    entries.iter().flatten().filter_map(submodule).collect()
}

/// The submodules in which any of these files is not committed. Committing it after the review
/// would give a commit that nobody signed.
pub fn with_uncommitted(project: &Project, paths: &[String]) -> BTreeSet<String> {
    let mut submodules = holding(project, paths.iter().map(String::as_str));
    submodules.retain(|folder| {
        let inside = paths.iter().filter_map(|path| path.strip_prefix(folder)?.strip_prefix('/'));
        let words = ["status", "--porcelain", "-z", "--untracked-files=all"];
        let changed = Git::at(&project.file(folder)).names_for(&words, &Vec::from_iter(inside));
        changed.is_ok_and(|changed| !changed.is_empty())
    });
    submodules
}
