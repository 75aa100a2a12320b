//! Follows the `@` imports of instruction files.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use phaselock_gate::path::resolve;
use writ::{Problem, RuleBook};

use crate::{project::Project, text::slashed};

/// Whether a file of this name holds prose. An import of any other, such as `@package.json`, gives
/// no rules.
pub fn is_prose(name: &str) -> bool {
    let name = name.to_lowercase();
    [".md", ".mdc", ".markdown", ".txt", ".cursorrules", ".windsurfrules", ".clinerules"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// The files that some imports lead to.
#[derive(Default)]
pub struct Followed {
    /// Each file once, by its real path, with its content. The starting files come first.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Every path that was tried, as it was named.
    pub tried: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

/// Reads the files and all that they import. `read` gives a file's real path and its content, or
/// else says why the file is not read.
pub fn follow(
    project: &Project,
    starts: &[PathBuf],
    read: impl Fn(&Path) -> Result<(PathBuf, Vec<u8>), String>,
) -> Followed {
    let mut pending: Vec<_> = starts.iter().map(|file| (file.clone(), None)).collect();
    let (mut followed, mut seen) = (Followed::default(), HashSet::new());
    while let Some((file, importer)) = pending.get(followed.tried.len()).cloned() {
        followed.tried.push(file.clone());
        match read(&file) {
            Ok((real, content)) if seen.insert(real.clone()) => {
                let (name, folder) = (project.relative(&real), real.parent().unwrap_or(&real));
                let written = RuleBook::imports(&name, &content);
                for path in written.into_iter().filter(|path| is_prose(path)) {
                    let file = place_of(project, folder, &name, &path);
                    pending.push((file, Some((name.clone(), path))));
                }
                followed.files.push((real, content));
            }
            Ok(_) => {}
            Err(why) => followed.problems.push(match importer {
                Some((name, path)) => Problem::new(name, format!("@{path} is not read: {why}")),
                None => Problem::new(project.relative(&file), format!("it is not read: {why}")),
            }),
        }
    }
    followed
}

fn place_of(project: &Project, folder: &Path, importer: &str, path: &str) -> PathBuf {
    let beside = match path.strip_prefix("~/") {
        Some(rest) => project.environment.user_home.join(rest),
        None => folder.join(path),
    };
    // Cursor's rules name files from the project's root.
    let is_from_root = importer.ends_with(".mdc") && !beside.exists() && !path.starts_with('~');
    resolve(&if is_from_root { project.root.join(path) } else { beside }, false)
}

/// Reads a regular file, and says what to do if that fails.
pub fn content_of(file: &Path) -> Result<Vec<u8>, String> {
    match file.is_file() {
        true => std::fs::read(file).map_err(|error| format!("{error}; make it readable")),
        false => Err(format!(
            "there is no file {}; correct the path, or remove it",
            slashed(Path::new(file.file_name().unwrap_or_default()))
        )),
    }
}
