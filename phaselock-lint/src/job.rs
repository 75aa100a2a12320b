//! Runs one call of a linter, and turns its output into an outcome and findings.

use std::{
    path::{Component, Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{
    Due, Finding, Linters, Settings, Stage,
    adapter::{Adapter, Call, Input, Reading},
    adapters, custom,
    launch::{self, gist},
    process::Output,
    sync,
};

/// How a call ended. Only the first two say anything about the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It found nothing.
    Clean,
    /// It found something.
    Findings,
    /// Its own settings exclude the files.
    Skipped,
    /// The program was not found.
    NotInstalled,
    /// It crashed, or its output made no sense.
    Failed,
    /// It was killed at its time limit.
    TimedOut,
}

/// The result of one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The linter's name.
    pub tool: String,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether the project has a config or settings for it.
    pub required: bool,
    /// The tool's own words, if it failed.
    pub detail: String,
    /// Whether the tool is a formatter.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) formats: bool,
    /// What it found, in order.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

impl Run {
    /// A required check that could not run.
    pub fn failed(tool: &str, detail: impl Into<String>) -> Self {
        let (tool, detail) = (tool.to_owned(), detail.into());
        let (outcome, findings) = (Outcome::Failed, Vec::new());
        Self { tool, outcome, required: true, detail, formats: false, findings }
    }

    /// Something that was asked for and left out, with the reason.
    pub fn skipped(tool: &str, detail: impl Into<String>) -> Self {
        Self { outcome: Outcome::Skipped, required: false, ..Self::failed(tool, detail) }
    }

    /// A sentence that says why the tool checked nothing, or `None` if it ran.
    pub fn trouble(&self) -> Option<String> {
        let Self { tool, detail, .. } = self;
        let loss = if self.formats { "files may be unformatted" } else { "it checked nothing" };
        match self.outcome {
            Outcome::NotInstalled => Some(format!("{tool} is not installed, so {loss}")),
            Outcome::Failed => Some(format!("{tool} failed, so {loss}: {detail}")),
            Outcome::TimedOut => Some(format!("{tool} timed out after {detail}, so {loss}")),
            _ => None,
        }
    }

    /// Whether the tool failed in a way that must be repaired or waived. A tool that is not
    /// installed, and a formatter, block only if the project requires them.
    pub fn blocks(&self) -> bool {
        match self.outcome {
            Outcome::Clean | Outcome::Findings | Outcome::Skipped => false,
            Outcome::NotInstalled => self.required,
            Outcome::Failed | Outcome::TimedOut => self.required || !self.formats,
        }
    }
}

/// One call of one linter, from [`Linters::jobs`].
#[derive(Clone)]
pub struct Job<'a> {
    pub(crate) linters: &'a Linters,
    pub(crate) name: &'a str,
    pub(crate) adapter: Option<&'a Adapter>,
    pub(crate) settings: Option<&'a Settings>,
    pub(crate) stage: Stage,
    pub(crate) config: Option<PathBuf>,
    pub(crate) program: Option<PathBuf>,
    pub(crate) files: Vec<String>,
    pub(crate) reach: Reach,
}

/// What a call checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Files,
    /// All that the tool's config names, so the tool is given no files.
    Scope,
}

impl Job<'_> {
    /// The linter's name.
    pub fn tool(&self) -> &str {
        self.name
    }

    /// The files that it is about, relative to the root.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    fn seconds(&self) -> u64 {
        let default = if self.stage == Stage::Write { 20 } else { 300 };
        self.settings.and_then(|settings| settings.timeout).unwrap_or(default)
    }

    /// Lints the files on disk, once a container that the tool runs in has them too.
    pub fn run(&self) -> Run {
        self.run_in(&self.linters.root)
    }

    /// Runs jobs side by side, and gives their results in the same order.
    pub fn run_all(jobs: &[Self]) -> Vec<Run> {
        let next = AtomicUsize::new(0);
        let work = || -> Vec<_> {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            numbers.map_while(|n| Some((n, jobs.get(n)?.run()))).collect()
        };
        let threads = if jobs.len() > 4 {
            std::thread::available_parallelism().map_or(4, |n| n.get().max(4))
        } else {
            jobs.len()
        };
        let mut runs = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads.min(jobs.len())).map(|_| scope.spawn(work)).collect();
            let mut runs = work();
            for helper in helpers {
                runs.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            runs
        });
        runs.sort_by_key(|(n, _)| *n);
        runs.into_iter().map(|(_, run)| run).collect()
    }

    /// Whether [`run_on`](Self::run_on) works for this tool.
    pub fn takes_content(&self) -> bool {
        self.adapter.is_some_and(|adapter| !matches!(adapter.input, Input::Files | Input::Project))
    }

    /// Lints other content under a file's name, such as an earlier version of it.
    pub fn run_on(&self, path: &str, content: &[u8]) -> Run {
        self.call(&self.linters.root, &[path.to_owned()], Some(content))
    }

    /// Lints the same files in a copy of the project, leaving out those that the copy lacks.
    pub fn run_in(&self, root: &Path) -> Run {
        let files: Vec<_> =
            self.files.iter().filter(|file| root.join(file).is_file()).cloned().collect();
        if let Err(reason) = self.wait_for_sync(files.iter().map(|file| root.join(file))) {
            return self.ended(Outcome::Failed, reason);
        }
        match (self.adapter.map(|adapter| adapter.input), &files[..]) {
            (Some(Input::Stdin), [file]) => match std::fs::read(root.join(file)) {
                Ok(content) => self.call(root, &files, Some(&content)),
                Err(error) => Run::failed(self.name, format!("{file}: {error}")),
            },
            _ if self.reach == Reach::Scope => self.call(root, &[], None),
            (input, []) if input != Some(Input::Project) => {
                self.ended(Outcome::Skipped, String::new())
            }
            _ => self.call(root, &files, None),
        }
    }

    fn wait_for_sync(&self, files: impl Iterator<Item = PathBuf>) -> Result<(), String> {
        let Some(settings) = self.settings.filter(|it| it.is_remote()) else { return Ok(()) };
        let shared: Vec<_> = files.filter(|file| self.is_shared(file)).collect();
        sync::wait(settings, &self.linters.root, &shared, Duration::from_secs(self.seconds()))
    }

    /// Whether the tool can see this path.
    fn is_shared(&self, path: &Path) -> bool {
        !self.settings.is_some_and(Settings::is_remote)
            || self.mappings().any(|(ours, _)| path.starts_with(ours))
    }

    /// A scratch copy of the config, if the adapter wants one and the tool can be given it.
    fn tamed_config(&self, root: &Path) -> Option<NamedTempFile> {
        let (settings, cache) = (self.settings.cloned().unwrap_or_default(), &self.linters.cache);
        let outward = |path: &Path| settings.outward(&self.linters.root, path);
        let text = (self.adapter?.tamed_config)(&root.join(self.config.as_ref()?), &outward)?;
        std::fs::create_dir_all(cache).ok().filter(|()| self.is_shared(cache))?;
        let copy = NamedTempFile::with_suffix_in(".xml", cache).ok()?;
        std::fs::write(&copy, text).ok()?;
        self.wait_for_sync([copy.path().to_owned()].into_iter()).ok().map(|()| copy)
    }

    fn ended(&self, outcome: Outcome, detail: String) -> Run {
        let required = self.config.is_some() || self.settings.is_some();
        Run { outcome, required, ..Run::failed(self.name, detail) }
    }

    fn call(&self, root: &Path, files: &[String], content: Option<&[u8]>) -> Run {
        let folder =
            root.join(self.config.as_deref().and_then(Path::parent).unwrap_or(Path::new("")));
        let tamed = self.tamed_config(root);
        let config = tamed.as_ref().map(NamedTempFile::path).or(self.config.as_deref());
        let words = self.words(root, &folder, config, files, content.is_some());
        let inside = folder.ancestors().take_while(|folder| folder.starts_with(root));
        let leftovers = self.adapter.map_or(&[][..], |adapter| adapter.leftovers);
        let leftovers_to_remove: Vec<_> = inside
            .flat_map(|folder| leftovers.iter().map(|name| folder.join(name)))
            .filter(|p| !p.exists())
            .collect();
        let mut command = Command::new(&words[0]);
        let start = self.settings.map(|it| it.working_folder(&self.linters.root, &folder));
        command.args(&words[1..]).current_dir(start.as_ref().unwrap_or(&folder));
        for (name, value) in adapters::ALL.iter().flat_map(|adapter| adapter.environment) {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let output = launch::to_its_end(&mut command, content, self.seconds());
        leftovers_to_remove.iter().for_each(|path| drop(std::fs::remove_file(path)));
        let output = match output {
            Err((outcome, detail)) => return self.ended(outcome, detail),
            Ok(output) => output,
        };
        let covered = self.adapter.and_then(|adapter| adapter.files_covered);
        if covered.is_some_and(|covered| (1..files.len()).contains(&covered(&output))) {
            return self.one_by_one(root, files);
        }
        let reading = match (self.adapter, self.settings) {
            _ if output.code.is_none() => Ok(None),
            (None, Some(settings)) => custom::read(self.name, settings, &output),
            (adapter, _) => Ok(adapter.and_then(|adapter| (adapter.read)(&output))),
        };
        match reading {
            Err(fault) => self.ended(Outcome::Failed, fault),
            Ok(None) => self.ended(Outcome::Failed, gist(&output)),
            Ok(Some(Reading::Skipped)) => self.ended(Outcome::Skipped, String::new()),
            Ok(Some(Reading::Findings(found)))
                if found.is_empty() && self.left_out(files, &output) =>
            {
                self.ended(Outcome::Skipped, String::new())
            }
            Ok(Some(Reading::Findings(found))) => {
                let mut findings: Vec<_> =
                    found.into_iter().map(|f| self.complete(f, root, &folder, files)).collect();
                findings.sort();
                findings.dedup();
                let outcome = if findings.is_empty() { Outcome::Clean } else { Outcome::Findings };
                Run { findings, ..self.ended(outcome, String::new()) }
            }
        }
    }

    /// Gives each file a call of its own, and joins the results.
    fn one_by_one(&self, root: &Path, files: &[String]) -> Run {
        let mut all = self.ended(Outcome::Clean, String::new());
        for file in files.chunks(1) {
            let run = self.call(root, file, None);
            match run.outcome {
                Outcome::Clean => {}
                Outcome::Findings => all.outcome = Outcome::Findings,
                _ => return run,
            }
            all.findings.extend(run.findings);
        }
        all
    }

    /// Whether a tool that lists the files it checked has listed none of these.
    fn left_out(&self, files: &[String], output: &Output) -> bool {
        let is_listed =
            |file: &String| output.stdout.lines().any(|line| line.ends_with(&format!("/{file}")));
        self.adapter.is_some_and(|adapter| adapter.lists_files)
            && self.mappings().next().is_none()
            && !files.is_empty()
            && !files.iter().any(is_listed)
    }

    /// The whole command line: the prefix, the program and its arguments.
    fn words(
        &self,
        root: &Path,
        folder: &Path,
        config: Option<&Path>,
        files: &[String],
        stdin: bool,
    ) -> Vec<String> {
        let default = Settings::default();
        let settings = self.settings.unwrap_or(&default);
        let outward = |path: &Path| settings.outward(&self.linters.root, path);
        let files: Vec<_> = files.iter().map(|file| outward(&root.join(file))).collect();
        let program = self.adapter.map_or(self.name, |adapter| adapter.program);
        let mut words =
            settings.program_words(&self.linters.root, self.program.as_deref(), program);
        let Some(adapter) = self.adapter else {
            return custom::place_files([words, settings.args.clone()].concat(), &files);
        };
        // A copy of the project must not share a cache with the project itself.
        let copy = if root == self.linters.root { "" } else { "-copy" };
        let cache = outward(&self.linters.cache.join(format!("{}{copy}", self.name)));
        let config = config.map(|config| outward(&root.join(config)));
        words.extend((adapter.arguments)(&Call {
            files: &files,
            stdin,
            config: config.as_deref(),
            cache: &cache,
            folder,
        }));
        [words, settings.args.clone()].concat()
    }

    /// Each folder of `path_map`, as this process sees it and as the tool does.
    fn mappings(&self) -> impl DoubleEndedIterator<Item = (PathBuf, &Path)> {
        self.settings.into_iter().flat_map(|settings| settings.mappings(&self.linters.root))
    }

    /// Gives a finding its tool, its due time and a path relative to the root.
    fn complete(
        &self,
        mut finding: Finding,
        root: &Path,
        folder: &Path,
        files: &[String],
    ) -> Finding {
        let reported = Path::new(&finding.path);
        let mapped = self
            .mappings()
            .rev()
            .find_map(|(ours, theirs)| Some(ours.join(reported.strip_prefix(theirs).ok()?)));
        // A relative path starts at the working folder, or at a workspace root above it.
        let mut bases = folder.ancestors().take_while(|base| base.starts_with(root));
        let found = mapped.or_else(|| {
            bases.find_map(|base| Some(base.join(reported)).filter(|path| path.exists()))
        });
        let mut path = PathBuf::new();
        for part in found.unwrap_or_else(|| folder.join(reported)).components() {
            if part == Component::ParentDir {
                path.pop();
            } else {
                path.push(part);
            }
        }
        finding.path = match files.first() {
            Some(file) if finding.path.is_empty() => file.clone(),
            _ => path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/"),
        };
        finding.message = finding.message.replace(&format!("{}/", root.display()), "");
        let facts = self.adapter.unwrap_or(&Adapter::DEFAULT);
        let among = |codes: &[&str]| codes.iter().any(|code| finding.rule.starts_with(code));
        finding.due = match (among(facts.unused), among(facts.missing)) {
            (true, _) => Due::SliceEnd,
            (_, true) => Due::OnceCreated,
            _ => Due::Now,
        };
        Finding { tool: self.name.to_owned(), ..finding }
    }
}
