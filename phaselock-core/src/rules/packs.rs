//! The rule packs inside the binary.

use std::path::Path;

use serde_json::Value;

use super::storefront::{self, HYVA};
use crate::sys::files;

/// Every packed rule, as its pack's name and then its text, each ended by a zero byte.
const TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/packs.txt"));

pub const DIGEST: &str = env!("PACKS_DIGEST");

/// The rules of these packs, each as its pack's name and its Markdown.
pub fn rules(packs: &[String]) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut parts = if packs.is_empty() { "" } else { TEXT }.split('\0');
    std::iter::from_fn(move || parts.next().zip(parts.next()))
        .filter(|(pack, _)| packs.iter().any(|wanted| wanted == pack))
}

/// The packs for a new config: the chosen ones, or else those that the project's files suggest.
/// `general` is always added, `hyva` brings `magento2`, and that brings `php`.
pub fn choose(root: &Path, chosen: &[String]) -> Vec<String> {
    let signs = [
        ("magento2", "bin/magento"),
        ("php", "composer.json"),
        ("python", "pyproject.toml"),
        ("python", "setup.py"),
        ("python", "requirements.txt"),
        ("typescript", "package.json"),
        ("rust", "Cargo.toml"),
    ];
    let found = signs
        .into_iter()
        .filter(|(_, file)| root.join(file).exists())
        .map(|(pack, _)| pack)
        .chain(names_magento(&read_json(&root.join("composer.json"))).then_some("magento2"))
        .chain(uses_hyva(root).then_some(HYVA));
    let mut packs: Vec<_> =
        if chosen.is_empty() { found.map(str::to_owned).collect() } else { chosen.to_vec() };
    packs.extend(packs.iter().any(|pack| pack == HYVA).then(|| "magento2".to_owned()));
    packs.extend(packs.iter().any(|pack| pack == "magento2").then(|| "php".to_owned()));
    packs.push("general".into());
    packs.sort();
    packs.dedup();
    packs
}

/// Whether Hyvä's storefront is installed, locked, required or inherited from.
pub fn uses_hyva(root: &Path) -> bool {
    // Hyvä's makers also publish packages for Luma and the admin, so their name alone is no sign.
    let is_storefront = |name: &str| {
        let signs = ["theme-module", "default-theme", "hyva-checkout", "compat-module-fallback"];
        name.strip_prefix("hyva-themes/magento2-")
            .is_some_and(|rest| signs.iter().any(|sign| rest.starts_with(sign)))
    };
    let is_locked = || {
        let lock = read_json(&root.join("composer.lock"));
        let mut packages = lock["packages"].as_array().into_iter().flatten();
        packages.any(|package| package["name"].as_str().is_some_and(is_storefront))
    };
    let folders = ["vendor/hyva-themes/magento2-theme-module", "app/code/Hyva/Theme"];
    folders.iter().any(|folder| root.join(folder).is_dir())
        || package_names(&read_json(&root.join("composer.json"))).any(is_storefront)
        || storefront::has_hyva_theme(root)
        || is_locked()
}

/// A file that is missing or broken reads as null.
fn read_json(file: &Path) -> Value {
    files::read_source(file)
        .and_then(|text| serde_json::from_str(text.trim_start_matches('\u{feff}')).ok())
        .unwrap_or_default()
}

/// The name of a Composer package, and those of the packages that it needs or replaces.
fn package_names(manifest: &Value) -> impl Iterator<Item = &str> {
    let needs = ["require", "require-dev", "replace"].map(|key| manifest[key].as_object());
    let needed = needs.into_iter().flatten().flat_map(|packages| packages.keys());
    needed.map(String::as_str).chain(manifest["name"].as_str())
}

/// Whether a Composer manifest is a Magento package's, or needs one.
fn names_magento(manifest: &Value) -> bool {
    manifest["type"].as_str().is_some_and(|kind| kind.starts_with("magento2-"))
        || package_names(manifest).any(|name| name.starts_with("magento/"))
}
