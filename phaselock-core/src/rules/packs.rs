//! The rule packs inside the binary.

use std::path::Path;

use serde_json::Value;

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
/// `general` is always added, and `magento2` brings `php`.
pub fn choose(root: &Path, chosen: &[String]) -> Vec<String> {
    let is_magento = || {
        files::read_source(&root.join("composer.json"))
            .and_then(|text| serde_json::from_str(text.trim_start_matches('\u{feff}')).ok())
            .is_some_and(|manifest| names_magento(&manifest))
    };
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
        .chain(is_magento().then_some("magento2"));
    let mut packs: Vec<_> =
        if chosen.is_empty() { found.map(str::to_owned).collect() } else { chosen.to_vec() };
    packs.extend(packs.iter().any(|pack| pack == "magento2").then(|| "php".to_owned()));
    packs.push("general".into());
    packs.sort();
    packs.dedup();
    packs
}

/// Whether a Composer manifest is a Magento package's, or needs one.
fn names_magento(manifest: &Value) -> bool {
    let needs = ["require", "require-dev", "replace"].map(|key| manifest[key].as_object());
    let needed = needs.into_iter().flatten().flat_map(|packages| packages.keys());
    let mut names = needed.map(String::as_str).chain(manifest["name"].as_str());
    manifest["type"].as_str().is_some_and(|kind| kind.starts_with("magento2-"))
        || names.any(|name| name.starts_with("magento/"))
}
