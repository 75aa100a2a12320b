//! What Markdown says, apart from how a formatter would lay it out.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Gate files store a digest of this form, so it must never change.
pub(crate) fn of_markdown(markdown: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let parser = Parser::new_ext(markdown, options);
    let definitions = parser.reference_definitions().iter();
    let mut definitions: Vec<_> = definitions
        .map(|(_, link)| format!("{:?} {:?}\n", &*link.dest, link.title.as_deref().unwrap_or("")))
        .collect();
    definitions.sort();
    let (mut form, mut item_starts) = (Form::default(), Vec::new());
    for (event, span) in parser.into_offset_iter() {
        item_starts.extend((event == Event::Start(Tag::Item)).then_some(span.start));
        form.add(&event);
    }
    form.lines.concat() + &definitions.concat() + &letters(markdown, &item_starts)
}

/// The letters and digits of the source, without the numbers of list items. They catch words that
/// the parser drops, such as a table's surplus cells, because the agent still reads those.
fn letters(markdown: &str, item_starts: &[usize]) -> String {
    let starts = [0].iter().chain(item_starts);
    let ends = item_starts.iter().copied().chain([markdown.len()]);
    let parts = starts.zip(ends).map(|(start, end)| &markdown[*start..end]);
    let is_numbering = |c: char| c.is_ascii_digit() || c.is_ascii_whitespace();
    let characters = parts.flat_map(|part| part.trim_start_matches(is_numbering).chars());
    characters.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// One line for each run of text and each mark of structure.
#[derive(Default)]
struct Form {
    lines: Vec<String>,
    text: String,
    /// Whether `text` is code or HTML, in which spaces and line breaks count.
    is_verbatim: bool,
}

impl Form {
    fn add(&mut self, event: &Event) {
        match event {
            Event::Text(text) | Event::Html(text) => self.text += text,
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            // Blank lines between list items decide whether their text counts as paragraphs.
            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => self.end_text(),
            Event::Start(tag) => {
                self.mark(&opening(tag));
                self.is_verbatim = matches!(tag, Tag::CodeBlock(_) | Tag::HtmlBlock);
            }
            Event::End(_) => self.mark("end"),
            Event::Code(code) => self.mark(&format!("code {:?}", &**code)),
            Event::InlineHtml(html) => self.mark(&format!("tag {:?}", single_spaced(html))),
            Event::TaskListMarker(is_done) => self.mark(&format!("task {is_done}")),
            _ => self.mark("rule"),
        }
    }

    fn mark(&mut self, mark: &str) {
        self.end_text();
        self.lines.push(format!("{mark}\n"));
    }

    fn end_text(&mut self) {
        let text = std::mem::take(&mut self.text);
        let text = match std::mem::take(&mut self.is_verbatim) {
            true => text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n"),
            false => single_spaced(&text),
        };
        self.lines.extend((!text.is_empty()).then(|| format!("{text:?}\n")));
    }
}

fn single_spaced(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn opening(tag: &Tag) -> String {
    match tag {
        Tag::Heading { level, .. } => format!("heading {}", *level as usize),
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => format!("block {}", single_spaced(info)),
        Tag::CodeBlock(CodeBlockKind::Indented) => "block ".into(),
        Tag::List(Some(first)) => format!("list from {first}"),
        Tag::Link { dest_url, title, .. } => format!("link {:?} {:?}", &**dest_url, &**title),
        Tag::Image { dest_url, title, .. } => format!("image {:?} {:?}", &**dest_url, &**title),
        Tag::List(None) => "list".into(),
        Tag::Item => "item".into(),
        Tag::BlockQuote(_) => "quote".into(),
        Tag::HtmlBlock => "html".into(),
        Tag::Emphasis => "emphasis".into(),
        Tag::Strong => "strong".into(),
        Tag::Strikethrough => "struck".into(),
        // With these options, only a table and its parts are left.
        _ => "table".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::of_markdown;

    #[test]
    fn layout_is_no_part_of_the_meaning() {
        for (one, other) in [
            ("Title\n=====\ntext", "# Title\n\ntext\n"),
            ("* a\n* b", "- a\n\n- b"),
            ("1) a\n1) b", "1. a\n2. b"),
            ("- [X] a", "- [x] a"),
            ("*a* and __b__", "_a_ and **b**"),
            ("a  \nb   c", "a\nb c"),
            ("2 * 3, a_", "2 \\* 3, a\\_"),
            ("|a|b|\n|-|-|\n|1|2|", "| a   | b   |\n| --- | --- |\n| 1   | 2   |"),
            ("~~~sh\nmake  \n~~~", "```sh\nmake\n```"),
            ("[a](<b> 'c')\n***", "[a](b \"c\")\n\n---"),
            ("<!-- a \n b -->", "<!-- a\n b -->\n"),
        ] {
            assert_eq!(of_markdown(one), of_markdown(other));
        }
    }

    #[test]
    fn any_other_change_is() {
        for (one, other) in [
            ("It is safe.", "It is unsafe."),
            ("now here", "nowhere"),
            ("a < b", "a > b"),
            ("`a`", "`A`"),
            ("keep", "~~keep~~"),
            ("- [ ] a", "- [x] a"),
            ("- a\n- b", "- a\n  - b"),
            ("# a", "## a"),
            ("```\nif a:\n  b\n```", "```\nif a:\nb\n```"),
            ("[a](b/c)", "[a](b.c)"),
            ("a", "a <!-- and more -->"),
            ("<!-- a+b -->", "<!-- a-b -->"),
            ("a", "a\n\n[//]: # (and more)"),
            ("[a]: b", "[a]: b\n[a]: more"),
            ("|a|\n|-|\n|1|", "|a|\n|-|\n|1|more|"),
        ] {
            assert_ne!(of_markdown(one), of_markdown(other));
        }
    }

    #[test]
    fn the_form_is_the_one_that_gate_files_rest_on() {
        let form = "heading 1\n\"A\"\nend\nlist\nitem\n\"b\"\ncode \"c\"\nend\nend\nabc";
        assert_eq!(of_markdown("# A\n- b `c`"), form);
    }
}
