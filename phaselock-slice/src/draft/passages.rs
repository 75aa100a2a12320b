//! Markdown as a flat list of headings, list items, table rows and paragraphs.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The depth of a bold line that stands in for a heading, which is below all real headings.
const BOLD_HEADING: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Heading(usize),
    /// A list item or a table row.
    Entry,
    Paragraph,
}

#[derive(Debug)]
pub(super) struct Passage {
    pub kind: Kind,
    /// What a reader sees, with inline code still between backticks.
    pub text: String,
    /// The state of its own checkbox, or else of the one that it is nested under.
    pub ticked: Option<bool>,
}

/// The passages in order. Code blocks, comments and struck-out text are left out.
pub(super) fn passages(markdown: &str) -> Vec<Passage> {
    // Markdown knows no heading or list whose marker is followed by a no-break space.
    let markdown = &markdown.replace(['\u{a0}', '\u{202f}'], " ");
    // A plan that was copied from a terminal is indented, which Markdown takes for code.
    let is_copied = indented_bytes(markdown) > markdown.len() / 2;
    if is_copied {
        parse(&markdown.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"))
    } else {
        parse(markdown)
    }
}

fn indented_bytes(markdown: &str) -> usize {
    let indented = Event::Start(Tag::CodeBlock(CodeBlockKind::Indented));
    let events = Parser::new(markdown).into_offset_iter();
    events.filter(|(event, _)| *event == indented).map(|(_, span)| span.len()).sum()
}

fn parse(markdown: &str) -> Vec<Passage> {
    let options =
        Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut found = Vec::new();
    let mut text = String::new();
    let mut open_items: Vec<Option<bool>> = Vec::new();
    let mut is_hidden = false;
    for (event, span) in Parser::new_ext(markdown, options).into_offset_iter() {
        let mut finish = |kind| {
            let text = std::mem::take(&mut text).trim().to_owned();
            if !text.is_empty() {
                found.push(Passage { kind, text, ticked: open_items.last().copied().flatten() });
            }
        };
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Strikethrough) => is_hidden = true,
            Event::End(TagEnd::CodeBlock | TagEnd::Strikethrough) => is_hidden = false,
            Event::Start(Tag::Item) => {
                finish(Kind::Entry);
                open_items.push(open_items.last().copied().flatten());
            }
            Event::End(TagEnd::Item) => {
                finish(Kind::Entry);
                open_items.pop();
            }
            Event::End(TagEnd::Heading(level)) => finish(Kind::Heading(level as usize)),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => finish(Kind::Entry),
            Event::End(TagEnd::Paragraph) if !open_items.is_empty() => finish(Kind::Entry),
            Event::End(TagEnd::Paragraph) if is_all_bold(&markdown[span.clone()]) => {
                finish(Kind::Heading(BOLD_HEADING));
            }
            Event::End(TagEnd::Paragraph) => finish(Kind::Paragraph),
            Event::TaskListMarker(ticked) => {
                open_items.pop();
                open_items.push(Some(ticked));
            }
            _ if is_hidden => {}
            Event::Text(part) => text += &part,
            Event::Code(part) => text += &format!("`{}`", part.replace('`', "")),
            // Markdown takes the underscores of an unquoted `__init__.py` for bold type.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if is_in_a_name(markdown, &span) =>
            {
                text += "__";
            }
            Event::InlineHtml(tag) if !tag.starts_with("<br") && !tag.starts_with("<!") => {
                text += &tag;
            }
            Event::End(TagEnd::TableCell) => text += " | ",
            Event::SoftBreak | Event::HardBreak | Event::InlineHtml(_) => text.push(' '),
            _ => {}
        }
    }
    found
}

fn is_all_bold(paragraph: &str) -> bool {
    let inside = paragraph.trim().trim_end_matches(':').strip_prefix("**");
    inside.and_then(|text| text.strip_suffix("**")).is_some_and(|text| !text.contains("**"))
}

fn is_in_a_name(markdown: &str, bold: &std::ops::Range<usize>) -> bool {
    markdown[bold.start..].starts_with("__") && markdown[bold.end..].starts_with(['.', '/'])
}

/// Splits a document into its YAML front matter, which may be empty, and the rest.
pub(super) fn split_front_matter(markdown: &str) -> (&str, &str) {
    let parser = Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    match parser.into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), span)) => markdown.split_at(span.end),
        _ => ("", markdown),
    }
}
