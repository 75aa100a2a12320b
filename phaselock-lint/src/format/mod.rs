//! Finds the formatters that a project uses, and runs them on chosen files.

mod call;
mod signs;
mod tasks;
mod tools;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use call::Call;
use signs::{Signs, Usage};
use tools::Tool;

use crate::{Error, Run, Settings, check::any_glob, language::extension};

const MOST_FILES_IN_A_CALL: usize = 100;

/// Lower-case globs for the names of files that hold nothing but a formatter's settings.
pub(crate) fn settings_names() -> impl Iterator<Item = &'static str> {
    tools::ALL.iter().flat_map(|tool| tool.settings_files).copied()
}

/// A project's formatters: those that its own files show it to use, and those in its settings.
#[derive(Clone, Debug)]
pub struct Formatters {
    root: PathBuf,
    settings: BTreeMap<String, Settings>,
}

impl Formatters {
    /// `root` is absolute. A formatter that has `settings` is required.
    pub fn new(root: &Path, settings: BTreeMap<String, Settings>) -> Result<Self, Error> {
        for (name, settings) in &settings {
            validate(name, settings).map_err(|fault| Error::Formatter(name.clone(), fault))?;
        }
        Ok(Self { root: root.to_owned(), settings })
    }

    /// The names of the formatters that would run on these project-relative files.
    pub fn names(&self, paths: &[String]) -> Vec<&str> {
        let mut names: Vec<_> = self.calls(paths).iter().map(|call| call.name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Formats these project-relative files in place, and no others. Links are left alone.
    pub fn run(&self, paths: &[String]) -> Vec<Run> {
        let mut runs = Vec::new();
        for run in self.calls(paths).iter().map(Call::run) {
            if !runs.contains(&run) {
                runs.push(run);
            }
        }
        runs
    }

    fn calls(&self, paths: &[String]) -> Vec<Call<'_>> {
        let files: Vec<_> = paths.iter().filter(|path| self.is_plain_file(path)).collect();
        let mut signs = Signs::new(&self.root);
        let built_in = tools::ALL.iter().map(|tool| (tool.name, tool));
        let others = self.settings.keys().filter(|name| tools::named(name).is_none());
        let all = built_in.chain(others.map(|name| (name.as_str(), &tools::CONFIGURED)));
        let mut calls: Vec<_> =
            all.flat_map(|(name, tool)| self.calls_of(name, tool, &files, &mut signs)).collect();
        // Where two formatters disagree, the one that the commit hook runs must have the last word.
        calls.sort_by_key(|call| call.usage.is_hooked);
        calls
    }

    fn calls_of<'a>(
        &'a self,
        name: &'a str,
        tool: &'static Tool,
        files: &[&String],
        signs: &mut Signs,
    ) -> Vec<Call<'a>> {
        let settings = self.settings.get(name);
        if settings.is_some_and(|settings| settings.enabled == Some(false)) {
            return Vec::new();
        }
        let mut groups = BTreeMap::<Usage, Vec<String>>::new();
        for file in files.iter().filter(|file| takes(tool, settings, file)) {
            if let Some(usage) = signs.usage(tool, file, settings.is_some()) {
                groups.entry(usage).or_default().push((*file).clone());
            }
        }
        let size = if tool.input == tools::Input::Files { MOST_FILES_IN_A_CALL } else { 1 };
        let mut calls = Vec::new();
        for (usage, files) in groups {
            for files in files.chunks(size).map(<[String]>::to_vec) {
                let (root, usage) = (&*self.root, usage.clone());
                calls.push(Call { root, name, tool, settings, usage, files });
            }
        }
        calls
    }

    /// A formatter would write through a link, to a file that nobody chose.
    fn is_plain_file(&self, path: &str) -> bool {
        let is_link = |part: &Path| self.root.join(part).is_symlink();
        let mut parts = Path::new(path).ancestors().filter(|part| *part != Path::new(""));
        self.root.join(path).is_file() && !parts.any(is_link)
    }
}

fn takes(tool: &Tool, settings: Option<&Settings>, file: &str) -> bool {
    match settings.filter(|settings| !settings.files.is_empty()) {
        Some(settings) => any_glob(&settings.files, file),
        None => tool.extensions.is_empty() || tool.extensions.contains(&extension(file)),
    }
}

fn validate(name: &str, settings: &Settings) -> Result<(), String> {
    if settings.when.is_some() || settings.format.is_some() || settings.pattern.is_some() {
        return Err("`when`, `format` and `pattern` are for linters; remove them".into());
    }
    if tools::named(name).is_none() && (settings.command.is_empty() || settings.files.is_empty()) {
        let known: Vec<_> = tools::ALL.iter().map(|tool| tool.name).collect();
        let known = known.join(", ");
        return Err(format!("it is not built in ({known}), so it needs `command` and `files`"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Formatters;

    /// The formatters that would run on `file`, in a project with one other file.
    fn found(file: &str, other: &str, content: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in [(file, ""), (other, content)] {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        Formatters::new(root.path(), [].into()).unwrap().names(&[file.into()]).join(" ")
    }

    #[test]
    fn a_formatter_is_found_by_the_projects_own_settings() {
        for (file, other, content, name) in [
            ("src/a.js", ".prettierrc.json", "{}", "prettier"),
            ("web/a.css", "web/prettier.config.mjs", "", "prettier"),
            ("a.js", "package.json", r#"{"prettier": {}}"#, "prettier"),
            ("a.js", "package.json", r#"{"scripts": {"tidy": "prettier -w ."}}"#, "prettier"),
            ("src/a.js", ".lintstagedrc", "'*.{js,ts}': [eslint, prettier -w]", "prettier"),
            ("a.ts", "biome.jsonc", "{}", "biome"),
            ("a.py", "pyproject.toml", "[tool.ruff.format]\n", "ruff-format"),
            ("a.py", "ruff.toml", "format.quote-style = 'single'", "ruff-format"),
            ("a.py", PRE_COMMIT, "repos: [{hooks: [{id: ruff-format}]}]", "ruff-format"),
            ("a.py", "pyproject.toml", "[tool.black]\n", "black"),
            ("src/a.rs", "rustfmt.toml", "", "rustfmt"),
            ("src/a.rs", ".husky/pre-commit", "cargo fmt --all", "rustfmt"),
            ("a.go", "go.mod", "module shop", "gofmt"),
            ("a.php", ".php-cs-fixer.dist.php", "", "php-cs-fixer"),
            ("a.php", "composer.json", r#"{"scripts": {"fix": ["bin/phpcbf"]}}"#, "phpcbf"),
            ("a.php", "composer.json", r#"{"require-dev": {"laravel/pint": "1"}}"#, "pint"),
        ] {
            assert_eq!(found(file, other, content), name, "{other}: {content}");
        }
    }

    const PRE_COMMIT: &str = ".pre-commit-config.yaml";

    #[test]
    fn a_linter_a_lookalike_or_an_excluded_file_starts_no_formatter() {
        let staged = r#"{"devDependencies": {"prettier": "3"},
            "lint-staged": {"*.js": "prettier --write"}}"#;
        for (file, other, content) in [
            ("a.py", "pyproject.toml", "[tool.ruff]\n[tool.ruff.lint]\n# [tool.black]"),
            ("a.py", "pyproject.toml", "[tool.isort]\nprofile = 'black'"),
            ("a.py", PRE_COMMIT, "repos: [{hooks: [{id: ruff, args: [--fix]}]}]"),
            ("a.py", PRE_COMMIT, "repos: [{hooks: [{id: isort, args: [--profile, black]}]}]"),
            ("old/a.py", PRE_COMMIT, "repos: [{hooks: [{id: black, exclude: ^old/}]}]"),
            ("a.py", ".husky/pre-commit", "# black .\nisort --profile black ."),
            ("a.js", "package.json", r#"{"devDependencies": {"eslint-config-prettier": "9"}}"#),
            ("a.md", "package.json", staged),
            ("api/a.js", "web/.prettierrc", "{}"),
            ("src/a.rs", "Cargo.toml", "[package]"),
            ("a.php", "phpcs.xml", "<ruleset/>"),
            ("testdata/a.go", "go.mod", "module shop"),
            ("old/a.php", "pint.json", r#"{"exclude": ["old"]}"#),
            ("a.blade.php", "pint.json", "{}"),
        ] {
            assert_eq!(found(file, other, content), "", "{other}: {content}");
        }
    }
}
