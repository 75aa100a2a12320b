//! Which tools concern which files, and where each one's config and program are.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    Error, Job, Settings,
    adapter::{Adapter, Input},
    adapters, custom,
    job::Reach,
    language,
};

const MOST_FILES_IN_A_CALL: usize = 200;

/// When linters run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// After each write.
    Write,
    /// When a slice ends. Slow tools that check the whole project run only then.
    #[serde(alias = "done")]
    SliceDone,
}

/// A project's linters.
#[derive(Clone, Debug)]
pub struct Linters {
    pub(crate) root: PathBuf,
    pub(crate) cache: PathBuf,
    settings: BTreeMap<String, Settings>,
    follows_callers: bool,
}

impl Linters {
    /// `root` and `cache` are absolute. Tools keep their caches under `cache`.
    pub fn new(
        root: &Path,
        cache: &Path,
        settings: BTreeMap<String, Settings>,
    ) -> Result<Self, Error> {
        for (name, settings) in settings.iter().filter(|(name, _)| built_in(name).is_none()) {
            custom::validate(settings).map_err(|fault| Error::Settings(name.clone(), fault))?;
        }
        Ok(Self {
            root: root.to_owned(),
            cache: cache.to_owned(),
            settings,
            follows_callers: false,
        })
    }

    /// Whether, at the end of a slice, a tool such as PHPStan checks all the paths of its config,
    /// to find what the changed files break in others.
    #[must_use]
    pub fn following_callers(self, follows_callers: bool) -> Self {
        Self { follows_callers, ..self }
    }

    /// Whether this folder holds a config of the named built-in linter.
    pub fn has_config(name: &str, folder: &Path) -> bool {
        built_in(name).is_some_and(|adapter| config_in(folder, adapter).is_some())
    }

    /// The calls that lint these project-relative files. A deleted file starts only the tools
    /// that check the whole project.
    pub fn jobs(&self, paths: &[String], stage: Stage) -> Vec<Job<'_>> {
        let others = self.settings.keys().filter(|name| built_in(name).is_none());
        let others = others.map(|name| (name.as_str(), None));
        let tools = adapters::ALL.iter().map(|adapter| (adapter.name, Some(adapter))).chain(others);
        tools.flat_map(|(name, adapter)| self.jobs_of(name, adapter, paths, stage)).collect()
    }

    fn jobs_of<'a>(
        &'a self,
        name: &'a str,
        adapter: Option<&'a Adapter>,
        paths: &[String],
        stage: Stage,
    ) -> Vec<Job<'a>> {
        let settings = self.settings.get(name);
        let facts = adapter.unwrap_or(&Adapter::DEFAULT);
        let is_whole = facts.input == Input::Project;
        let first_stage = settings.and_then(|s| s.when).unwrap_or(if is_whole {
            Stage::SliceDone
        } else {
            Stage::Write
        });
        if stage < first_stage || settings.is_some_and(|s| s.enabled == Some(false)) {
            return Vec::new();
        }
        let concerns = |path: &&String| match settings.filter(|s| !s.files.is_empty()) {
            Some(settings) => crate::check::any_glob(&settings.files, path),
            None => facts.extensions.contains(&language::extension(path)),
        };
        let may_widen = facts.follows_callers && self.follows_callers && stage == Stage::SliceDone;
        let mut groups = BTreeMap::<_, Vec<String>>::new();
        for path in paths.iter().filter(concerns) {
            if !is_whole && !may_widen && !self.root.join(path).is_file() {
                continue;
            }
            let own_config = |folder: &Path| {
                config_in(folder, facts).filter(|_| !self.is_installed_module(folder, facts))
            };
            let config = self.nearest(path, own_config);
            if config.is_some() || settings.is_some() || !facts.needs_config {
                let program = self.nearest(path, |folder| program_in(folder, facts));
                groups.entry((config, program)).or_default().push(path.clone());
            }
        }
        let is_batched = facts.files_covered.is_some() && settings.is_some_and(Settings::is_remote);
        let size = match facts.input {
            Input::Project => usize::MAX,
            Input::Files | Input::FilesOrStdin if adapter.is_some() => MOST_FILES_IN_A_CALL,
            _ if is_batched => MOST_FILES_IN_A_CALL,
            _ => 1,
        };
        let mut jobs = Vec::new();
        for ((config, program), mut files) in groups {
            let job = |files: &[String], reach| {
                let (config, program, files) = (config.clone(), program.clone(), files.to_vec());
                Job { linters: self, name, adapter, settings, stage, config, program, files, reach }
            };
            let scope = self.scope(config.as_deref(), facts, settings);
            let is_in_scope =
                |file: &String| scope.iter().any(|place| self.root.join(file).starts_with(place));
            files.retain(|file| scope.is_empty() || is_in_scope(file));
            if files.is_empty() {
                jobs.push(job(&[], Reach::Files));
                continue;
            }
            files.retain(|file| self.root.join(file).is_file());
            if may_widen && !scope.is_empty() {
                jobs.push(job(&files, Reach::Scope));
                continue;
            }
            jobs.extend(files.chunks(size).map(|files| job(files, Reach::Files)));
            // If every changed file was deleted, the tool still runs, unless it needs file names.
            let runs_anyway = files.is_empty() && is_whole && !facts.needs_files;
            jobs.extend(runs_anyway.then(|| job(&[], Reach::Files)));
        }
        jobs
    }

    /// The places to which the tool's config limits it. The project's `files` go before those, and
    /// so does everything if the config names its places by a container's paths.
    fn scope(
        &self,
        config: Option<&Path>,
        facts: &Adapter,
        own: Option<&Settings>,
    ) -> Vec<PathBuf> {
        let config = config.filter(|_| own.is_none_or(|settings| settings.files.is_empty()));
        let scope = config.map(|it| (facts.scope)(&self.root.join(it))).unwrap_or_default();
        if scope.iter().all(|place| place.starts_with(&self.root)) { scope } else { Vec::new() }
    }

    /// Whether the folder is a PHP module that was installed into the project. A config that came
    /// with it is for its author's checkout, unless the module has the tool installed too.
    fn is_installed_module(&self, folder: &Path, adapter: &Adapter) -> bool {
        let path = folder.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let parts: Vec<_> = path.iter().collect();
        let is_in_app_code = parts.windows(3).any(|it| it[0] == "app" && it[1] == "code");
        adapter.extensions.contains(&"php")
            && (is_in_app_code || parts.iter().any(|part| *part == "vendor"))
            && program_in(folder, adapter).is_none()
    }

    /// Tries `look` in each folder from the file's own up to the root, and gives the first path
    /// found, relative to the root.
    fn nearest(&self, path: &str, look: impl Fn(&Path) -> Option<PathBuf>) -> Option<PathBuf> {
        let found =
            Path::new(path).ancestors().skip(1).find_map(|folder| look(&self.root.join(folder)))?;
        found.strip_prefix(&self.root).ok().map(Path::to_owned)
    }
}

fn built_in(name: &str) -> Option<&'static Adapter> {
    adapters::ALL.iter().find(|adapter| adapter.name == name)
}

/// The adapter's preferred config among those in one folder.
fn config_in(folder: &Path, adapter: &Adapter) -> Option<PathBuf> {
    let with_section = |(name, heading): &(&str, &str)| {
        let path = Some(folder.join(name)).filter(|path| path.is_file())?;
        std::fs::read_to_string(&path).ok()?.contains(heading).then_some(path)
    };
    let mut own_files = adapter.configs.iter().map(|name| folder.join(name));
    own_files
        .find(|path| path.is_file())
        .or_else(|| adapter.config_sections.iter().find_map(with_section))
}

/// The project's own copy of the adapter's program, under one folder.
fn program_in(folder: &Path, adapter: &Adapter) -> Option<PathBuf> {
    let mut copies = adapter.bins.iter().map(|bin| folder.join(bin).join(adapter.program));
    copies.find_map(|path| crate::program::installed(path, Path::is_file))
}
