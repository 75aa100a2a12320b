//! Unified diffs. Only `\n` ends a line, so that no other character can hide one.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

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

/// The lines of `unified`, the diff from `old` to `new`, that the step from `old` to `between`
/// had already added or removed. Line ends do not count, since git may have converted them.
pub fn lines_changed_by(unified: &str, old: &[u8], between: &[u8], new: &[u8]) -> Vec<usize> {
    let (kept_from_old, _) = common_lines(old, between);
    let (_, there_already) = common_lines(between, new);
    let (mut in_old, mut in_new, mut marked) = (0, 0, Vec::new());
    for (number, line) in unified.split('\n').enumerate() {
        match line.as_bytes().first() {
            Some(b'@') => [in_old, in_new] = starts_of(line),
            Some(b'-') => marked.extend((!kept_from_old.contains(&in_old)).then_some(number)),
            Some(b'+') => marked.extend(there_already.contains(&in_new).then_some(number)),
            _ => {}
        }
        in_old += usize::from(line.starts_with([' ', '-']));
        in_new += usize::from(line.starts_with([' ', '+']));
    }
    marked
}

/// The first old and new line of a hunk, counted from 0, from its header `@@ -1,2 +3,4 @@`.
fn starts_of(header: &str) -> [usize; 2] {
    let number = |sign| {
        header.split([sign, ',']).nth(if sign == '-' { 1 } else { 2 })?.parse::<usize>().ok()
    };
    ['-', '+'].map(|sign| number(sign).unwrap_or(1).saturating_sub(1))
}

/// The lines of each text, counted from 0, that the other has too.
fn common_lines(first: &[u8], second: &[u8]) -> (HashSet<usize>, HashSet<usize>) {
    let [first, second] = [first, second].map(|text| {
        Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end))
    });
    let deadline = Some(Instant::now() + Duration::from_secs(5));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &first, &second, deadline);
    let equal = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
    equal.flat_map(|step| step.old_range().zip(step.new_range())).unzip()
}

/// The first and last line, from 1, of each stretch of `new` that differs from `old`. A removal
/// counts as the line that follows it.
pub fn changed_lines(old: &[u8], new: &[u8]) -> Vec<[usize; 2]> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive(|it| *it == b'\n')));
    let deadline = Some(Instant::now() + Duration::from_secs(5));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal && !new.is_empty());
    let stretch = |range: std::ops::Range<usize>| {
        [range.start + 1, range.end.max(range.start + 1)].map(|line| line.min(new.len()))
    };
    changed.map(DiffOp::new_range).map(stretch).collect()
}

/// Where a line of `old` is in `new`, or where the text that replaced it starts. Both count from 1.
pub fn follow_line(old: &str, new: &str, line: usize) -> usize {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let deadline = Some(Instant::now() + Duration::from_secs(5));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let Some(index) = line.checked_sub(1) else { return 0 };
    let found = steps.iter().find(|step| step.old_range().contains(&index)).map(|step| {
        let offset = index - step.old_range().start;
        step.new_range().start + offset.min(step.new_range().len().saturating_sub(1))
    });
    (found.unwrap_or(index) + 1).min(new.len())
}

#[cfg(test)]
mod tests {
    use super::{follow_line, lines_changed_by, unified};

    #[test]
    fn a_line_is_followed_through_insertions_replacements_and_removals() {
        let now = |new, line| follow_line("a\nb\nc\n", new, line);
        assert_eq!([now("x\na\nb\nc\n", 2), now("a\nB\nc\n", 2), now("a\nc\n", 3)], [3, 2, 2]);
        assert_eq!([now("a\n", 3), now("", 1), now("a\n", 0)], [1, 0, 0]);
    }

    #[test]
    fn lines_that_were_there_before_are_told_from_later_ones() {
        let filler: String = (0..20).map(|n| format!("{n}\n")).collect();
        let old = format!("gone early\n{filler}gone late\n");
        let between = format!("{filler}gone late\nearly\n").replace('\n', "\r\n");
        let new = format!("{filler}early\nlate\n");
        let text = unified(old.as_bytes(), new.as_bytes());
        let marked = lines_changed_by(&text, old.as_bytes(), between.as_bytes(), new.as_bytes());
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(Vec::from_iter(marked.iter().map(|n| lines[*n])), ["-gone early", "+early"]);
    }
}
