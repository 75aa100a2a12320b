//! Where a shop keeps its code, and the files in each such folder.

use std::{fs, path::Path, time::UNIX_EPOCH};

use crate::{facts::File, scan, xml};

const PLACES: [&str; 6] =
    ["app/etc", "app/code/*/*", "app/design/*/*/*", "lib/internal/*/*", "setup/src", "vendor/*/*"];

/// A file as it is on disk.
#[derive(Clone)]
pub struct Listed {
    pub path: String,
    pub stamp: String,
    pub module: String,
    pub folder: String,
}

impl Listed {
    pub fn file(&self) -> File<'_> {
        File { path: &self.path, stamp: &self.stamp, module: &self.module, folder: &self.folder }
    }
}

/// Whether a path is the project's own code, which the agent may be in the middle of changing.
pub fn is_own(path: &str) -> bool {
    let installed = ["vendor/", "lib/internal/", "setup/", "app/code/Magento/"];
    let is_a_core_theme =
        path.starts_with("app/design/") && path.split('/').nth(3) == Some("Magento");
    !is_a_core_theme && !installed.iter().any(|folder| path.starts_with(folder))
}

pub fn read(root: &Path, path: &str) -> Option<String> {
    let bytes = fs::read(root.join(path)).ok()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|e| String::from_utf8_lossy(e.as_bytes()).into()))
}

fn stamp(found: std::io::Result<fs::Metadata>) -> String {
    let Ok(found) = found else { return String::new() };
    let time = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{:x}.{:x}", time.unwrap_or_default().as_nanos(), found.len())
}

/// Changes when a package is installed again, because Composer replaces its folder.
pub fn package_stamp(root: &Path, folder: &str) -> String {
    ["", "composer.json"].map(|name| stamp(root.join(folder).join(name).metadata())).join(" ")
}

pub fn installation_stamp(root: &Path) -> String {
    let signs = ["vendor", "vendor/composer/installed.json", "app/code/Magento"];
    signs.map(|path| stamp(root.join(path).metadata())).join(" ")
}

fn subfolders(root: &Path, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let names = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    let names = names.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| !name.starts_with('.')).map(|name| format!("{folder}{name}/")).collect()
}

/// The folders to index, each with a final `/`. `others` are modules outside the usual places.
pub fn discover(root: &Path, others: &[String]) -> Vec<String> {
    let mut found = Vec::new();
    for place in PLACES {
        let mut folders = vec![String::new()];
        for part in place.split('/') {
            folders = match part {
                "*" => folders.iter().flat_map(|folder| subfolders(root, folder)).collect(),
                _ => folders.iter().map(|folder| format!("{folder}{part}/")).collect(),
            };
        }
        found.extend(folders.into_iter().filter(|folder| root.join(folder).is_dir()));
    }
    // Composer links a path repository into vendor/, where it would count a second time.
    let real = |folder: &String| root.join(folder).canonicalize().ok();
    let own: Vec<_> = others.iter().filter_map(real).collect();
    found.retain(|folder| {
        !root.join(folder.trim_end_matches('/')).is_symlink()
            || others.contains(folder)
            || real(folder).is_some_and(|target| !own.contains(&target))
    });
    found.extend_from_slice(others);
    found.sort();
    found.dedup_by(|inner, outer| {
        inner == outer || !outer.is_empty() && inner.starts_with(&**outer)
    });
    found
}

/// The folder of the module or theme that holds a path.
pub fn component_of(root: &Path, path: &str) -> Option<String> {
    let ends = path.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    let mut folders = ends.map(|end| &path[..end]);
    let is_component = |folder: &&str| {
        ["etc/module.xml", "theme.xml"].iter().any(|sign| root.join(folder).join(sign).is_file())
    };
    folders.find(is_component).map(Into::into)
}

/// Whether a folder holds nothing that a running shop loads. `Test` is also an ordinary part of a
/// namespace, so it is left out only at the top of a module or where it holds test suites.
fn is_left_out(root: &Path, parent: &str, name: &str, is_top: bool) -> bool {
    let has_suites = || {
        ["Unit", "Integration", "Mftf"]
            .iter()
            .any(|s| root.join(parent).join(name).join(s).is_dir())
    };
    name.starts_with('.')
        || matches!(name, "node_modules" | "_files")
        || is_top && matches!(name, "Test" | "Tests" | "test" | "tests" | "dev" | "vendor")
        || name == "Test" && has_suites()
        || parent.is_empty() && matches!(name, "app" | "generated" | "var" | "pub")
}

/// The files of a unit that hold facts, in order.
pub fn walk(root: &Path, unit: &str) -> Vec<Listed> {
    let (mut files, mut pending) = (Vec::new(), vec![(unit.to_owned(), String::new(), unit.len())]);
    while let Some((folder, mut module, mut top)) = pending.pop() {
        let entries = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
        let entries: Vec<_> = entries
            .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry)))
            .collect();
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let manifest = has("etc").then(|| read(root, &format!("{folder}etc/module.xml"))).flatten();
        if let Some(name) = manifest.as_deref().and_then(xml::module_name) {
            (module, top) = (name, folder.len());
        } else if has("theme.xml") && has("registration.php") {
            (module, top) = (String::new(), folder.len());
        }
        for (name, entry) in entries.iter().filter(|(name, _)| !name.contains(['\t', '\n'])) {
            let path = format!("{folder}{name}");
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !is_left_out(root, &folder, name, top == folder.len()) {
                    pending.push((path + "/", module.clone(), top));
                }
            } else if scan::is_of_interest(&path) {
                let (stamp, folder) = (stamp(entry.metadata()), folder[..top].to_owned());
                files.push(Listed { path, stamp, module: module.clone(), folder });
            }
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}
