//! Where in the project a mentioned file is.

use std::collections::{BTreeMap, BTreeSet};

use super::{headings::is_among, mentions::Mention};
use crate::{Pattern, Surroundings};

/// Besides these, any extension that the project uses marks a file.
const EXTENSIONS: &str = "astro bash bat c cc cfg cjs clj cmake conf cpp cs cshtml csproj css csv \
    dart erb ex exs go gql gradle graphql h hbs heex hpp hs html ini ipynb j2 java js json jsonc \
    jsx kt kts less lua md mdx mjs mod mts nix php phtml plist prisma properties proto ps1 py pyi \
    razor rb rs rst scala scss sh sln sql svelte svg swift tf toml tpl ts tsx twig txt vue xaml \
    xml yaml yml zig";
const USUAL_NAMES: &str = "Dockerfile Makefile Justfile Gemfile Procfile .gitignore .dockerignore \
    .editorconfig .env .env.example .env.local .prettierrc .eslintrc .gitkeep";
const ROOT_NAMES: &str = "README.md CHANGELOG.md CONTRIBUTING.md package.json tsconfig.json \
    pyproject.toml requirements.txt Cargo.toml go.mod composer.json docker-compose.yml";
const LIBRARIES: &str = "node.js next.js nuxt.js vue.js react.js express.js nest.js three.js \
    chart.js d3.js alpine.js auth.js";
/// By its bare name, one of these means a document of the plan itself.
const PLAN_DOCUMENTS: &str =
    "spec.md plan.md tasks.md research.md data-model.md quickstart.md proposal.md design.md";

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Place {
    Known(Pattern),
    /// A file whose folder the text does not settle.
    Unclear(String),
}

/// The project's files, and those that the plan has named so far.
pub(super) struct Places<'a> {
    project: &'a Surroundings,
    root: String,
    paths_by_name: BTreeMap<String, BTreeSet<String>>,
    planned: BTreeSet<String>,
    top_folders: BTreeSet<&'a str>,
    extensions: BTreeSet<&'a str>,
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn extension_of(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension)
}

impl<'a> Places<'a> {
    pub fn new(project: &'a Surroundings, root: &str) -> Self {
        let files = || project.files.iter();
        let mut paths_by_name: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for path in files() {
            paths_by_name.entry(name_of(path).to_owned()).or_default().insert(path.clone());
        }
        Self {
            project,
            root: format!("{}/", root.replace('\\', "/").trim_end_matches('/')),
            paths_by_name,
            planned: BTreeSet::new(),
            top_folders: files().filter_map(|path| Some(path.split_once('/')?.0)).collect(),
            extensions: files().filter_map(|path| extension_of(name_of(path))).collect(),
        }
    }

    /// Gives `None` for what is no file, or is not one that a plan may open.
    pub fn find(&mut self, mention: &Mention) -> Option<Place> {
        let path = self.cleaned(mention.word)?;
        let matches = self.ending_in(&path);
        let is_known = !matches.is_empty();
        let path = match matches.as_slice() {
            _ if is_known && mention.may_be_example => return None,
            _ if matches.contains(&path.as_str()) => path,
            _ if is_among(&path, PLAN_DOCUMENTS) || !(is_known || self.is_file(&path)) => {
                return None;
            }
            _ if self.starts_at_root(&path) => path,
            _ if !path.contains('/') && self.folder_for(mention, &path).is_some() => {
                self.folder_for(mention, &path)?
            }
            [only] => (*only).to_owned(),
            [] if path.contains('/') => path,
            [] if !mention.may_be_new => return None,
            [] if self.belongs_at_root(&path) => path,
            _ => return Some(Place::Unclear(path)),
        };
        let file = Pattern::new(&path);
        if file.fault().is_some() || (self.project.is_protected)(&path) {
            return None;
        }
        self.paths_by_name.entry(name_of(&path).to_owned()).or_default().insert(path.clone());
        self.planned.insert(path);
        Some(Place::Known(file))
    }

    /// The word as a relative path, without a line number or a symbol after it.
    fn cleaned(&self, word: &str) -> Option<String> {
        let word = word.replace('\\', "/");
        let word = word.strip_prefix(&self.root).unwrap_or(&word);
        let path = word.split([':', '#']).next()?.trim_start_matches("./");
        let exists = |path: &&str| self.project.files.binary_search(&(*path).to_owned()).is_ok();
        if let Some(existing) = Some(path.trim_start_matches(['/', '@'])).filter(exists) {
            return Some(existing.to_owned());
        }
        let is_plain = |c: char| c.is_alphanumeric() || "/._-+$[](){},*".contains(c);
        let has_no_gaps = !path.contains("..") || path.contains("[...");
        let is_relative = !path.starts_with(['/', '$', '{', '*']) && !path.starts_with("path/to/");
        (path.chars().all(is_plain) && has_no_gaps && is_relative && !word.contains("://"))
            .then(|| path.to_owned())
    }

    /// The known paths that end in this one. One that the plan has named wins over the others.
    fn ending_in(&self, path: &str) -> Vec<&str> {
        let ending = format!("/{path}");
        let named = self.paths_by_name.get(name_of(path)).into_iter().flatten();
        let all = named.map(String::as_str).filter(|full| *full == path || full.ends_with(&ending));
        let all: Vec<_> = all.collect();
        let planned: Vec<_> = all.iter().copied().filter(|f| self.planned.contains(*f)).collect();
        if planned.is_empty() || all.contains(&path) { all } else { planned }
    }

    fn is_file(&self, path: &str) -> bool {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_listed = |extension: &str| is_among(extension, EXTENSIONS);
        let is_used = |extension: &str| {
            self.extensions.contains(extension) && extension.contains(char::is_alphabetic)
        };
        // "example.com/a.js" is an address, and "a.ts/b.ts" is a choice between two names.
        let first = folders.split('/').next().unwrap_or_default();
        let is_address = extension_of(first).is_some_and(|ending| {
            is_listed(ending) || is_among(ending, "com org net io dev app ai")
        });
        let has_name = is_among(name, USUAL_NAMES)
            || extension_of(name).is_some_and(|ending| is_listed(ending) || is_used(ending))
            || (is_among(name, "* **") && self.starts_at_root(path));
        let is_library = !self.starts_at_root(path) && is_among(&name.to_lowercase(), LIBRARIES);
        has_name && !is_library && (!is_address || self.top_folders.contains(first))
    }

    fn starts_at_root(&self, path: &str) -> bool {
        path.split_once('/').is_some_and(|(first, _)| self.top_folders.contains(first))
    }

    /// The name within the folder of its sentence, if it is there or is new.
    fn folder_for(&self, mention: &Mention, name: &str) -> Option<String> {
        let path = self.cleaned(mention.folder?)? + name;
        let is_new = mention.may_be_new && !is_among(name, ROOT_NAMES);
        (is_new || self.ending_in(&path).contains(&path.as_str())).then_some(path)
    }

    fn belongs_at_root(&self, name: &str) -> bool {
        self.top_folders.iter().all(|folder| folder.starts_with('.'))
            || name.starts_with('.')
            || is_among(name, ROOT_NAMES)
            || is_among(name, USUAL_NAMES)
    }
}
