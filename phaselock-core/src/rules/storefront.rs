//! Keeps Luma's rules and Hyvä's to their own files, in a shop that has both.
//!
//! A Hyvä shop still has Luma's stack in its admin, and often in a theme for the checkout. A path
//! does not show which stack a theme is built on, so the themes' parents are read.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};
use writ::Rule;

use crate::{project::Project, sys::files};

pub const HYVA: &str = "hyva";

const THEMES: &str = "app/design/frontend";

/// The project's themes that descend from Magento's own, each as `Vendor/name`. Without the `hyva`
/// pack the answer changes nothing, so no file is read.
pub fn luma_themes(project: &Project) -> Vec<String> {
    if !project.config.is_hyva() {
        return Vec::new();
    }
    let parents = parents(&project.root);
    parents.keys().filter(|theme| descends_from("Magento/", theme, &parents)).cloned().collect()
}

/// Whether one of the project's themes names a theme of Hyvä's as its parent.
pub fn has_hyva_theme(root: &Path) -> bool {
    parents(root).values().any(|parent| parent.starts_with("Hyva/"))
}

/// The parent of each theme in `app/design` that has one.
fn parents(root: &Path) -> BTreeMap<String, String> {
    let names = |folder: &Path| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect::<Vec<_>>()
    };
    let folder = root.join(THEMES);
    let themes = names(&folder).into_iter().flat_map(|vendor| {
        names(&folder.join(&vendor)).into_iter().map(move |name| format!("{vendor}/{name}"))
    });
    let with_parent = |theme: String| {
        let parent = parent_in(&files::read_source(&folder.join(&theme).join("theme.xml"))?)?;
        Some((theme, parent))
    };
    themes.filter_map(with_parent).collect()
}

fn parent_in(theme_xml: &str) -> Option<String> {
    let document = roxmltree::Document::parse(theme_xml.trim_start_matches('\u{feff}')).ok()?;
    let parent = document.root_element().children().find(|node| node.has_tag_name("parent"))?;
    Some(parent.text()?.trim().to_owned())
}

fn descends_from(vendor: &str, theme: &str, parents: &BTreeMap<String, String>) -> bool {
    // The bound ends a cycle of parents.
    std::iter::successors(parents.get(theme), |theme| parents.get(*theme))
        .take(parents.len())
        .any(|ancestor| ancestor.starts_with(vendor))
}

/// Narrows a rule of `pack` for a Hyvä shop that also has these Luma themes.
pub fn narrow(rule: &mut Rule, pack: &str, luma_themes: &[String]) {
    let templates = luma_themes.iter().map(|theme| format!("{THEMES}/{theme}/**/*.phtml"));
    match rule.id.as_str() {
        "M2-JS-001" => rule.paths = vec!["requirejs-config.js".into(), "**/web/js/**".into()],
        "M2-TPL-005" => {
            rule.paths = templates.chain(["**/adminhtml/**/*.phtml".into()]).collect();
            for check in checks(&mut rule.check) {
                check["paths"] = json!(rule.paths);
            }
        }
        _ if pack == HYVA => {
            for check in checks(&mut rule.check) {
                let mut excluded = check["exclude"].as_array().cloned().unwrap_or_default();
                excluded
                    .extend(luma_themes.iter().map(|name| json!(format!("{THEMES}/{name}/**"))));
                check["exclude"] = excluded.into();
            }
        }
        _ => {}
    }
}

fn checks(spec: &mut Option<Value>) -> &mut [Value] {
    match spec {
        Some(Value::Array(list)) => list,
        one => one.as_mut_slice(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_theme_descends_through_the_projects_other_themes_and_a_cycle_ends() {
        let pairs =
            [("A/pay", "A/base"), ("A/base", "Magento/luma"), ("A/x", "A/y"), ("A/y", "A/x")];
        let parents = pairs.map(|(theme, parent)| (theme.to_owned(), parent.to_owned())).into();
        assert!(descends_from("Magento/", "A/pay", &parents));
        assert!(!descends_from("Magento/", "A/x", &parents));
    }

    #[test]
    fn a_parent_in_a_comment_is_not_the_parent() {
        let theme = "\u{feff}<theme><!-- <parent>Magento/luma</parent> -->\r\n\
            <parent> Hyva/default </parent></theme>";
        assert_eq!(parent_in(theme).as_deref(), Some("Hyva/default"));
    }
}
