//! Finds a tool on Windows, where `eslint` is `eslint.cmd` and `sh` lies in git's own folder.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

const ENDINGS: [&str; 3] = ["exe", "cmd", "bat"];

/// A project's copy of a tool, given the path that it has on Unix. `exists` says what is there.
pub(crate) fn installed(path: PathBuf, exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    // The bare script comes first, because the tool may be run in a container.
    if exists(&path) { Some(path) } else { cfg!(windows).then(|| runnable(&path, &exists))? }
}

/// The file that Windows can start. npm and Composer put a shell script under the bare name, and
/// Python's environments have `Scripts` in place of `bin`.
fn runnable(path: &Path, exists: &impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let (folder, name) = (path.parent()?, path.file_name()?);
    let scripts = folder.ends_with("bin").then(|| folder.with_file_name("Scripts").join(name));
    let bare = [path.to_owned()].into_iter().chain(scripts);
    bare.flat_map(|path| ENDINGS.map(|ending| path.with_added_extension(ending)))
        .find(|path| exists(path))
}

/// Looks in `folders`, which are those of `PATH`. Git puts only its `cmd` folder there.
fn search(name: &OsStr, folders: &[PathBuf], exists: &impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let find =
        |name: &OsStr| folders.iter().find_map(|folder| runnable(&folder.join(name), exists));
    find(name).or_else(|| {
        let git = (name == "sh").then(|| find("git".as_ref()))??;
        git.ancestors().skip(2).take(2).find_map(|top| runnable(&top.join("bin/sh"), exists))
    })
}

/// The same command with its program spelled in full, on Windows and if the program is found.
pub(crate) fn respelled(command: &Command) -> Option<Command> {
    let named = cfg!(windows).then(|| Path::new(command.get_program()))?;
    let folder = command.get_current_dir().unwrap_or(Path::new("."));
    let program = if named.components().count() > 1 {
        runnable(&folder.join(named), &Path::is_file)?
    } else {
        let path = std::env::var_os("PATH")?;
        let folders: Vec<_> = std::env::split_paths(&path).filter(|it| it.is_absolute()).collect();
        search(named.as_os_str(), &folders, &Path::is_file)?
    };
    let mut full = Command::new(std::path::absolute(program).ok()?);
    full.args(command.get_args()).current_dir(folder);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => full.env(name, value),
            None => full.env_remove(name),
        };
    }
    Some(full)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exists(path: &Path) -> bool {
        let files =
            "/npm/eslint /npm/eslint.cmd .venv/Scripts/ruff.exe /git/cmd/git.exe /git/bin/sh.exe";
        files.split(' ').any(|file| path == Path::new(file))
    }

    #[test]
    fn a_tool_is_found_under_its_windows_name() {
        let on_path =
            |name: &str| search(name.as_ref(), &["/npm".into(), "/git/cmd".into()], &exists);
        assert_eq!(on_path("eslint"), Some("/npm/eslint.cmd".into()));
        assert_eq!(on_path("sh"), Some("/git/bin/sh.exe".into()));
        assert_eq!(on_path("ruff"), None);
        let in_project = runnable(".venv/bin/ruff".as_ref(), &exists);
        assert_eq!(in_project, Some(".venv/Scripts/ruff.exe".into()));
    }
}
