//! Lifts the here-documents inside `$(...)` out of a script before it is parsed.
//!
//! The parser looks for the end of a substitution by pairing quotes and brackets, even in a
//! here-document, where they are only text.

/// Begins the line that stands in for a lifted document. The document's number follows.
pub(super) const MARK: char = '\u{10fffd}';

#[derive(Clone, Copy, PartialEq)]
enum Opened {
    Quote,
    Bracket,
    Substitution,
}

/// A `<<` whose document begins on the next line.
struct Announced<'a> {
    end: &'a str,
    strips_tabs: bool,
    is_quoted: bool,
    depth: usize,
}

/// Gives the script with a stand-in for each such document, and adds their texts to `documents`.
pub(super) fn lift(source: &str, documents: &mut Vec<String>) -> String {
    let (mut lifted, mut copied) = (String::new(), 0);
    if source.contains("<<") && source.contains("$(") {
        scan(source, |start, end, text| {
            lifted += &format!("{}{MARK}{}\n", &source[copied..start], documents.len());
            documents.push(text);
            copied = end;
        });
    }
    lifted + &source[copied..]
}

/// The text of a here-document as it was written.
pub(super) fn restore<'a>(text: &'a str, documents: &'a [String]) -> &'a str {
    let lifted = || documents.get(text.strip_prefix(MARK)?.trim_end().parse::<usize>().ok()?);
    lifted().map_or(text, String::as_str)
}

/// Reports each document in a substitution. It stops at syntax that it does not follow, because
/// code that was mistaken for a document would go unseen.
fn scan(source: &str, mut found: impl FnMut(usize, usize, String)) -> Option<()> {
    let (mut open, mut announced, mut at) = (Vec::new(), Vec::new(), 0);
    let mut starts_word = true;
    loop {
        let rest = &source[at..];
        let first = rest.chars().next()?;
        let mut length = first.len_utf8();
        match first {
            '\\' => length += rest[1..].chars().next()?.len_utf8(),
            '`' => return None,
            '$' if rest.starts_with("$(") && !rest.starts_with("$((") => {
                open.push(Opened::Substitution);
                length = 2;
            }
            '$' if rest.starts_with("${") => {
                length = rest.find('}')? + 1;
                if rest[2..length].contains(['\'', '"', '`', '$', '\\']) {
                    return None;
                }
            }
            '$' if rest[1..].starts_with(['(', '[']) => return None,
            '"' if open.last() == Some(&Opened::Quote) => drop(open.pop()),
            _ if open.last() == Some(&Opened::Quote) => {}
            '$' if rest.starts_with("$'") => return None,
            '"' => open.push(Opened::Quote),
            '\'' => length += rest[1..].find('\'')? + 1,
            '#' if starts_word => length = rest.find('\n')?,
            'c' if starts_word && !open.is_empty() && rest.starts_with("case") => return None,
            '(' if rest.starts_with("((") => return None,
            '(' => open.push(Opened::Bracket),
            ')' => drop(open.pop()),
            '<' if rest.starts_with("<<<") => length = 3,
            '<' if rest.starts_with("<<") => {
                let (document, after) = announcement(&rest[2..], open.len())?;
                announced.push(document);
                length = rest.len() - after.len();
            }
            '\n' => {
                for document in announced.drain(..) {
                    let start = at + length;
                    let (text, size, last_line) = body(&source[start..], &document)?;
                    if document.depth != open.len() {
                        return None;
                    } else if open.contains(&Opened::Substitution) {
                        found(start, start + size, text);
                    }
                    length += size + last_line;
                }
            }
            _ => {}
        }
        if !rest.starts_with("\\\n") {
            starts_word = " \t\n;&|(".contains(first) || rest.starts_with("$(");
        }
        at += length;
    }
}

/// Reads what follows a `<<`, and gives the rest of the script too.
fn announcement(text: &str, depth: usize) -> Option<(Announced<'_>, &str)> {
    let strips_tabs = text.starts_with('-');
    let text = text[usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
    let (word, rest) = text.split_at(text.find([' ', '\t', '\n', ';', '|', '&', '<', '>', ')'])?);
    let within = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    let end = within('\'').or(within('"')).or(word.strip_prefix('\\')).unwrap_or(word);
    let is_plain = !end.is_empty() && end.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    is_plain.then_some((Announced { end, strips_tabs, is_quoted: end != word, depth }, rest))
}

/// The document at the start of `source`: its text, its length there, and that of its closing line.
fn body(source: &str, document: &Announced) -> Option<(String, usize, usize)> {
    let (mut text, mut size) = (String::new(), 0);
    for written in source.split_inclusive('\n') {
        let line = if document.strips_tabs { written.trim_start_matches('\t') } else { written };
        match line.strip_prefix(document.end) {
            Some("" | "\n") => return Some((text, size, written.len())),
            // Bash also ends a document at `EOF)`.
            Some(rest) if rest.contains(')') => return None,
            _ if !document.is_quoted && line.ends_with("\\\n") => return None,
            _ => text += line,
        }
        size += written.len();
    }
    None
}
