//! The commands that a project's commit hooks and scripts run, and the tools that it depends on.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use super::tools::settings_in;
use crate::{
    adapter::{entries, items, text},
    check::any_glob,
};

/// Hooks that are code, or have a format of their own. Each of their lines is read as a command.
const HOOK_TEXTS: &str = ".husky/pre-commit .githooks/pre-commit .git/hooks/pre-commit \
    lefthook.yml lefthook.yaml .lefthook.yml grumphp.yml grumphp.yml.dist captainhook.json \
    lint-staged.config.js lint-staged.config.mjs lint-staged.config.cjs lint-staged.config.ts \
    .lintstagedrc.js .lintstagedrc.mjs .lintstagedrc.cjs";

const LINT_STAGED: &str = ".lintstagedrc .lintstagedrc.json .lintstagedrc.yaml .lintstagedrc.yml";

/// One command, or the name of one package.
#[derive(Default)]
pub(super) struct Task {
    words: Vec<String>,
    pub is_hook: bool,
    /// The files that lint-staged runs it on.
    glob: Option<String>,
    /// The regexes that pre-commit requires a path to match, and those that it must not match.
    required: Vec<Regex>,
    excluded: Vec<Regex>,
}

impl Task {
    fn new(command: &str, is_hook: bool) -> Self {
        let words = command.split(|c: char| c.is_whitespace() || "\"'`,[]()".contains(c));
        let words = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
        Self { words, is_hook, ..Self::default() }
    }

    /// Whether it holds one of these phrases, other than as the value of `--profile`, by which
    /// isort is told to imitate Black. A program may be named by its path.
    pub fn runs(&self, spellings: &[&str]) -> bool {
        let starts_at = |at: usize, spelling: &str| {
            let mut words = self.words[at..].iter().map(|word| word.trim_end_matches(':'));
            spelling.split(' ').all(|wanted| words.next().is_some_and(|word| names(word, wanted)))
        };
        let is_value = |at: usize| at > 0 && self.words[at - 1] == "--profile";
        let mut places = (0..self.words.len()).filter(|at| !is_value(*at));
        places.any(|at| spellings.iter().any(|spelling| starts_at(at, spelling)))
    }

    /// Whether it is run on a file, whose path starts at the task's folder.
    pub fn covers(&self, path: &str) -> bool {
        self.glob.as_ref().is_none_or(|glob| any_glob(std::slice::from_ref(glob), path))
            && self.required.iter().all(|regex| regex.is_match(path))
            && !self.excluded.iter().any(|regex| regex.is_match(path))
    }

    /// Its flags that are among `known`, in which a flag that takes a value ends in `=`.
    pub fn flags_among(&self, known: &str) -> Vec<String> {
        let (mut found, mut words) = (Vec::new(), self.words.iter());
        while let Some(word) = words.next() {
            for flag in known.split_whitespace() {
                if flag.strip_suffix('=') == Some(word) {
                    found.extend([word].into_iter().chain(words.next()).cloned());
                } else if flag == word || (flag.ends_with('=') && word.starts_with(flag)) {
                    found.push(word.clone());
                }
            }
        }
        found
    }
}

fn names(word: &str, program: &str) -> bool {
    word.strip_suffix(program).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

/// Every task that the files in one folder declare.
pub(super) fn in_folder(folder: &Path) -> Vec<Task> {
    let [package, composer, pre_commit] =
        ["package.json", "composer.json", ".pre-commit-config.yaml"]
            .map(|name| settings_in(&folder.join(name)));
    let mut tasks = of_pre_commit(&pre_commit);
    tasks.extend(of_lint_staged(&package["lint-staged"]));
    for name in LINT_STAGED.split_whitespace() {
        tasks.extend(of_lint_staged(&settings_in(&folder.join(name))));
    }
    for name in HOOK_TEXTS.split_whitespace() {
        let text = std::fs::read_to_string(folder.join(name)).unwrap_or_default();
        tasks.extend(commands(&text).map(|command| Task::new(command, true)));
    }
    let scripts = entries(&package["scripts"]).chain(entries(&composer["scripts"]));
    let scripts = scripts.flat_map(|(_, script)| one_or_many(script)).flat_map(commands);
    let packages = entries(&package["devDependencies"]).chain(entries(&composer["require-dev"]));
    let packages = packages.map(|(name, _)| name.as_str());
    tasks.extend(scripts.chain(packages).map(|command| Task::new(command, false)));
    tasks
}

/// The single commands of a script, without its comment lines.
fn commands(script: &str) -> impl Iterator<Item = &str> {
    let is_code = |line: &&str| !line.starts_with('#') && !line.starts_with("//");
    script.lines().map(str::trim).filter(is_code).flat_map(|line| line.split(['&', '|', ';']))
}

fn one_or_many(value: &Value) -> impl Iterator<Item = &str> {
    value.as_str().into_iter().chain(items(value).map(text))
}

fn of_lint_staged(config: &Value) -> Vec<Task> {
    let mut tasks = Vec::new();
    for (glob, commands) in entries(config) {
        // A glob with a group in brackets is beyond our dialect, so it is taken to match all.
        let glob = Some(glob.trim_start_matches("./")).filter(|glob| !glob.contains('('));
        let task = |command| Task { glob: glob.map(str::to_owned), ..Task::new(command, true) };
        tasks.extend(one_or_many(commands).map(task));
    }
    tasks
}

fn of_pre_commit(config: &Value) -> Vec<Task> {
    let hooks = items(&config["repos"]).flat_map(|repo| items(&repo["hooks"]));
    hooks.map(|hook| of_pre_commit_hook(config, hook)).collect()
}

fn of_pre_commit_hook(config: &Value, hook: &Value) -> Task {
    let regexes = |key: &str| {
        let patterns = [config, hook].into_iter().filter_map(|table| table[key].as_str());
        patterns.filter_map(|pattern| Regex::new(pattern).ok()).collect()
    };
    let mut task = Task::new(hook["entry"].as_str().unwrap_or(text(&hook["id"])), true);
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    task.words.extend(items(&hook["args"]).map(word));
    Task { required: regexes("files"), excluded: regexes("exclude"), ..task }
}

#[cfg(test)]
mod tests {
    use super::Task;

    #[test]
    fn flags_of_style_are_taken_and_paths_and_modes_are_not() {
        let task = Task::new("black --check -l 100 -S --target-version=py312 src", true);
        let flags = task.flags_among("-l= -S --target-version=");
        assert_eq!(flags, ["-l", "100", "-S", "--target-version=py312"]);
    }
}
