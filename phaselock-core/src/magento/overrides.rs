//! Which file a theme's file takes the place of.

use std::path::Path;

use super::packages::{Packages, folders_above, shop_of, without_bom};

/// Themes that name one another as parents would otherwise be followed for ever.
const MOST_ANCESTORS: usize = 16;

/// The file that Magento would use if the theme lacked the one at `path`.
pub fn original(root: &Path, path: &str) -> Option<String> {
    let theme = folders_above(path).find(|folder| root.join(folder).join("theme.xml").is_file())?;
    let packages = Packages::of_shop(root, shop_of(root, theme));
    let name = packages.name_in(theme);
    let name = name.as_deref().or_else(|| Some(theme.split_once("app/design/")?.1))?;
    let (area, _) = name.split_once('/')?;
    let mut candidates = candidates(&packages, theme, area, &path[theme.len()..])?.into_iter();
    // A link could bring any file of this machine into the review.
    candidates.find(|it| root.join(it).symlink_metadata().is_ok_and(|found| found.is_file()))
}

/// Where Magento looks next for the file `inside` the theme, in order.
fn candidates(packages: &Packages, theme: &str, area: &str, inside: &str) -> Option<Vec<String>> {
    let (module, file) = match inside.split_once('/')? {
        (module, file) if module.contains('_') => (Some(module), file),
        _ => (None, inside),
    };
    let in_theme = |theme: &str, file: &str| match module {
        Some(module) => format!("{theme}{module}/{file}"),
        None => format!("{theme}{file}"),
    };
    let in_module =
        |file: &str| match module {
            Some(module) => Vec::from_iter(packages.module(module).iter().flat_map(|folder| {
                [area, "base"].map(|area| format!("{folder}view/{area}/{file}"))
            })),
            None => vec![format!("{}lib/{file}", packages.shop)],
        };
    let fallbacks = |file: &str| {
        let ancestors = ancestors(packages, theme, area);
        Vec::from_iter(ancestors.iter().map(|it| in_theme(it, file)).chain(in_module(file)))
    };
    // Any other layout file, like a UI component or requirejs-config.js, is merged with the rest.
    match Vec::from_iter(file.split('/'))[..] {
        [kind @ ("layout" | "page_layout"), "override", "base", name] => {
            let earlier = ancestors(packages, theme, area);
            let earlier = earlier.iter().map(|theme| in_theme(theme, file));
            Some(earlier.chain(in_module(&format!("{kind}/{name}"))).collect())
        }
        [kind @ ("layout" | "page_layout"), "override", "theme", vendor, other, name] => {
            let other = packages.theme(&format!("{area}/{vendor}/{other}"))?;
            Some(vec![in_theme(&other, &format!("{kind}/{name}"))])
        }
        ["web", "i18n", _locale, ref rest @ ..] => {
            let plain = format!("web/{}", rest.join("/"));
            Some([vec![in_theme(theme, &plain)], fallbacks(file), fallbacks(&plain)].concat())
        }
        ["templates" | "web" | "email", ..] => Some(fallbacks(file)),
        _ => None,
    }
}

/// The folders of a theme's parent, that theme's parent, and so on.
fn ancestors(packages: &Packages, theme: &str, area: &str) -> Vec<String> {
    let parent = |folder: &String| {
        let text = packages.read(&format!("{folder}theme.xml"))?;
        let document = roxmltree::Document::parse(without_bom(&text)).ok()?;
        let parent = document.root_element().children().find(|it| it.has_tag_name("parent"))?;
        packages.theme(&format!("{area}/{}", parent.text()?.trim())).filter(|it| it != theme)
    };
    std::iter::successors(Some(theme.to_owned()), parent).skip(1).take(MOST_ANCESTORS).collect()
}
