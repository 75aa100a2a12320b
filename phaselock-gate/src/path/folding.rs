//! Names that a file system may take for the same.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// One form for all the names that NTFS, APFS or HFS+ could confuse. It joins a few more than any
/// one of them does, so it serves to protect a path, and never to open one.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // Going through capitals turns the long `ſ` into `s`, and takes ligatures apart.
    let letters = name.nfd().filter(|letter| !is_ignored_by_hfs(*letter));
    let lower = letters.flat_map(char::to_lowercase);
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

fn is_ignored_by_hfs(letter: char) -> bool {
    matches!(u32::from(letter), 0x200c..=0x200f | 0x202a..=0x202e | 0x206a..=0x206f | 0xfeff)
}

pub fn lies_in(path: &Path, place: &Path) -> bool {
    let folded = |path: &Path| fold(&path.to_string_lossy());
    Path::new(&folded(path)).starts_with(folded(place))
}

#[cfg(test)]
mod tests {
    use super::lies_in;
    use crate::{Class, classify};

    #[test]
    fn no_spelling_unprotects_a_file() {
        for path in
            [".claude/\u{17f}ettings.local.json", ".g\u{200c}it/config", ".PHASELOC\u{212a}/a"]
        {
            assert_eq!(classify(path), Class::Protected, "{path}");
        }
        assert_eq!(classify(".g\u{ed}t/config"), Class::Ordinary);
    }

    #[test]
    fn a_folder_holds_its_files_in_any_case_and_form() {
        let place = "/Users/Ren\u{e9}/.claude".as_ref();
        assert!(lies_in("/users/RENE\u{301}/.Claude/settings.json".as_ref(), place));
        assert!(!lies_in("/Users/Rene/.claude/settings.json".as_ref(), place));
        assert!(!lies_in("/Users/Ren\u{e9}/.claude-notes".as_ref(), place));
    }
}
