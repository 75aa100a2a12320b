//! Decides from a project's own files whether a formatter applies to a file, and how.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use phaselock_glob::Dialect;

use super::{
    tasks::{self, Task},
    tools::{self, Tool},
};

/// How the project runs a formatter on some file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Usage {
    /// The working folder, from which the tool finds its settings and its ignore file.
    pub folder: PathBuf,
    /// The project's own copy of the program.
    pub program: Option<PathBuf>,
    /// The flags of style that the project's hook or script gives it.
    pub flags: Vec<String>,
    /// Whether a commit hook runs it.
    pub is_hooked: bool,
}

/// What one folder says about formatters.
struct Folder {
    names: Vec<String>,
    tasks: Vec<Task>,
}

impl Folder {
    fn read(path: &Path) -> Self {
        let entries = path.read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        Self { names, tasks: tasks::in_folder(path) }
    }

    fn has_any(&self, globs: &[&str]) -> bool {
        self.names.iter().any(|name| globs.iter().any(|glob| Dialect::PLAIN.matches(glob, name)))
    }
}

/// A project's folders, each read once.
pub(super) struct Signs<'a> {
    root: &'a Path,
    folders: HashMap<PathBuf, Folder>,
}

impl<'a> Signs<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, folders: HashMap::new() }
    }

    /// How `tool` is run on `file`, or `None` if the project does not use it there. A tool that
    /// `is_asked_for` in Phaselock's settings needs no other sign.
    pub fn usage(&mut self, tool: &Tool, file: &str, is_asked_for: bool) -> Option<Usage> {
        let nearest_first: Vec<_> = Path::new(file).ancestors().skip(1).collect();
        for folder in &nearest_first {
            let read = || Folder::read(&self.root.join(folder));
            self.folders.entry(folder.to_path_buf()).or_insert_with(read);
        }
        let nearest = |fits: &dyn Fn(&Path, &Folder) -> bool| {
            nearest_first.iter().copied().find(|path| fits(path, &self.folders[*path]))
        };
        let configured = nearest(&|path, folder| self.configures(tool, path, folder));
        let task = self.task(tool, file, &nearest_first);
        let sign = configured.or(task.map(|(folder, _)| folder));
        let sign = sign.or(is_asked_for.then_some(Path::new("")))?;
        let folder = nearest(&|_, folder| folder.has_any(tool.runs_beside)).unwrap_or(sign);
        let is_hooked = task.is_some_and(|(_, task)| task.is_hook);
        // A hook names each file outright, which gets past these exclusions.
        if !is_hooked && (tool.leaves_out)(&self.root.join(folder), below(file, folder)) {
            return None;
        }
        let copies = |folder: &&'_ Path| -> Vec<PathBuf> {
            tool.bins.iter().map(|bin| folder.join(bin).join(tool.program)).collect()
        };
        let mut programs = nearest_first.iter().flat_map(copies);
        Some(Usage {
            folder: self.root.join(folder),
            program: programs.find_map(|path| {
                crate::program::installed(path, |path| self.root.join(path).is_file())
            }),
            flags: task.map(|(_, task)| task.flags_among(tool.style_flags)).unwrap_or_default(),
            is_hooked,
        })
    }

    fn configures(&self, tool: &Tool, path: &Path, folder: &Folder) -> bool {
        let has_key = |(name, key): &(&str, &str)| {
            folder.has_any(&[name])
                && tools::settings_in(&self.root.join(path).join(name)).pointer(key).is_some()
        };
        folder.has_any(tool.own_files) || tool.shared_keys.iter().any(has_key)
    }

    /// The task that runs the tool on the file, and its folder. If any commit hook runs the tool,
    /// only hooks count, because they say which files it is for.
    fn task<'p>(
        &self,
        tool: &Tool,
        file: &str,
        nearest_first: &[&'p Path],
    ) -> Option<(&'p Path, &Task)> {
        let mut tasks = Vec::new();
        for folder in nearest_first {
            let all = self.folders[*folder].tasks.iter();
            tasks.extend(all.filter(|task| task.runs(tool.spellings)).map(|task| (*folder, task)));
        }
        let has_hook = tasks.iter().any(|(_, task)| task.is_hook);
        tasks.retain(|(_, task)| task.is_hook == has_hook);
        tasks.into_iter().find(|(folder, task)| task.covers(below(file, folder)))
    }
}

fn below<'f>(file: &'f str, folder: &Path) -> &'f str {
    Path::new(file).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(file)
}
