//! Markdown that hides nothing. A reviewer must see all that they sign, so HTML, links and images
//! stay as they were written, and a block that would lose text is shown as its source.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::highlight::Colours;

/// A paragraph, a heading, a list or the like.
pub struct Block {
    /// The line of the file at which it starts.
    #[cfg_attr(not(feature = "desk"), allow(dead_code, reason = "only the desk groups blocks"))]
    pub line: usize,
    pub markup: Markup,
}

type Located<'a> = (Event<'a>, Range<usize>);

struct Source<'a> {
    text: &'a str,
    first_line: usize,
    line_breaks: Vec<usize>,
}

/// Whether there is more to the text than Markdown's own marks.
fn says_something(text: &str) -> bool {
    text.chars().any(|c| !c.is_ascii_whitespace() && !c.is_ascii_punctuation())
}

/// The events up to the end of the element that has just started.
fn contents<'a>(events: &mut impl Iterator<Item = Located<'a>>) -> Vec<Located<'a>> {
    let mut depth = 1;
    let is_inside = |(event, _): &Located| {
        depth += i32::from(matches!(event, Event::Start(_)));
        depth -= i32::from(matches!(event, Event::End(_)));
        depth > 0
    };
    events.take_while(is_inside).collect()
}

fn code_block(kind: &CodeBlockKind, inside: &[Located]) -> Markup {
    let label = if let CodeBlockKind::Fenced(label) = kind { &**label } else { "" };
    let texts =
        inside.iter().map(|(event, _)| if let Event::Text(text) = event { &**text } else { "" });
    let code = String::from_iter(texts);
    let colours = Colours::new(phaselock_lint::extension_for(label), &code);
    html! {
        @if !label.is_empty() { small { (label) "\n" } }
        @for (line, number) in code.lines().zip(1..) { (colours.line(number, line, &[])) "\n" }
    }
}

impl<'a> Source<'a> {
    fn line_at(&self, offset: usize) -> usize {
        self.first_line + self.line_breaks.partition_point(|found| *found < offset)
    }

    /// An opening tag that names its lines, so that a comment can go on it.
    fn open(&self, tag: &str, range: &Range<usize>) -> String {
        let end = range.start + self.text[range.clone()].trim_end().len();
        let [first, last] = [range.start, end].map(|offset| self.line_at(offset));
        format!("<{tag} data-line=\"{first}\" data-end=\"{last}\">")
    }

    fn preformatted(&self, range: &Range<usize>, content: Markup) -> String {
        format!("{}{}</pre>", self.open("pre", range), content.into_string())
    }

    fn verbatim(&self, range: Range<usize>) -> Block {
        let text = &self.text[range.clone()];
        let range = range.end - text.trim_start_matches('\n').len()..range.end;
        let html = self.preformatted(&range, html! { (text.trim_matches('\n')) });
        Block { line: self.line_at(range.start), markup: PreEscaped(html) }
    }

    /// The HTML that replaces the library's own for this event, and the source that it shows.
    fn replace(
        &self,
        (event, range): &Located<'a>,
        rest: &mut impl Iterator<Item = Located<'a>>,
    ) -> Option<(String, Range<usize>)> {
        let (source, nothing) = (&self.text[range.clone()], range.start..range.start);
        let literal = || html! { span.literal { (source) } }.into_string();
        // The page has a title of its own, so headings start at the second level.
        let heading = |level: usize| format!("h{}", level.max(2));
        Some(match event {
            Event::Html(_) | Event::InlineHtml(_) => (literal(), range.clone()),
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                contents(rest);
                (literal(), range.clone())
            }
            Event::Start(Tag::HtmlBlock) => {
                contents(rest);
                (self.preformatted(range, html! { (source) }), range.clone())
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                (self.preformatted(range, code_block(kind, &contents(rest))), range.clone())
            }
            Event::Start(Tag::Paragraph) => (self.open("p", range), nothing),
            Event::Start(Tag::TableRow) => (self.open("tr", range), nothing),
            Event::Start(Tag::Item) => {
                let number = source.find(|c: char| !c.is_ascii_digit() && c != ' ').unwrap_or(0);
                (self.open("li", range), range.start..range.start + number)
            }
            Event::Start(Tag::Heading { level, .. }) => {
                (self.open(&heading(*level as usize), range), nothing)
            }
            Event::End(TagEnd::Heading(level)) => {
                (format!("</{}>", heading(*level as usize)), nothing)
            }
            _ => return None,
        })
    }

    fn block(&self, events: Vec<Located<'a>>, whole: Range<usize>) -> Block {
        let (mut events, mut output, mut shown) = (events.into_iter(), Vec::new(), Vec::new());
        while let Some(located) = events.next() {
            output.push(match (self.replace(&located, &mut events), located) {
                (Some((html, range)), _) => {
                    shown.push(range);
                    Event::Html(html.into())
                }
                (None, (text @ (Event::Text(_) | Event::Code(_)), range)) => {
                    shown.push(range);
                    text
                }
                // An alignment would be an inline style, which the desk's policy forbids.
                (None, (Event::Start(Tag::Table(columns)), _)) => {
                    Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
                }
                (None, (other, _)) => other,
            });
        }
        shown.retain(|range| !range.is_empty());
        let ends = std::iter::once(whole.start).chain(shown.iter().map(|range| range.end));
        let starts = shown.iter().map(|range| range.start).chain([whole.end]);
        if ends.zip(starts).filter_map(|(end, start)| self.text.get(end..start)).any(says_something)
        {
            return self.verbatim(whole);
        }
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, output.into_iter());
        Block { line: self.line_at(whole.start), markup: PreEscaped(html) }
    }
}

/// The blocks of a text that starts at `first_line` of its file.
pub fn blocks(text: &str, first_line: usize) -> Vec<Block> {
    let line_breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let source = Source { text, first_line, line_breaks };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(text, options).into_offset_iter();
    // The parser gives no events for definitions of links, so they lie between the blocks.
    let between = |range: Range<usize>| {
        text.get(range.clone()).filter(|text| says_something(text)).map(|_| source.verbatim(range))
    };
    let (mut blocks, mut done) = (Vec::new(), 0);
    while let Some((event, range)) = events.next() {
        let mut block = vec![(event.clone(), range.clone())];
        if let Event::Start(tag) = event {
            block.extend(contents(&mut events));
            block.push((Event::End(tag.to_end()), range.clone()));
        }
        blocks.extend(between(done..range.start));
        done = range.end;
        blocks.push(source.block(block, range));
    }
    blocks.extend(between(done..text.len()));
    blocks
}

pub fn prose(text: &str) -> Markup {
    html! { div.prose { @for block in blocks(text, 1) { (block.markup) } } }
}

#[cfg(test)]
mod tests {
    use super::{blocks, prose};

    #[test]
    fn nothing_that_is_written_goes_unseen() {
        for text in [
            "<!-- secret -->",
            "a <b title=secret>b</b>",
            "[a](secret)",
            "![a](b 'secret')",
            "[a]: b\n[a]: secret\n\ntext",
            "text\n\n[secret]: b",
            "- a\n\n  [b]: secret\n- c",
            "> [b]: secret",
            "|a|\n|-|\n|b|secret|",
            "```py secret\na\n```",
        ] {
            let html = prose(text).into_string();
            let shown: String =
                html.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
            assert!(shown.contains("secret"), "{text:?} gave {html}");
        }
    }

    #[test]
    fn blocks_are_rendered_and_name_their_lines() {
        let html =
            blocks("# A\n\n1. *b*\n   c\n2. `d`\n", 5).into_iter().map(|block| block.markup.0);
        assert_eq!(
            String::from_iter(html).replace('\n', ""),
            "<h2 data-line=\"5\" data-end=\"5\">A</h2><ol>\
             <li data-line=\"7\" data-end=\"8\"><em>b</em>c</li>\
             <li data-line=\"9\" data-end=\"9\"><code>d</code></li></ol>"
        );
    }
}
