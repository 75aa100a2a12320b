//! Splits PHP into tokens. Comments, attributes and the HTML of a template are left out.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// A keyword, a number, or a name with its backslashes.
    Name,
    Variable,
    /// A string without variables. Its text lacks the quotes.
    Text,
    /// A string with variables in it, or a heredoc.
    Woven,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub sort: Sort,
    pub text: &'a str,
    /// The doc comment just before it.
    pub doc: &'a str,
    pub offset: usize,
    /// For a bracket, the position of its partner. Otherwise its own.
    pub partner: usize,
}

const END: Token = Token { sort: Sort::Sign, text: "", doc: "", offset: 0, partner: 0 };

pub struct Tokens<'a> {
    pub all: Vec<Token<'a>>,
    pub is_balanced: bool,
}

fn word_end(bytes: &[u8], from: usize, with_backslash: bool) -> usize {
    let is_part = |c: &&u8| {
        c.is_ascii_alphanumeric() || **c == b'_' || **c >= 0x80 || (with_backslash && **c == b'\\')
    };
    from + bytes[from..].iter().take_while(is_part).count()
}

/// Where the string that starts at `from` has its closing quote.
fn quote_end(bytes: &[u8], from: usize) -> usize {
    let (quote, mut at, mut depth) = (bytes[from], from + 1, 0);
    while let Some(&c) = bytes.get(at) {
        match c {
            b'\\' => at += 1,
            // `{$a["b"]}` may hold quotes of its own.
            b'{' if quote == b'"' && (depth > 0 || bytes.get(at + 1) == Some(&b'$')) => depth += 1,
            b'}' if depth > 0 => depth -= 1,
            _ if c == quote && depth == 0 => return at,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

fn heredoc_end(bytes: &[u8], from: usize) -> usize {
    let start = from + bytes[from..].iter().take_while(|c| b"< '\"".contains(c)).count();
    let mut at = word_end(bytes, start, false);
    let label = &bytes[start..at];
    while let Some(line) = memchr(b'\n', &bytes[at..]) {
        at += line + 1;
        at += bytes[at..].iter().take_while(|c| b" \t".contains(c)).count();
        if &bytes[at..word_end(bytes, at, false)] == label {
            return at + label.len();
        }
    }
    bytes.len()
}

/// Where PHP starts again, after HTML.
fn code_start(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = memmem::find(&bytes[at..], b"<?") {
        at += found + 2;
        if bytes[at..].starts_with(b"=") {
            return at + 1;
        } else if bytes.get(at..at + 3).is_some_and(|word| word.eq_ignore_ascii_case(b"php")) {
            return at + 3;
        }
    }
    bytes.len()
}

fn line_comment_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = memchr2(b'\n', b'?', &bytes[at..]) {
        at += found;
        if bytes[at] == b'\n' || bytes[at..].starts_with(b"?>") {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

fn sign_length(rest: &[u8]) -> usize {
    match rest {
        [b'?', b'-', b'>', ..] | [b'.', b'.', b'.', ..] | [b'=' | b'!', b'=', b'=', ..] => 3,
        [b'?', b'?', b'=', ..] => 3,
        [b'-' | b'=' | b'?', b'>', ..] | [b':', b':', ..] | [b'#', b'[', ..] => 2,
        [b'=' | b'!' | b'<' | b'>' | b'.' | b'+' | b'-', b'=', ..] => 2,
        [b'?', b'?', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => 2,
        _ => 1,
    }
}

impl<'a> Tokens<'a> {
    pub fn of(source: &'a str) -> Self {
        let bytes = source.as_bytes();
        let mut tokens = Self { all: Vec::with_capacity(bytes.len() / 12), is_balanced: true };
        let (mut at, mut doc, mut open) = (code_start(bytes, 0), "", Vec::new());
        while let Some(&c) = bytes.get(at) {
            let rest = &bytes[at..];
            let (sort, inner, end) = match c {
                _ if c <= b' ' => {
                    at += 1;
                    continue;
                }
                b'/' if rest.starts_with(b"/*") => {
                    let end = memmem::find(&rest[2..], b"*/").map_or(bytes.len(), |n| at + n + 4);
                    let comment = &source[at..end];
                    if comment.starts_with("/**") || comment.contains("@var") {
                        doc = comment;
                    }
                    at = end;
                    continue;
                }
                b'/' | b'#' if rest.starts_with(b"//") || c == b'#' && !rest.starts_with(b"#[") => {
                    at = line_comment_end(bytes, at);
                    continue;
                }
                b'\'' | b'"' | b'`' => {
                    let end = quote_end(bytes, at);
                    let is_woven = c != b'\'' && bytes[at..end].contains(&b'$');
                    (if is_woven { Sort::Woven } else { Sort::Text }, at + 1..end, end + 1)
                }
                b'<' if rest.starts_with(b"<<<") => (Sort::Woven, at..at, heredoc_end(bytes, at)),
                b'?' if rest.starts_with(b"?>") => (Sort::Sign, at..at + 2, code_start(bytes, at)),
                b'$' if word_end(bytes, at + 1, false) > at + 1 => {
                    let end = word_end(bytes, at + 1, false);
                    (Sort::Variable, at..end, end)
                }
                _ => match word_end(bytes, at, true) {
                    end if end > at => (Sort::Name, at..end, end),
                    _ => (Sort::Sign, at..at + sign_length(rest), at + sign_length(rest)),
                },
            };
            let text = source.get(inner).unwrap_or_default();
            let token = Token { sort, text, doc, offset: at, partner: tokens.all.len() };
            (doc, at) = (tokens.push(token, &mut open), end);
        }
        tokens.is_balanced &= open.is_empty();
        tokens
    }

    /// Adds a token and pairs brackets. Gives the doc comment that an attribute stood behind.
    fn push(&mut self, mut token: Token<'a>, open: &mut Vec<usize>) -> &'a str {
        match token.text {
            _ if token.sort != Sort::Sign => {}
            "?>" => token.text = ";",
            "?->" => token.text = "->",
            "(" | "[" | "{" | "#[" => open.push(self.all.len()),
            ")" | "]" | "}" => match open.pop() {
                Some(start) if self.all[start].text == "#[" => {
                    let doc = self.all[start].doc;
                    self.all.truncate(start);
                    return doc;
                }
                Some(start) => {
                    self.all[start].partner = self.all.len();
                    token.partner = start;
                }
                None => self.is_balanced = false,
            },
            _ => {}
        }
        self.all.push(token);
        ""
    }

    /// The token at a position, or an empty one beyond either end.
    pub fn at(&self, at: usize) -> &Token<'a> {
        self.all.get(at).unwrap_or(&END)
    }

    /// The text of a token that is code, and "" for a string.
    pub fn code(&self, at: usize) -> &'a str {
        let token = self.at(at);
        if matches!(token.sort, Sort::Text | Sort::Woven) { "" } else { token.text }
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.code(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, word: &str) -> bool {
        self.code(at).eq_ignore_ascii_case(word)
    }

    pub fn name(&self, at: usize) -> Option<&'a str> {
        Some(self.at(at)).filter(|token| token.sort == Sort::Name).map(|token| token.text)
    }

    /// The position after a token, and after all that it encloses.
    pub fn after(&self, at: usize) -> usize {
        self.at(at).partner.max(at) + 1
    }

    /// The first of `signs` from `at` on, outside brackets, or the bracket that closes around it.
    pub fn until(&self, mut at: usize, signs: &[&str]) -> usize {
        while at < self.all.len() && !signs.contains(&self.code(at)) && self.at(at).partner >= at {
            at = self.after(at);
        }
        at
    }

    /// The parts between the commas within the bracket at `open`.
    pub fn list(&self, open: usize) -> Vec<Range<usize>> {
        let (mut parts, mut at) = (Vec::new(), open + 1);
        while at < self.at(open).partner {
            let end = self.until(at, &[","]);
            parts.push(at..end);
            at = end + 1;
        }
        parts
    }

    /// The string, if the range is one string and nothing else.
    pub fn text(&self, range: &Range<usize>) -> Option<&'a str> {
        let token = self.at(range.start);
        (range.len() == 1 && token.sort == Sort::Text).then_some(token.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(source: &str) -> String {
        let tokens = Tokens::of(source);
        assert!(tokens.is_balanced, "{source}");
        (0..tokens.all.len()).map(|at| tokens.code(at)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn what_is_not_code_is_left_out() {
        assert_eq!(code("<p>a(</p><?= $a?->b() // c ?> ) <?php d;"), "$a -> b ( ) ; d ;");
        assert_eq!(code("<?php #[A([1])] f(\"{$a[\")\"]}\"); # )"), "f (  ) ;");
        assert_eq!(code("<?php f(<<<'E'\r\n  ) EE\r\n  E);"), "f (  ) ;");
    }

    #[test]
    fn any_beginning_of_a_file_is_read() {
        let source = "<?php /** é */ #[A] class A { const B = \"é\\é{$a}\"; f(<<<E\né\nE); } ?>é";
        for (end, _) in source.char_indices() {
            assert!(Tokens::of(&source[..end]).all.iter().all(|token| token.offset < end));
        }
    }
}
