//! The Markdown part of a plan.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub(crate) const SECTIONS: [&str; 4] = ["Call path", "Invariants", "Seams", "Failure modes"];

/// One of the sections that a tier asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// Its usual spelling, such as "Call path".
    pub name: &'static str,
    /// The Markdown under its heading.
    pub text: String,
    /// The heading's line in the file.
    pub line: usize,
}

impl Section {
    /// A text that two sections share if they say the same, however they are laid out.
    pub fn meaning(&self) -> String {
        crate::meaning::of_markdown(&self.text)
    }
}

/// The title and the known sections, whatever their headings' depth, case or numbering.
pub(crate) fn outline(body: &str, first_line: usize) -> (String, Vec<Section>) {
    let mut headings = Vec::new();
    for (event, span) in Parser::new(body).into_offset_iter() {
        if let Event::Start(Tag::Heading { level, .. }) = event {
            let label = visible_text(&body[span.clone()]);
            let words = label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
            let words = words.collect::<Vec<_>>().join(" ");
            let name = SECTIONS.into_iter().find(|name| name.eq_ignore_ascii_case(&words));
            headings.push((level, span, label, name));
        }
    }
    let mut sections = Vec::new();
    for (n, (level, span, _, name)) in headings.iter().enumerate() {
        let Some(name) = name else { continue };
        let next = headings[n + 1..].iter().find(|other| other.0 <= *level || other.3.is_some());
        let text = body[span.end..next.map_or(body.len(), |next| next.1.start)].trim().to_owned();
        let line = first_line + body[..span.start].matches('\n').count();
        sections.push(Section { name, text, line });
    }
    let title = headings.into_iter().next().filter(|heading| heading.3.is_none());
    (title.map(|heading| heading.2.trim().to_owned()).unwrap_or_default(), sections)
}

/// The text that a reader of the rendered Markdown sees, without comments or HTML tags.
fn visible_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::SoftBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_)) => {
                text.push('\n');
            }
            _ => {}
        }
    }
    text
}

pub(crate) fn is_placeholder(line: &str) -> bool {
    let line = line.trim_start_matches(|c: char| !c.is_alphabetic());
    let first = line.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let whole = line.trim_end_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    let stock = ["todo", "tbd", "placeholder", "to do", "to be determined", "to be written"];
    matches!(first, "TODO" | "TBD" | "FIXME" | "XXX")
        || stock.iter().any(|word| whole == *word || whole.starts_with(&format!("{word}:")))
        || whole.starts_with("lorem ipsum")
}

/// Whether the Markdown shows at least two words, so that "N/A" and "..." do not pass.
pub(crate) fn has_real_text(markdown: &str) -> bool {
    let text = visible_text(markdown);
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
    // Chinese, Japanese and Thai put no spaces between words, so four such letters also count.
    words >= 2 || text.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).count() >= 4
}
