//! The hash by which GitHub's code scanning recognises a line after it has moved.
//!
//! GitHub's uploader computes the same value and warns of any other, so the constants are its own.

use std::collections::HashMap;

/// How many UTF-16 units count, from the start of a line.
const SPAN: usize = 100;
const FACTOR: u64 = 37;
const NEWLINE: u16 = b'\n' as u16;
const END_OF_FILE: u16 = u16::MAX;

/// Each line's `primaryLocationLineHash`: a hash of the text from that line on, without blanks, and
/// how often that hash has occurred so far.
pub(crate) fn of_lines(text: &str) -> Vec<String> {
    let bare = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<_> = bare.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|at| *at == 0 || units[at - 1] == NEWLINE);
    let mut occurrences = HashMap::<u64, usize>::new();
    let fingerprint = |start: usize| {
        let span = units[start..].iter().copied().chain(std::iter::repeat(0)).take(SPAN);
        let hash = span.fold(0u64, |sum, unit| sum.wrapping_mul(FACTOR).wrapping_add(unit.into()));
        let count = occurrences.entry(hash).or_default();
        *count += 1;
        format!("{hash:x}:{count}")
    };
    starts.map(fingerprint).collect()
}

#[cfg(test)]
mod tests {
    use super::of_lines;

    /// The expected values are those that GitHub's uploader gives for these texts.
    #[test]
    fn hashes_are_those_of_githubs_uploader() {
        assert_eq!(of_lines(""), ["c129715d7a2bc9a3:1"]);
        assert_eq!(
            of_lines("a\nb\nc\nd"),
            ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"]
        );
    }

    #[test]
    fn blanks_and_line_ends_do_not_count() {
        assert_eq!(of_lines("\tx = 1\r\ny = 2\r"), of_lines("x=1\ny=2\n"));
    }

    #[test]
    fn equal_passages_are_numbered() {
        let hashes = of_lines(&"total += 1\n".repeat(40));
        assert_eq!(hashes[1], hashes[0].replace(":1", ":2"));
    }
}
