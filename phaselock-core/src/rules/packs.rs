//! The rule packs inside the binary.

use std::path::Path;

/// A pack's name and a rule's text, each ended by a zero byte.
const TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/packs.txt"));
pub const DIGEST: &str = env!("PACKS_DIGEST");
const NAMES: &str = env!("PACK_NAMES");

pub fn require(pack: &str) -> Result<(), String> {
    let is_known = NAMES.split(' ').any(|name| name == pack);
    if is_known {
        Ok(())
    } else {
        Err(format!("there is no pack `{pack}`; choose among {}", NAMES.replace(' ', ", ")))
    }
}

/// Each rule's pack and Markdown.
pub fn rules(packs: &[String]) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut parts = if packs.is_empty() { "" } else { TEXT }.split('\0');
    std::iter::from_fn(move || parts.next().zip(parts.next()))
        .filter(|(pack, _)| packs.iter().any(|wanted| wanted == pack))
}

/// The chosen packs, or those that the project's files suggest, with what they bring.
pub fn choose(root: &Path, chosen: &[String]) -> Vec<String> {
    let is_magento = || {
        crate::store::read_source(&root.join("composer.json"))
            .is_some_and(|text| text.contains("\"magento2-") || text.contains("\"magento/"))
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
