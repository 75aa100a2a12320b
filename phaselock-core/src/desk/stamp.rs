//! A cheap sign of whether anything that could wait in a work tree has changed.

use std::path::Path;

use crate::{
    layout::{CONFIG, LOCAL, PLANS, PROPOSALS},
    sys::{files, git::Git},
};

/// Reads no file's content, and starts no program.
pub fn of(root: &Path) -> String {
    let is_state = |file: &Path| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"state"))
    };
    let mut paths = files::entries(&root.join(LOCAL));
    paths.retain(|file| is_state(file));
    paths.extend([PLANS, PROPOSALS].iter().flat_map(|folder| files::entries(&root.join(folder))));
    paths.push(root.join(CONFIG));
    let git = Git::at(root).own_folder().unwrap_or_default();
    // Staging an edit or fetching the base changes what is unreviewed.
    paths.extend(["HEAD", "logs/HEAD", "index", "FETCH_HEAD"].map(|name| git.join(name)));
    paths.iter().filter_map(|path| path.metadata().ok()).map(|found| files::stamp(&found)).collect()
}
