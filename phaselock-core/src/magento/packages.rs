//! Finds the folder of an installed module, theme, library or Composer package by its name.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use regex::Regex;
use serde_json::Value;

use crate::{sys::files, text::slashed};

/// What is installed in one shop. Folders are relative to the project's root and end in `/`, and
/// the root itself is "".
pub struct Packages<'a> {
    root: &'a Path,
    /// The folder of the shop, which holds `vendor/` and `app/`.
    pub shop: String,
    installed: OnceCell<Value>,
    registered: OnceCell<BTreeMap<String, String>>,
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

pub fn json(text: &str) -> Option<Value> {
    serde_json::from_str(without_bom(text)).ok()
}

/// The folders that hold a path, from the nearest to the project's root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

/// The folder of the shop that holds a path.
pub fn shop_of<'p>(root: &Path, path: &'p str) -> &'p str {
    let is_shop = |folder: &&str| {
        let signs = ["bin/magento", "app/etc", "vendor/magento"];
        signs.iter().any(|sign| root.join(folder).join(sign).exists())
    };
    folders_above(path).find(is_shop).unwrap_or_default()
}

/// A path without `.` and `..`, unless it leaves the folder from which it starts.
pub fn tidy(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

fn hyphenated(name: &str) -> String {
    let hyphen = |c: char| c.is_ascii_uppercase().then_some('-');
    name.chars().flat_map(|c| hyphen(c).into_iter().chain([c.to_ascii_lowercase()])).collect()
}

impl<'a> Packages<'a> {
    pub fn of_shop(root: &'a Path, shop: &str) -> Self {
        let (installed, registered) = Default::default();
        Self { root, shop: shop.to_owned(), installed, registered }
    }

    pub fn file(&self, path: &str) -> std::path::PathBuf {
        self.root.join(path)
    }

    pub fn read(&self, path: &str) -> Option<String> {
        files::read_source(&self.file(path))
    }

    /// The usual places come first, which saves reading every package's registration.
    fn find(&self, name: &str, usual: &[String], sign: &str) -> Option<String> {
        let mut usual = usual.iter().map(|folder| format!("{}{folder}/", self.shop));
        usual
            .find(|folder| self.file(folder).join(sign).exists())
            .or_else(|| self.registered().get(name).cloned())
    }

    /// The folder of a module such as `Magento_Catalog`.
    pub fn module(&self, name: &str) -> Option<String> {
        let (vendor, module) = name.split_once('_')?;
        let package = format!("vendor/{}/module{}", vendor.to_lowercase(), hyphenated(module));
        self.find(name, &[format!("app/code/{vendor}/{module}"), package], "etc")
    }

    /// The folder of a theme such as `frontend/Magento/luma`.
    pub fn theme(&self, name: &str) -> Option<String> {
        let (area, rest) = name.split_once('/')?;
        let (vendor, theme) = rest.split_once('/')?;
        let package = format!("vendor/{}/theme-{area}-{theme}", vendor.to_lowercase());
        self.find(name, &[format!("app/design/{name}"), package], "theme.xml")
    }

    /// The folder of `framework`, or of a part of it such as `framework-message-queue`.
    pub fn framework(&self, name: &str) -> Option<String> {
        let capital = |word: &str| Some(word.get(..1)?.to_uppercase() + word.get(1..)?);
        let part: String = name.strip_prefix("framework")?.split('-').filter_map(capital).collect();
        let source = format!("lib/internal/Magento/Framework/{part}");
        let usual = [format!("vendor/magento/{name}"), source.trim_end_matches('/').to_owned()];
        let mut usual = usual.iter().map(|folder| format!("{}{folder}/", self.shop));
        usual.find(|folder| self.file(folder).is_dir())
    }

    /// What Composer has recorded of each package that it installed.
    pub fn installed(&self) -> &[Value] {
        let record = self.installed.get_or_init(|| {
            let text = self.read(&format!("{}vendor/composer/installed.json", self.shop));
            text.as_deref().and_then(json).unwrap_or_default()
        });
        // Composer 1 writes the bare list.
        record["packages"].as_array().or(record.as_array()).map_or(&[], Vec::as_slice)
    }

    /// The folder of a Composer package such as `magento/module-catalog`.
    pub fn package(&self, name: &str) -> Option<String> {
        let record = self.installed().iter().find(|package| package["name"] == name);
        let path = record.and_then(|package| package["install-path"].as_str());
        let path = path.map_or_else(|| format!("../{name}"), str::to_owned);
        let folder = tidy(&format!("{}vendor/composer/{path}", self.shop))? + "/";
        self.file(&folder).is_dir().then_some(folder)
    }

    /// The name under which a folder registers a module or a theme.
    pub fn name_in(&self, folder: &str) -> Option<String> {
        static CALL: std::sync::LazyLock<Option<Regex>> = std::sync::LazyLock::new(|| {
            Regex::new(r#"::(?:MODULE|THEME)[ \t\r\n]*,[ \t\r\n]*['"]([^'"]+)"#).ok()
        });
        let text = self.read(&format!("{folder}registration.php"))?;
        Some(CALL.as_ref()?.captures(&text)?[1].to_owned())
    }

    fn registered(&self) -> &BTreeMap<String, String> {
        self.registered.get_or_init(|| {
            let mut folders = BTreeSet::from([self.shop.clone(), format!("{}src/", self.shop)]);
            for (start, depth) in [("vendor", 2), ("app/code", 2), ("app/design", 3)] {
                let mut level = vec![self.file(&self.shop).join(start)];
                for _ in 0..depth {
                    level = level.iter().flat_map(|folder| files::entries(folder)).collect();
                }
                for folder in level.iter().filter_map(|it| it.strip_prefix(self.root).ok()) {
                    folders.extend(["/", "/src/"].map(|end| slashed(folder) + end));
                }
            }
            folders.extend(self.installed().iter().flat_map(|package| self.autoloaded(package)));
            folders.into_iter().filter_map(|it| Some((self.name_in(&it)?, it))).collect()
        })
    }

    /// A package may hold several modules, at any depth.
    fn autoloaded(&self, package: &Value) -> Vec<String> {
        let files = package["autoload"]["files"].as_array().into_iter().flatten();
        let inner = files.filter_map(|file| file.as_str()?.strip_suffix("/registration.php"));
        let folder = |inner| tidy(&(self.package(package["name"].as_str()?)? + inner));
        inner.filter_map(folder).map(|folder| folder + "/").collect()
    }
}
