//! Finds the project that holds a path, and loads its config.

use std::path::Path;

use phaselock_gate::path::resolve;

use super::{Project, environment::Environment};
use crate::{
    config::Config,
    error::{Result, invalid},
    layout::{CONFIG, home::Home},
    sys::{files, git::Git},
};

/// The root of the project that holds a resolved path: the nearest folder with a config, or else
/// the nearest that is recorded as guarded.
pub fn root_of<'p>(environment: &Environment, path: &'p Path) -> Option<&'p Path> {
    let home = environment.home_folder();
    let was_guarded = |folder: &&Path| home.remembers(folder) || is_linked_work_tree(home, folder);
    let root = path.ancestors().find(|folder| folder.join(CONFIG).symlink_metadata().is_ok());
    root.or_else(|| path.ancestors().find(was_guarded))
}

/// Whether `folder` is a linked work tree of a guarded repository. Such a tree is guarded even if
/// its branch has no config.
fn is_linked_work_tree(home: Home, folder: &Path) -> bool {
    let shared = folder.join(".git").is_file().then(|| Git::at(folder).common_folder()).flatten();
    shared.is_some_and(|shared| shared.parent().is_some_and(|main| home.remembers(main)))
}

pub fn project_at(environment: &Environment, path: &Path) -> Option<Project> {
    root_of(environment, path).map(|root| load(environment, root))
}

/// Loads the project at `root`. A missing or broken config is recorded in [`Project::fault`].
pub fn load(environment: &Environment, root: &Path) -> Project {
    let config = match files::read_text(&root.join(CONFIG)) {
        Ok(Some(text)) => Config::parse(&text),
        Ok(None) => Err(format!(
            "{CONFIG} is missing from a guarded project. A person must bring it back (on a \
             branch older than Phaselock, merge or switch to one that has it), or run \
             `phaselock init` or `phaselock uninstall`"
        )),
        Err(error) => Err(error.to_string()),
    };
    Project {
        root: root.to_owned(),
        fault: config.as_ref().err().cloned(),
        config: config.unwrap_or_default(),
        environment: environment.clone(),
    }
}

/// Makes an absolute path relative to the project's root. The root itself becomes "".
pub fn path_within(project: &Project, path: &Path) -> Result<String> {
    let mut spellings = [false, true].into_iter().map(|follow| resolve(path, follow));
    match spellings.find(|full| full.starts_with(&project.root)) {
        Some(full) => Ok(project.relative(&full)),
        None => invalid(format!("{} is outside the project", resolve(path, false).display())),
    }
}
