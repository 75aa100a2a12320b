//! The files and folders to which a linter's own config limits it. Both tools here drop that
//! limit when they are given files, so Phaselock has to keep it.

use std::path::{Component, Path, PathBuf};

/// How deep one PHPStan config may include another.
const DEEPEST_INCLUDE: usize = 4;

/// The `<file>` elements of a PHPCS ruleset. Empty means no limit.
pub(crate) fn of_ruleset(config: &Path) -> Vec<PathBuf> {
    let text = read(config);
    let Ok(ruleset) = roxmltree::Document::parse(&text) else { return Vec::new() };
    let files = ruleset.root_element().children().filter(|node| node.has_tag_name("file"));
    files.filter_map(|node| Some(beside(config, node.text()?.trim()))).collect()
}

/// The `paths` of a PHPStan config and of those that it includes. Empty means no limit.
pub(crate) fn of_neon(config: &Path) -> Vec<PathBuf> {
    neon_paths(config, config, 0).unwrap_or_default()
}

/// `None` if a path depends on something that only PHPStan knows.
fn neon_paths(main: &Path, config: &Path, depth: usize) -> Option<Vec<PathBuf>> {
    let text = read(config);
    let place = |item: &str| match item.strip_prefix("%currentWorkingDirectory%") {
        Some(rest) => Some(beside(main, rest.trim_start_matches('/'))),
        None => {
            (!item.contains(['%', '*']) && !item.starts_with('/')).then(|| beside(config, item))
        }
    };
    let own = neon_list(&text, &["parameters", "paths"]);
    let mut paths: Vec<_> = own.iter().map(|item| place(item)).collect::<Option<_>>()?;
    let included = neon_list(&text, &["includes"]).into_iter().filter_map(|item| place(&item));
    for file in included.filter(|_| depth < DEEPEST_INCLUDE) {
        paths.extend(neon_paths(main, &file, depth + 1)?);
    }
    Some(paths)
}

/// The items of the list under these nested keys, written with dashes or in brackets.
fn neon_list(text: &str, wanted: &[&str]) -> Vec<String> {
    let (mut keys, mut items) = (Vec::<(usize, &str)>::new(), Vec::new());
    for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim_end()) {
        let (indent, mut rest) = (line.len() - line.trim_start().len(), line.trim_start());
        if let Some((key, value)) = rest.split_once(':') {
            keys.retain(|(outer, _)| *outer < indent);
            keys.push((indent, key.trim_end_matches('!')));
            rest = value;
        }
        if keys.iter().map(|(_, key)| key).eq(wanted) {
            let parts = rest.trim_start_matches("- ").split([',', '[', ']']);
            let parts = parts.map(|part| part.trim().trim_matches(['"', '\'']));
            items.extend(parts.filter(|part| !part.is_empty()).map(str::to_owned));
        }
    }
    items
}

fn read(file: &Path) -> String {
    let bytes = std::fs::read(file).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

fn beside(config: &Path, relative: &str) -> PathBuf {
    let mut path = config.parent().unwrap_or(config).to_owned();
    for part in Path::new(relative).components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            Component::CurDir => {}
            _ => path.push(part),
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::neon_list;

    #[test]
    fn only_the_analysed_paths_are_read() {
        for text in [
            "parameters:\r\n\tpaths:\r\n\t\t- src # ours\r\n\r\n\t\t- 'lib'\r\n\tlevel: 5\r\n",
            "parameters:\n  ignoreErrors:\n    -\n      paths:\n        - old\n  paths: [src, lib]",
        ] {
            assert_eq!(neon_list(text, &["parameters", "paths"]), ["src", "lib"]);
        }
    }
}
