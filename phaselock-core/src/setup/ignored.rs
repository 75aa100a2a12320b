//! Notices when git ignores files that teammates and `verify` need.

use std::path::Path;

use crate::{
    error::Result,
    layout::{CONFIG, gate_path, plan_path},
    sys::git::Git,
};

/// A warning with the lines to add to `.gitignore`, if git ignores the config, plans, gate files,
/// or any of these project-relative `hook_settings`.
pub fn warning(root: &Path, hook_settings: &[String]) -> Result<Option<String>> {
    let git = Git::at(root);
    let own = [CONFIG.to_owned(), plan_path("NAME"), gate_path("NAME", "plan")];
    let ignored = git.ignored(own.iter().chain(hook_settings).map(String::as_str))?;
    if ignored.is_empty() {
        return Ok(None);
    }
    let mut lines = Vec::new();
    if own.iter().any(|path| ignored.contains(path)) {
        // The local folder stays ignored, by an ignore file of its own.
        lines.extend(["!/.phaselock/", "!/.phaselock/**"].map(str::to_owned));
    }
    for file in hook_settings.iter().filter(|file| ignored.contains(*file)) {
        lines.extend(lines_to_include(root, file)?);
    }
    let paths = Vec::from_iter(ignored).join(", ");
    Ok(Some(format!(
        "git ignores {paths}, so teammates and CI would not get them. Add these lines to the end \
         of .gitignore:\n  {}",
        lines.join("\n  ")
    )))
}

/// Git does not look into an ignored folder, so each one is opened, and its other files are
/// ignored again.
fn lines_to_include(root: &Path, file: &str) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for folder in file.match_indices('/').map(|(at, _)| &file[..at]) {
        // Git can tell that a path is a folder only if it exists or ends in a slash.
        let slash = if root.join(folder).exists() { "" } else { "/" };
        if !Git::at(root).ignored([format!("{folder}{slash}").as_str()].into_iter())?.is_empty() {
            lines.extend([format!("!/{folder}/"), format!("/{folder}/*")]);
        }
    }
    lines.push(format!("!/{file}"));
    Ok(lines)
}
