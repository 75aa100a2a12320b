//! Reads a unified diff, and applies it to a text in memory.

/// The changes to one file.
#[derive(Debug)]
pub struct FilePatch {
    /// As the header writes it, with any `a/` or `b/`.
    pub path: String,
    pub line: u32,
    pub is_new: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug)]
pub struct Hunk {
    /// The line of its header in the patch.
    pub line: u32,
    start: usize,
    lines: Vec<(char, String)>,
}

/// How a patch is applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Exact,
    /// As the program `patch` does, which may overlook two lines of context at each end.
    Fuzzy,
    Reverse,
}

fn header_path(text: &str) -> &str {
    text.split('\t').next().unwrap_or(text).trim().trim_matches('"')
}

/// The start and the length in `-3,7` or `+3`.
fn range(text: &str) -> Option<(usize, usize)> {
    let text = text.get(1..)?;
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    Some((start.parse().ok()?, length.parse().ok()?))
}

/// Fails with the line of a hunk that does not have the lines which its header counts.
pub fn parse(text: &str) -> Result<Vec<FilePatch>, u32> {
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
    let header = |at: usize| {
        let (old, new) = (lines.get(at)?.strip_prefix("--- ")?, lines.get(at + 1)?);
        Some((header_path(old), header_path(new.strip_prefix("+++ ")?)))
    };
    let (mut files, mut at) = (Vec::<FilePatch>::new(), 0);
    while let Some(text) = lines.get(at) {
        let line = at as u32 + 1;
        if let Some((old, new)) = header(at) {
            let path = if new == "/dev/null" { old } else { new }.to_owned();
            files.push(FilePatch { path, line, is_new: old == "/dev/null", hunks: Vec::new() });
        } else if let (true, Some(file)) = (text.starts_with("@@"), files.last_mut()) {
            let (hunk, length) = hunk(&lines[at..], line).ok_or(line)?;
            at += length;
            // A further change would be dropped in silence. `-- ` starts the signature of a mail.
            let is_change = |next: &&str| next.starts_with(['+', '-']) && next.trim_end() != "--";
            if lines.get(at + 1).is_some_and(is_change) && header(at + 1).is_none() {
                return Err(line);
            }
            file.hunks.push(hunk);
        }
        at += 1;
    }
    Ok(files)
}

/// The hunk whose header is the first line, and how many lines follow that header.
fn hunk(text: &[&str], line: u32) -> Option<(Hunk, usize)> {
    let mut ranges = text[0].split(' ').skip(1).map(range);
    let ((start, mut old), (_, mut new)) = (ranges.next()??, ranges.next()??);
    let (mut lines, mut length) = (Vec::new(), 0);
    while old + new > 0 {
        length += 1;
        let mut rest = text.get(length)?.chars();
        // An editor may have stripped the space from an empty line of context.
        let sign = rest.next().unwrap_or(' ');
        match sign {
            '\\' => continue,
            ' ' | '-' | '+' => lines.push((sign, rest.as_str().to_owned())),
            _ => return None,
        }
        old = old.checked_sub(usize::from(sign != '+'))?;
        new = new.checked_sub(usize::from(sign != '-'))?;
    }
    Some((Hunk { line, start, lines }, length))
}

/// The patched lines, or the line of the first hunk that fits nowhere.
pub fn apply(hunks: &[Hunk], text: &[String], mode: Mode) -> Result<Vec<String>, u32> {
    let mut text = text.to_vec();
    let (added, removed) = if mode == Mode::Reverse { ('-', '+') } else { ('+', '-') };
    for hunk in hunks {
        let fit = |fuzz: usize| {
            let is_context = |line: &&(char, String)| line.0 == ' ';
            let before = hunk.lines.iter().take(fuzz).take_while(is_context).count();
            let after = hunk.lines.iter().rev().take(fuzz).take_while(is_context).count();
            let lines = hunk.lines.get(before..hunk.lines.len() - after)?;
            let [old, new] = [added, removed].map(|other| {
                Vec::from_iter(lines.iter().filter(|it| it.0 != other).map(|it| it.1.clone()))
            });
            let places = 0..=text.len().checked_sub(old.len())?;
            let places = places.filter(|at| text[*at..].starts_with(&old));
            let at =
                places.min_by_key(|at| (at + usize::from(!old.is_empty())).abs_diff(hunk.start))?;
            Some((at..at + old.len(), new))
        };
        let most_fuzz = if mode == Mode::Fuzzy { 2 } else { 0 };
        let (place, new) = (0..=most_fuzz).find_map(fit).ok_or(hunk.line)?;
        text.splice(place, new);
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str = "--- a/x\t2020\n+++ b/x\n@@ -1,3 +1,3 @@ class\n a\n-b\n+B\n c\n-- \n2.4\n";

    fn patched(text: &str, mode: Mode) -> Result<String, u32> {
        let lines = Vec::from_iter(text.chars().map(String::from));
        apply(&parse(PATCH).unwrap()[0].hunks, &lines, mode).map(|lines| lines.concat())
    }

    #[test]
    fn a_hunk_applies_wherever_its_lines_are() {
        assert_eq!(patched("xxabc", Mode::Exact).unwrap(), "xxaBc");
        assert_eq!(patched("aBc", Mode::Reverse).unwrap(), "abc");
        assert_eq!(patched("zbc", Mode::Exact), Err(3));
        assert_eq!(patched("zbc", Mode::Fuzzy).unwrap(), "zBc");
        assert_eq!(patched("", Mode::Fuzzy), Err(3));
    }

    #[test]
    fn a_miscounted_hunk_is_refused() {
        for header in ["@@ -1,9 +1,9 @@", "@@ -1,1 +1,1 @@", "@@ @@"] {
            assert_eq!(parse(&PATCH.replace("@@ -1,3 +1,3 @@", header)).unwrap_err(), 3);
        }
    }
}
