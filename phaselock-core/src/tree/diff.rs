//! Unified diffs. Only `\n` ends a line, so that no other character can hide one.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT: usize = 3;

/// A header, and lines with their signs.
type Hunk<'a> = (String, Vec<(char, &'a [u8])>);

pub fn hunks<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<Hunk<'a>> {
    let [old, new] =
        [old, new].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let steps = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + Duration::from_secs(5)),
    );
    let hunk = |steps: Vec<DiffOp>| {
        let mut lines = Vec::new();
        for (tag, removed, added) in steps.iter().map(DiffOp::as_tag_tuple) {
            lines.extend(
                old[removed]
                    .iter()
                    .map(|line| (if tag == DiffTag::Equal { ' ' } else { '-' }, *line)),
            );
            lines.extend(
                new[added].iter().filter(|_| tag != DiffTag::Equal).map(|line| ('+', *line)),
            );
        }
        let range = |start: usize, other: char| {
            let count = lines.iter().filter(|(sign, _)| *sign != other).count();
            format!("{},{count}", start + usize::from(count > 0))
        };
        (
            format!(
                "@@ -{} +{} @@\n",
                range(steps[0].old_range().start, '+'),
                range(steps[0].new_range().start, '-')
            ),
            lines,
        )
    };
    similar::group_diff_ops(steps, CONTEXT)
        .into_iter()
        .filter(|steps| !steps.is_empty())
        .map(hunk)
        .collect()
}

pub fn unified(old: &[u8], new: &[u8]) -> String {
    let mut text = String::new();
    for (header, lines) in hunks(old, new) {
        text += &header;
        for (sign, line) in lines {
            let end = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{sign}{}{end}", String::from_utf8_lossy(line));
        }
    }
    text
}
