//! Every line of a changed file: those of its hunks, and the unchanged ones between them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    Added,
    Removed,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub change: Change,
    /// Its number in the old text, or that of the next line there if it was added.
    pub old: usize,
    /// Its number in the new text, or that of the next line there if it was removed.
    pub new: usize,
    pub text: &'a str,
    pub is_in_hunk: bool,
    /// It was changed before the slice opened.
    pub is_earlier: bool,
    pub lacks_newline: bool,
}

#[derive(Default)]
struct Reader<'a> {
    lines: Vec<Line<'a>>,
    old_count: usize,
    new_count: usize,
}

impl<'a> Reader<'a> {
    fn push(&mut self, change: Change, text: &'a str, is_in_hunk: bool, is_earlier: bool) {
        let (old, new) = (self.old_count + 1, self.new_count + 1);
        let line = Line { change, old, new, text, is_in_hunk, is_earlier, lacks_newline: false };
        self.lines.push(line);
        self.old_count += usize::from(change != Change::Added);
        self.new_count += usize::from(change != Change::Removed);
    }

    fn fill_to(&mut self, count: usize, new_text: &[&'a str]) {
        for text in new_text.get(self.new_count..count).unwrap_or_default() {
            self.push(Change::Same, text, false, false);
        }
    }
}

/// How many lines of the new text come before the hunk with the header `@@ -1,2 +3,4 @@`.
fn lines_before(header: &str) -> Option<usize> {
    let (start, rest) = header.split_once('+')?.1.split_once(',')?;
    start.parse::<usize>().ok()?.checked_sub(usize::from(!rest.starts_with("0 ")))
}

/// The changed lines are taken from `diff` alone, so that the page shows what the terminal does.
pub fn of<'a>(diff: &'a str, new_text: &'a str, earlier: &[usize]) -> Vec<Line<'a>> {
    let (mut reader, new_text) = (Reader::default(), Vec::from_iter(new_text.lines()));
    for (index, line) in diff.lines().enumerate() {
        let (sign, text) = line.split_at_checked(1).unwrap_or_default();
        let is_earlier = earlier.binary_search(&index).is_ok();
        match sign {
            "@" => reader.fill_to(lines_before(text).unwrap_or(0), &new_text),
            "\\" => reader.lines.last_mut().into_iter().for_each(|last| last.lacks_newline = true),
            "+" => reader.push(Change::Added, text, true, is_earlier),
            "-" => reader.push(Change::Removed, text, true, is_earlier),
            _ => reader.push(Change::Same, text, true, false),
        }
    }
    reader.fill_to(new_text.len(), &new_text);
    reader.lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_outside_the_hunks_are_numbered_on_both_sides() {
        let lines = super::of("@@ -2,1 +2,2 @@\n-b\n+B\n+C\n", "a\nB\nC\nd\n", &[2]);
        let shown = lines.iter().map(|line| (line.old, line.new, line.text, line.is_earlier));
        assert_eq!(
            Vec::from_iter(shown),
            [
                (1, 1, "a", false),
                (2, 2, "b", false),
                (3, 2, "B", true),
                (3, 3, "C", false),
                (3, 4, "d", false)
            ]
        );
    }
}
