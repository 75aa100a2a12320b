//! Files that are watched although git does not report them, and changes that do not count.

use std::{collections::BTreeSet, path::Path};

use serde_json::Value;

use crate::{
    host::settings,
    layout::{CONFIG, GATES, RULES, SIGNERS},
    project::Project,
    sys::files,
};

pub fn always_watched(project: &Project) -> BTreeSet<String> {
    let mut files = Vec::new();
    let in_project = settings::in_project().map(|name| project.root.join(name));
    let in_home = settings::in_user_home().map(|name| project.environment.user_home.join(name));
    for place in in_project.chain(in_home) {
        // Git reports what a project's folders hold, but nothing in the user's home folder.
        match place.is_dir() {
            true if place.starts_with(&project.root) => {}
            true => files.extend(
                files::entries(&place)
                    .into_iter()
                    .filter(|file| file.extension().is_some_and(|end| end == "json")),
            ),
            false => files.push(place),
        }
    }
    files.extend([CONFIG, SIGNERS, "app/etc/env.php"].map(|name| project.root.join(name)));
    files.extend(["approval.pub", "own"].map(|name| project.home().keys().join(name)));
    if let Some(git) = project.git().common_folder() {
        files.extend(["config", "info/exclude", "info/attributes"].map(|name| git.join(name)));
        files.extend(
            files::entries(&git.join("hooks"))
                .into_iter()
                .filter(|hook| hook.extension().is_none_or(|end| end != "sample")),
        );
    }
    // Git reports these, unless the team keeps the whole folder out of it.
    if files::read_source(&project.root.join(".gitignore"))
        .is_some_and(|text| text.contains(".phaselock"))
    {
        files.extend(
            [GATES, RULES].iter().flat_map(|folder| files::files_below(&project.root.join(folder))),
        );
    }
    files
        .iter()
        .filter(|file| file.symlink_metadata().is_ok())
        .map(|file| project.relative(file))
        .collect()
}

/// What merely running code leaves behind, in a project that forgot to ignore it.
pub fn is_litter(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    (path.contains("__pycache__/") && name.ends_with(".pyc"))
        || matches!(name, ".DS_Store" | ".phpunit.result.cache")
}

/// Tools hide their cache folders with a `.gitignore` inside.
pub fn hides_a_cache(file: &Path) -> bool {
    let Some(folder) = file.parent().filter(|_| file.ends_with(".gitignore")) else { return false };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !folder.join(CONFIG).exists()
        && (name.starts_with('.')
            || matches!(&*name, "htmlcov" | "dist")
            || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| folder.join(sign).exists()))
}

/// Hosts save permissions in their settings, and git notes branches in its config.
pub fn means_the_same(path: &str, before: impl FnOnce() -> Option<Vec<u8>>, after: &[u8]) -> bool {
    let is_git_config = path.ends_with(".git/config");
    if !is_git_config && !settings::is_settings_file(path) {
        return false;
    }
    let gist = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        if is_git_config { git_gist(text) } else { settings::what_affects_hooks(path, text) }
    };
    gist(after).is_some_and(|after| before().and_then(|before| gist(&before)) == Some(after))
}

fn git_gist(config: &str) -> Option<Value> {
    let mut is_routine = false;
    let lines = config.lines().map(str::trim).filter(|line| {
        if line.starts_with('[') {
            let routine = ["[branch ", "[submodule ", "[lfs", "[maintenance]", "[gui]"];
            is_routine = routine.iter().any(|start| line.starts_with(start))
                && line.find(']') == Some(line.len() - 1);
        }
        !is_routine
    });
    Some(lines.collect())
}
