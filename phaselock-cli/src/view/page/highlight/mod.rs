//! Colours code. It only wraps text in spans, so misreading the syntax can give a wrong colour but
//! cannot hide any code.

mod grammar;
mod lexical;

use std::{cell::OnceCell, ops::Range};

use maud::{Markup, html};

const LONGEST_LINE: usize = 1000;

/// Some bytes of a line, and the class that colours them.
type Span = (Range<usize>, &'static str);

/// The colours of one text, which is parsed when its first line is asked for.
pub struct Colours<'a> {
    extension: &'a str,
    text: &'a str,
    parsed: OnceCell<Option<Vec<Vec<Span>>>>,
}

impl<'a> Colours<'a> {
    pub fn new(extension: &'a str, text: &'a str) -> Self {
        Self { extension, text, parsed: OnceCell::new() }
    }

    fn spans(&self, number: usize, line: &str) -> Vec<Span> {
        if line.len() > LONGEST_LINE {
            return Vec::new();
        }
        let language = match self.extension {
            "json" => "json",
            "yml" | "yaml" => "yaml",
            "toml" => "toml",
            other => match phaselock_lint::language_of(&format!("file.{other}")) {
                Some(language) => language,
                None => return Vec::new(),
            },
        };
        match self.parsed.get_or_init(|| grammar::spans(language, self.extension, self.text)) {
            Some(lines) => lines.get(number.wrapping_sub(1)).cloned().unwrap_or_default(),
            None => lexical::spans(language, line),
        }
    }

    /// Line `number` of the text, counted from one, with the `changed` bytes marked.
    pub fn line(&self, number: usize, line: &str, changed: &[Range<usize>]) -> Markup {
        let spans = self.spans(number, line);
        let ranges = spans.iter().map(|(range, _)| range).chain(changed);
        let ends = ranges.flat_map(|range| [range.start, range.end]).chain([0, line.len()]);
        let mut cuts: Vec<_> = ends.filter(|cut| line.is_char_boundary(*cut)).collect();
        cuts.sort_unstable();
        cuts.dedup();
        html! {
            @for (start, end) in cuts.iter().zip(&cuts[1..]) {
                @let text = &line[*start..*end];
                @let span = spans.iter().find(|(range, _)| range.contains(start));
                @let class = span.map(|(_, class)| class);
                @if changed.iter().any(|range| range.contains(start)) {
                    mark class=[class] { (text) }
                } @else if let Some(class) = class {
                    span class=(class) { (text) }
                } @else {
                    (text)
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Colours;

    fn second_line(extension: &str, text: &str) -> String {
        let line = text.lines().nth(1).unwrap();
        Colours::new(extension, text).line(2, line, &[]).into_string()
    }

    #[test]
    fn a_grammar_knows_what_began_on_an_earlier_line() {
        for (extension, text, class) in [
            ("py", "'''\nif\n'''", "string"),
            ("rs", "/*\nif\n*/", "comment"),
            ("js", "`\nif\n`", "string"),
            ("ts", "`\nif\n`", "string"),
            ("tsx", "`\nif\n`", "string"),
            ("php", "<?php /*\nif\n*/", "comment"),
            ("css", "/*\nif\n*/", "comment"),
            ("xml", "<a><!--\nif\n--></a>", "comment"),
            ("json", "/*\nif\n*/ 1", "comment"),
        ] {
            let expected = format!("<span class=\"{class}\">if</span>");
            assert_eq!(second_line(extension, text), expected, "{extension}");
        }
    }

    #[test]
    fn other_languages_are_guessed_and_plain_text_is_left_alone() {
        assert_eq!(second_line("go", "\nif <"), "<span class=\"keyword\">if</span> &lt;");
        assert_eq!(second_line("txt", "\nif <"), "if &lt;");
    }
}
