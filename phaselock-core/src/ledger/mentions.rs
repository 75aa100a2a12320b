//! Whether a command's text names a file.

use std::path::Path;

use crate::text::slashed;

/// `path` starts at `root`. It may also be spelled from one of the command's own `folders`.
pub fn names(text: &str, root: &Path, folders: &[String], path: &str) -> bool {
    let (root, file) = (format!("{}/", slashed(root)), slashed(&root.join(path)));
    let from = |folder: &String| file.strip_prefix(folder.as_str())?.strip_prefix('/');
    let mut spellings = folders.iter().filter_map(from).chain([path]);
    spellings.any(|spelling| {
        text.match_indices(spelling).any(|(at, _)| stands_alone(text, at, spelling, &root))
    })
}

/// Whether the spelling found at `at` is a whole path, and not a part of a longer one.
fn stands_alone(text: &str, at: usize, spelling: &str, root: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    let (before, after) = (&text[..at], &text[at + spelling.len()..]);
    let lead = &before[before.trim_end_matches(|c| is_in_name(c) || c == '/' || c == '$').len()..];
    let is_variable = lead.starts_with('$') && lead.matches('/').count() == 1;
    let is_only_dots = lead.chars().all(|c| c == '.' || c == '/');
    let starts_here = lead.is_empty()
        || (lead.ends_with('/') && (before.ends_with(root) || is_variable || is_only_dots));
    starts_here && !after.starts_with(is_in_name)
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_file_is_named_by_its_whole_path_from_the_root_or_from_the_commands_folder() {
        for (text, folder, expected) in [
            ("./fix src/tax.py", "/a/shop", true),
            ("./fix /a/shop/src/tax.py", "/a/shop", true),
            ("./fix \"$PWD/src/tax.py\"", "/a/shop", true),
            ("../fix tax.py", "/a/shop/src", true),
            ("./fix shop/src/tax.py", "/a", true),
            ("./fix tax.py", "/a/shop", false),
            ("./fix old/src/tax.py src/tax.py.bak", "/a/shop", false),
            ("pytest src", "/a/shop", false),
        ] {
            assert_eq!(
                names(text, "/a/shop".as_ref(), &[folder.into()], "src/tax.py"),
                expected,
                "{text}"
            );
        }
    }
}
