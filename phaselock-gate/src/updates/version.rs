//! What counts as a plain version or range: one that cannot name a source.

use serde_json::Value;

use super::document::edit;

/// Stands for every plain range. It is one itself, so writing it in a file gains nothing.
pub(super) const ANY: &str = "0";

/// npm and pip take a word that ends in one of these for a local file.
const ARCHIVES: [&str; 12] =
    ["tgz", "tar", "gz", "zip", "whl", "bz2", "tbz", "xz", "txz", "tlz", "lz", "lzma"];

pub(super) fn is_version(word: &str) -> bool {
    let word = word.strip_prefix('v').unwrap_or(word).to_ascii_lowercase();
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || ".-+*!".contains(c))
        && !word.contains("..")
        && !ARCHIVES.iter().any(|ending| word.ends_with(ending))
}

pub(super) fn is_range(range: &str) -> bool {
    let is_word = |word: &&str| !word.is_empty() && *word != "-";
    let words = range.split([' ', ',', '|', '^', '~', '<', '>', '=']);
    let mut words = words.map(|word| word.trim_start_matches('!')).filter(is_word).peekable();
    words.peek().is_some() && words.all(is_version)
}

/// `v1.0`, `1.0.0` and `== 1.0` are one version, which keeps its hash however it is spelled.
pub(super) fn is_same(one: &str, other: &str) -> bool {
    let bare = |v: &str| v.trim_matches([' ', '=', 'v']).trim_end_matches(".0").to_lowercase();
    bare(one) == bare(other)
}

/// A name that cannot lead out of its folder or its address.
pub(super) fn is_name(name: &str) -> bool {
    name.split('/').all(|part| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    })
}

/// Makes all plain ranges at a path equal, so that comparing two files finds every other change.
pub(super) fn mask(document: &mut Value, path: &str) {
    mask_if(document, path, is_range);
}

pub(super) fn mask_if(document: &mut Value, path: &str, is_plain: fn(&str) -> bool) {
    edit(document, path, &mut |value| {
        if value.as_str().is_some_and(is_plain) {
            *value = ANY.into();
        }
    });
}
