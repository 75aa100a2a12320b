//! The spellings of one file that remain on macOS once links are resolved.

use unicode_normalization::UnicodeNormalization;

/// Users' files are mounted here, and appear again under `/` without any link.
const DATA_VOLUME: &str = "/System/Volumes/Data";

/// The path as git reports it: accents are composed, whichever form the disk holds.
pub fn usual(path: &str) -> String {
    path.strip_prefix(DATA_VOLUME)
        .filter(|rest| rest.starts_with('/'))
        .unwrap_or(path)
        .nfc()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::usual;

    #[test]
    fn accents_are_composed_and_the_data_volume_is_dropped() {
        assert_eq!(usual("/Users/a/cafe\u{301}.py"), "/Users/a/caf\u{e9}.py");
        assert_eq!(usual("/System/Volumes/Data/private/tmp/a"), "/private/tmp/a");
        assert_eq!(usual("/System/Volumes/Database/a"), "/System/Volumes/Database/a");
    }
}
