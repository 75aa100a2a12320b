//! A project's settings for one tool, and the program and paths that follow from them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::Stage;

/// A project's settings for one linter or formatter. Having any makes the tool required.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// False switches it off.
    pub enabled: Option<bool>,
    /// The first stage at which it runs.
    pub when: Option<Stage>,
    /// Seconds that one call may take.
    pub timeout: Option<u64>,
    /// The program, in place of the one that would be found.
    pub command: Vec<String>,
    /// Words before the program, such as `docker compose exec -T php`.
    pub prefix: Vec<String>,
    /// More arguments, at the end.
    pub args: Vec<String>,
    /// Project-relative folders, and their paths as the tool sees them.
    pub path_map: BTreeMap<String, String>,
    /// Globs of the files to lint, in place of the usual extensions.
    pub files: Vec<String>,
    /// For a tool that is not built in: `sarif`.
    pub format: Option<String>,
    /// For a tool that is not built in: a regex with named groups.
    pub pattern: Option<String>,
}

impl Settings {
    /// Each folder of `path_map`, as this process sees it and as the tool does.
    pub(crate) fn mappings(&self, root: &Path) -> Vec<(PathBuf, &Path)> {
        self.path_map.iter().map(|(ours, theirs)| (root.join(ours), Path::new(theirs))).collect()
    }

    /// A path as the tool sees it.
    pub(crate) fn outward(&self, root: &Path, path: &Path) -> String {
        let mut mappings = self.mappings(root).into_iter().rev();
        let mapped =
            mappings.find_map(|(ours, theirs)| Some(theirs.join(path.strip_prefix(ours).ok()?)));
        mapped.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Whether the tool runs where the project has other paths, as in a container.
    pub(crate) fn is_remote(&self) -> bool {
        !self.prefix.is_empty() && !self.path_map.is_empty()
    }

    /// The prefix, with a program of the project made absolute, so that it starts from any folder.
    pub(crate) fn prefix_words(&self, root: &Path) -> Vec<String> {
        let mut words = self.prefix.clone();
        if let Some(first) = words.first_mut().filter(|first| first.contains('/'))
            && root.join(&*first).exists()
        {
            *first = root.join(&*first).to_string_lossy().into_owned();
        }
        words
    }

    /// Where to start a tool that would otherwise start in `usual`. A container's wrapper looks for
    /// its own files from the root, or from the folder above it that `../bin/cli` leads to.
    pub(crate) fn working_folder(&self, root: &Path, usual: &Path) -> PathBuf {
        let Some(first) = self.prefix.first().filter(|_| self.is_remote()) else {
            return usual.to_owned();
        };
        let levels = first.split('/').take_while(|part| *part == "..").count();
        root.ancestors().nth(levels).unwrap_or(root).to_owned()
    }

    /// The prefix, then the configured command, or the project's `own` copy, or `program`.
    pub(crate) fn program_words(
        &self,
        root: &Path,
        own: Option<&Path>,
        program: &str,
    ) -> Vec<String> {
        let first = match (self.command.first(), own) {
            (Some(given), _) if given.contains('/') => self.outward(root, &root.join(given)),
            (Some(given), _) => given.clone(),
            (None, Some(own)) => self.outward(root, &root.join(own)),
            (None, None) => program.to_owned(),
        };
        let rest = self.command.iter().skip(1).cloned();
        self.prefix_words(root).into_iter().chain([first]).chain(rest).collect()
    }
}
