//! Files that are watched although git does not report them.

use std::collections::BTreeSet;

use crate::{
    host::settings,
    layout::{CONFIG, GATES, RULES, SIGNERS},
    project::Project,
    sys::files,
};

/// Those of the hook settings, git's own settings and the approval keys that exist.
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
    // `git status` reports gate files and rules, unless the team has git ignore all of
    // `.phaselock`.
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
