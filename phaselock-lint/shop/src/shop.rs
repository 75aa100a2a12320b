//! The mapped index, with the project's own files laid over it as they are now.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use crate::{
    check::{self, Problem},
    classes::Lineage,
    facts::{Fact, File, Kind},
    find::{self, Answer},
    php::{class::Class, tokens::Tokens},
    refresh::{is_unchanged, rows_of},
    scan,
    store::{self, Contents, Store},
    units::{self, Listed},
};

/// What is known of a shop.
pub struct Shop {
    root: PathBuf,
    stored: Store,
    /// The stored rows that no longer hold.
    hidden: HashSet<usize>,
    /// The records of the files that differ from the stored index, by path, and their index.
    changed: BTreeMap<String, String>,
    fresh: Option<Store>,
    /// Texts that stand in for files. `None` is a file that is taken as absent.
    texts: HashMap<String, Option<String>>,
    disabled: HashSet<String>,
    pub(crate) classes: RefCell<HashMap<String, Option<Rc<Class>>>>,
    pub(crate) lineages: RefCell<HashMap<String, Rc<Lineage>>>,
}

fn disabled_modules(config: &str) -> HashSet<String> {
    let tokens = Tokens::of(config);
    let is_off = |at: &usize| tokens.is(at + 1, "=>") && tokens.is(at + 2, "0");
    (0..tokens.all.len()).filter(is_off).map(|at| tokens.at(at).text.to_owned()).collect()
}

impl Shop {
    /// Maps an index. Gives `None` if it is missing, damaged, of another version, or older than
    /// Composer's last installation.
    pub fn open(root: &Path, index: &Path) -> Option<Self> {
        let stored = Store::open(index)?;
        (stored.contents.stamp == units::installation_stamp(root)).then(|| Self {
            root: root.to_owned(),
            stored,
            hidden: HashSet::new(),
            changed: BTreeMap::new(),
            fresh: None,
            texts: HashMap::new(),
            disabled: disabled_modules(
                &units::read(root, "app/etc/config.php").unwrap_or_default(),
            ),
            classes: RefCell::default(),
            lineages: RefCell::default(),
        })
    }

    /// Whether a path is a file of a module or a theme that can name something.
    pub fn concerns(root: &Path, path: &str) -> bool {
        scan::is_of_interest(path) && units::component_of(root, path).is_some()
    }

    /// How many files the stored index holds.
    pub fn files(&self) -> usize {
        self.stored.len()
    }

    /// Reads the modules and themes that hold these paths as they are now.
    pub fn read_again(&mut self, paths: &[String]) {
        for folder in self.components(paths) {
            let unit = self.unit_of(&folder).to_owned();
            let mut rows = rows_of(&self.stored, &unit);
            rows.retain(|path, _| path.starts_with(&folder));
            for now in units::walk(&self.root, &folder) {
                let row = rows.remove(&*now.path);
                if !row.is_some_and(|row| is_unchanged(&self.stored, row, &now)) {
                    self.hidden.extend(row);
                    let record = scan::record(now.file(), &|| self.text(&now.path));
                    self.changed.insert(now.path, record);
                }
            }
            self.hidden.extend(rows.into_values());
        }
        self.lay_over();
    }

    /// Takes these texts in place of the files, to see the shop as it was. `None` removes a file.
    pub fn suppose(&mut self, texts: Vec<(String, Option<String>)>) {
        let mut listed = HashMap::new();
        for (path, text) in texts {
            let Some(folder) = units::component_of(&self.root, &path) else { continue };
            if !listed.contains_key(&folder) {
                let rows = rows_of(&self.stored, self.unit_of(&folder));
                listed.insert(folder.clone(), (rows, self.module_in(&folder)));
            }
            let (rows, module) = &listed[&folder];
            self.hidden.extend(rows.get(&*path));
            self.changed.remove(&path);
            if text.is_some() && scan::is_of_interest(&path) {
                let file = File { path: &path, stamp: "", module, folder: &folder };
                self.changed.insert(path.clone(), scan::record(file, &|| text.clone()));
            }
            self.texts.insert(path, text);
        }
        self.lay_over();
    }

    /// Checks these files alone, and reports only what no other file of the project can put right.
    pub fn check_files(&self, paths: &[String]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for folder in self.components(paths) {
            let mut files = self.listing(&folder);
            files.retain(|file| paths.contains(&file.path));
            problems.extend(check::files(self, &files, false));
        }
        problems
    }

    /// Checks the whole of each module or theme that holds one of these paths.
    pub fn check_modules(&self, paths: &[String]) -> Vec<Problem> {
        let check = |folder: String| check::files(self, &self.listing(&folder), true);
        self.components(paths).into_iter().flat_map(check).collect()
    }

    /// Says what a name is in this shop, or which names are like it.
    pub fn find(&self, name: &str) -> Answer {
        find::answer(self, name)
    }

    fn components(&self, paths: &[String]) -> Vec<String> {
        let mut folders: Vec<_> =
            paths.iter().filter_map(|path| units::component_of(&self.root, path)).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    fn unit_of<'a>(&'a self, folder: &'a str) -> &'a str {
        let units = self.stored.contents.units.iter().rev().map(|unit| &*unit.folder);
        units.into_iter().find(|unit| folder.starts_with(unit)).unwrap_or(folder)
    }

    fn module_in(&self, folder: &str) -> String {
        let manifest = units::read(&self.root, &format!("{folder}etc/module.xml"));
        manifest.as_deref().and_then(crate::xml::module_name).unwrap_or_default()
    }

    /// The files of one module or theme.
    fn listing(&self, folder: &str) -> Vec<Listed> {
        let stored = rows_of(&self.stored, self.unit_of(folder)).into_values();
        let stored = stored.filter(|row| !self.hidden.contains(row));
        let fresh =
            self.fresh.iter().flat_map(|all| (0..all.len()).filter_map(|row| all.file(row)));
        let files = stored.filter_map(|row| self.stored.file(row)).chain(fresh);
        let listed = |file: File| Listed {
            path: file.path.into(),
            stamp: String::new(),
            module: file.module.into(),
            folder: folder.into(),
        };
        let mut files: Vec<_> = files.filter(|file| file.folder == folder).map(listed).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    fn lay_over(&mut self) {
        let records: Vec<_> = self.changed.values().map(String::as_bytes).collect();
        self.fresh = Store::of(store::lay_out(&Contents::default(), &records));
        self.classes.take();
        self.lineages.take();
    }

    pub(crate) fn text(&self, path: &str) -> Option<String> {
        self.texts.get(path).cloned().unwrap_or_else(|| units::read(&self.root, path))
    }

    fn facts(&self, kind: Kind, key: Option<&str>) -> Vec<Fact<'_>> {
        let mut stored = self.stored.facts(kind, key);
        stored.retain(|(row, _)| !self.hidden.contains(row));
        let fresh = self.fresh.iter().flat_map(|fresh| fresh.facts(kind, key));
        // One of the project's own modules is checked as it will run once it is enabled.
        let counts = |fact: &Fact| {
            !kind.needs_enabled_module()
                || !self.is_disabled(fact.file.module)
                || units::is_own(fact.file.path)
        };
        fresh.chain(stored).map(|(_, fact)| fact).filter(counts).collect()
    }

    pub(crate) fn get(&self, kind: Kind, key: &str) -> Vec<Fact<'_>> {
        self.facts(kind, Some(key))
    }

    pub(crate) fn all(&self, kind: Kind) -> Vec<Fact<'_>> {
        self.facts(kind, None)
    }

    pub(crate) fn has(&self, kind: Kind, key: &str) -> bool {
        !self.get(kind, key).is_empty()
    }

    pub(crate) fn is_disabled(&self, module: &str) -> bool {
        self.disabled.contains(module)
    }

    /// Whether a whole core is installed, so that a name which belongs to no module can be judged.
    /// A module's own repository often has the framework and a few modules only.
    pub(crate) fn has_core(&self) -> bool {
        ["Magento_Store", "Magento_Theme", "Magento_Backend"]
            .iter()
            .all(|m| self.has(Kind::Module, m))
            && self.stored.unit("app/etc/").is_some()
    }
}
