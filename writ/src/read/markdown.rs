//! What the Markdown formats have in common.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::Example;

pub(super) struct Heading {
    pub level: usize,
    pub text: String,
    pub span: Range<usize>,
}

/// Finds the headings with a Markdown parser, because a line of fenced code may start with `#` too.
pub(super) fn headings(text: &str) -> Vec<Heading> {
    let heading = |(event, span): (Event, Range<usize>)| match event {
        Event::Start(Tag::Heading { level, .. }) => {
            let line = text[span.clone()].lines().next().unwrap_or_default();
            let line = line.trim().trim_start_matches('#').trim_end_matches(" #").trim();
            Some(Heading { level: level as usize, text: line.to_owned(), span })
        }
        _ => None,
    };
    Parser::new(text).into_offset_iter().filter_map(heading).collect()
}

/// Splits a file into its front matter, if any, and its body. The front matter keeps the line break
/// after the opening `---`, so that line numbers in YAML errors match the file's.
pub(super) fn split_front_matter(text: &str) -> Result<(Option<&str>, &str), &'static str> {
    let Some(rest) = text.trim_start().strip_prefix("---") else { return Ok((None, text)) };
    let mut end = 0;
    for line in rest.split_inclusive('\n') {
        if end > 0 && line.trim_end() == "---" {
            let (front, body) = (&rest[..end], &rest[end + line.len()..]);
            // Without any key, the two lines are only rulers around the first section.
            let has_key =
                front.lines().any(|line| !line.starts_with(['#', '-']) && line.contains(':'));
            return Ok(if has_key { (Some(front), body) } else { (None, text) });
        }
        end += line.len();
    }
    Err("the front matter is never closed; end it with a line of `---`")
}

/// Fenced code under headings that contain `word`.
pub(crate) fn examples(text: &str, word: &str) -> Vec<Example> {
    let (mut found, mut wanted, mut open) = (Vec::new(), false, None);
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) => wanted = text[span].to_lowercase().contains(word),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if wanted => {
                open = Some(Example { info: info.to_string(), code: String::new() });
            }
            Event::Text(code) => open.iter_mut().for_each(|example| example.code.push_str(&code)),
            Event::End(TagEnd::CodeBlock) => found.extend(open.take()),
            _ => {}
        }
    }
    found
}
