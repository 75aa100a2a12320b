//! Whether a module declares the modules whose classes it needs.

use serde_json::Value;

use super::{DEPENDENCY, Problem, Report};
use crate::{
    facts::{File, Kind},
    shop::Shop,
};

/// Modules that no shop runs without, so that naming them tells nothing.
const ALWAYS_THERE: [&str; 6] = [
    "Magento_Store",
    "Magento_Backend",
    "Magento_Config",
    "Magento_Theme",
    "Magento_Ui",
    "Magento_Eav",
];

pub fn check(shop: &Shop, any: File, mut used: Vec<String>) -> Vec<Problem> {
    let path = format!("{}etc/module.xml", any.folder);
    let Some(text) = shop.text(&path) else { return Vec::new() };
    // One package may hold several modules.
    let ends = any.folder.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    let manifest =
        ends.into_iter().find_map(|end| shop.text(&format!("{}composer.json", &any.folder[..end])));
    let manifest = manifest.unwrap_or_default();
    let manifest: Value =
        serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let mut report = Report::new(shop, File { path: &path, ..any }, &text);
    used.sort();
    used.dedup();
    for module in
        used.iter().filter(|name| *name != any.module && !ALWAYS_THERE.contains(&name.as_str()))
    {
        let is_required = shop.get(Kind::Package, module).iter().any(|package| {
            ["require", "suggest"].iter().any(|list| manifest[list].get(package.value).is_some())
        });
        let is_listed = text.split(['"', '\'']).any(|name| name == module);
        if !is_required && !is_listed {
            let message =
                format!("{module} is used, but neither etc/module.xml nor composer.json names it");
            let at = text.find("<module").unwrap_or_default();
            report.warn(
                DEPENDENCY,
                at,
                message,
                "nothing keeps it installed, enabled and loaded first",
            );
        }
    }
    report.finish()
}
