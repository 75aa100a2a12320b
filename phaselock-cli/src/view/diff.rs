//! A unified diff in the terminal, with line numbers.

use console::style;
use phaselock_core::Comment;

use super::{lines, one_line, safe};

/// The first old and the first new line of a hunk, from its header.
fn starts(header: &str) -> Option<[usize; 2]> {
    let mut ranges = header.strip_prefix("@@ ")?.split(' ');
    let mut start = || ranges.next()?.get(1..)?.split(',').next()?.parse().ok();
    Some([start()?, start()?])
}

pub fn comment(comment: &Comment) -> String {
    let said = one_line(&format!("You said of {}: {}", comment.place(), comment.text));
    style(said).magenta().to_string()
}

/// `earlier` are the lines that were there before the slice opened. A comment on a line that is
/// shown stands under it, and the others at the end.
pub fn diff(text: &str, earlier: &[usize], mut comments: Vec<&Comment>) -> String {
    let mut next = [1, 1];
    let shown = lines(safe(text).lines().enumerate(), |(position, line)| {
        next = starts(line).unwrap_or(next);
        let (styled, is_on_side) = match line.as_bytes().first() {
            Some(b'+') => (style(line).green(), [false, true]),
            Some(b'-') => (style(line).red(), [true, false]),
            Some(b'@') => (style(line).cyan(), [false; 2]),
            Some(b'\\') => (style(line).dim(), [false; 2]),
            _ => (style(line), [true; 2]),
        };
        let numbers = [0, 1].map(|side| is_on_side[side].then_some(next[side]));
        next = [0, 1].map(|side| next[side] + usize::from(is_on_side[side]));
        let [old, new] = numbers.map(|number| number.map(|n| n.to_string()).unwrap_or_default());
        let mark = match earlier {
            [] => "",
            _ if earlier.binary_search(&position).is_ok() => "* ",
            _ => "  ",
        };
        let is_here =
            |it: &mut &Comment| !it.is_on_removed && numbers[1] == Some(it.line.max(it.end_line));
        let here = comments.extract_if(.., is_here).map(|it| format!("\n{:10}{}", "", comment(it)));
        let numbers = style(format!("{old:>4} {new:>4}")).dim();
        format!("{numbers} {}{styled}{}", style(mark).yellow(), String::from_iter(here))
    });
    shown + &String::from_iter(comments.into_iter().map(|it| format!("\n{}", comment(it))))
}
