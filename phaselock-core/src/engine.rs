//! The engine, and what it is told about its surroundings.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use phaselock_gate::path::resolve;

use crate::{
    Host,
    config::CONFIG,
    error::{Result, invalid},
    home::Home,
    project::Project,
};

/// What the engine needs from the process that embeds it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// The per-user folder, with the approval key and the model.
    pub home: PathBuf,
    /// The user's home folder, where hosts keep their own settings.
    pub user_home: PathBuf,
    /// The `phaselock` command, which a hook starts to build the index.
    pub program: PathBuf,
    /// A person can be asked: standard input is a terminal.
    pub has_terminal: bool,
    pub(crate) project_folder: Option<PathBuf>,
    pub(crate) announced_host: Option<Host>,
}

impl Environment {
    /// Reads `PHASELOCK_HOME`, `HOME` and the hosts' variables through `variable`.
    pub fn from_variables(variable: impl Fn(&'static str) -> Option<OsString>) -> Self {
        let path = |name| {
            let path = std::path::absolute(variable(name)?).ok()?;
            Some(if path.components().any(|part| part.as_os_str() == "..") {
                resolve(&path, true)
            } else {
                path
            })
        };
        let user_home =
            path("HOME").or_else(|| path("USERPROFILE")).unwrap_or_else(|| "/nonexistent".into());
        let announced =
            [("COPILOT_PROJECT_DIR", Host::Copilot), ("DEVIN_PROJECT_DIR", Host::Devin)];
        Self {
            home: path("PHASELOCK_HOME")
                .unwrap_or_else(|| user_home.join(".local/share/phaselock")),
            user_home,
            program: "phaselock".into(),
            has_terminal: false,
            project_folder: path("CLAUDE_PROJECT_DIR").or_else(|| path("DEVIN_PROJECT_DIR")),
            announced_host: announced
                .into_iter()
                .find(|(name, _)| variable(name).is_some())
                .map(|(_, host)| host),
        }
    }
}

/// Phaselock for one working folder. It keeps nothing in memory, and may be shared between threads.
#[derive(Clone, Debug)]
pub struct Engine {
    pub(crate) folder: PathBuf,
    pub(crate) environment: Environment,
}

impl Engine {
    /// Relative paths start at `folder`, and the project is the one that holds it.
    pub fn new(folder: impl AsRef<Path>, environment: Environment) -> Self {
        let folder = folder.as_ref();
        Self {
            folder: std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned()),
            environment,
        }
    }

    /// The root of the guarded project.
    pub fn root(&self) -> Result<PathBuf> {
        Ok(self.any_project()?.root)
    }

    pub(crate) fn home(&self) -> Home<'_> {
        Home(&self.environment.home)
    }

    /// The project that holds a resolved path: the nearest with a config, or one that had one.
    pub(crate) fn root_at<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let root = path.ancestors().find(|folder| folder.join(CONFIG).symlink_metadata().is_ok());
        root.or_else(|| {
            path.ancestors()
                .find(|folder| self.home().remembers(folder) || self.is_guarded_work_tree(folder))
        })
    }

    /// A further work tree of a guarded repository, on a branch that has no config.
    fn is_guarded_work_tree(&self, folder: &Path) -> bool {
        let shared = folder
            .join(".git")
            .is_file()
            .then(|| crate::git::Git::at(folder).common_folder())
            .flatten();
        shared.is_some_and(|shared| shared.parent().is_some_and(|main| self.home().remembers(main)))
    }

    pub(crate) fn project_at(&self, path: &Path) -> Option<Project<'_>> {
        self.root_at(path).map(|root| Project::load(self, root))
    }

    /// This folder's project, even with a broken config.
    pub(crate) fn any_project(&self) -> Result<Project<'_>> {
        match self.project_at(&resolve(&self.folder, true)) {
            Some(project) => Ok(project),
            None => invalid(format!(
                "{} is not in a guarded project; run `phaselock init`",
                self.folder.display()
            )),
        }
    }

    pub(crate) fn project(&self) -> Result<Project<'_>> {
        let project = self.any_project()?;
        project.fault.clone().map_or(Ok(project), invalid)
    }
}
