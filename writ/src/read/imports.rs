//! The `@path` imports of instruction files, as Claude Code and Gemini CLI write them.

use pulldown_cmark::{Event, Parser, Tag};

/// The paths that a text imports, in order. Code and HTML comments import nothing.
pub(super) fn named_in(text: &str) -> Vec<String> {
    let (mut paths, mut skip_to) = (Vec::new(), 0);
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => skip_to = span.end,
            Event::Text(_) if span.start >= skip_to => {
                // The parser cuts text at each `_`, so a path is read from the source.
                let signs = text[span.clone()].match_indices('@').map(|(at, _)| span.start + at);
                let may_lead = |c: char| c.is_whitespace() || "(*_".contains(c);
                let starts = signs.filter(|at| text[..*at].chars().last().is_none_or(may_lead));
                paths.extend(starts.filter_map(|at| path_at(&text[at..])));
            }
            _ => {}
        }
    }
    paths
}

/// Whether the text is nothing but imports, and so says nothing itself.
pub(super) fn are_all(text: &str) -> bool {
    let is_file = |path: String| path.contains('.');
    text.starts_with('@')
        && text.replace("\\ ", "_").split_whitespace().all(|it| path_at(it).is_some_and(is_file))
}

/// The path after a leading `@`. A space in it is written `\ `.
fn path_at(text: &str) -> Option<String> {
    let rest = text.strip_prefix('@')?;
    let ends = |(at, c): &(usize, char)| {
        *c == '#' || (c.is_whitespace() && !(*c == ' ' && rest[..*at].ends_with('\\')))
    };
    let end = rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at);
    let path = rest[..end].trim_end_matches(|c: char| !c.is_alphanumeric());
    (!path.is_empty()).then(|| path.replace("\\ ", " "))
}

#[cfg(test)]
mod tests {
    use super::{are_all, named_in};

    #[test]
    fn an_import_is_a_word_of_prose_that_starts_with_an_at_sign() {
        for (text, expected) in [
            ("@AGENTS.md", &["AGENTS.md"][..]),
            ("See @docs/a_b_.md, and (@../c.md#git).", &["docs/a_b_.md", "../c.md"]),
            ("- **@my\\ notes.md**\r\n- @~/own.md", &["my notes.md", "~/own.md"]),
            ("Write to team@example.md or `@a.md`.", &[]),
            ("```\n@a.md\n```\n\n    @b.md\n\n<!-- @c.md -->\n\n\\@d.md", &[]),
        ] {
            assert_eq!(named_in(text), expected, "{text}");
        }
        assert!(are_all("@a.md\n@b/c.md") && !are_all("@Override") && !are_all("@a.md is law"));
    }
}
