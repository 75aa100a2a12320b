//! Colours from tree-sitter's grammars. Each is prepared on its first use, so a hook pays nothing.

use std::sync::OnceLock;

use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};
use {
    tree_sitter_css as css, tree_sitter_javascript as javascript, tree_sitter_json as json,
    tree_sitter_php as php, tree_sitter_python as python, tree_sitter_rust as rust,
    tree_sitter_typescript as typescript, tree_sitter_xml as xml,
};

use super::Span;

const LARGEST_TEXT: usize = 256 * 1024;

/// The names that grammars give to pieces of code, and the class of each.
const CLASSES: [(&str, &str); 14] = [
    ("attribute", "type"),
    ("boolean", "constant"),
    ("comment", "comment"),
    ("constant", "constant"),
    ("constructor", "type"),
    ("escape", "constant"),
    ("function", "function"),
    ("keyword", "keyword"),
    ("number", "constant"),
    ("property", "property"),
    ("string", "string"),
    ("tag", "keyword"),
    ("type", "type"),
    ("variable.builtin", "constant"),
];

fn configuration(language: &str, extension: &str) -> Option<&'static HighlightConfiguration> {
    static PREPARED: [OnceLock<Option<Box<HighlightConfiguration>>>; 9] =
        [const { OnceLock::new() }; 9];
    let with_types = [javascript::HIGHLIGHT_QUERY, typescript::HIGHLIGHTS_QUERY];
    let (slot, grammar, queries): (_, _, &[&str]) = match language {
        "css" => (0, css::LANGUAGE, &[css::HIGHLIGHTS_QUERY]),
        "javascript" => (1, javascript::LANGUAGE, &[javascript::HIGHLIGHT_QUERY]),
        "json" => (2, json::LANGUAGE, &[json::HIGHLIGHTS_QUERY]),
        "php" => (3, php::LANGUAGE_PHP, &[php::HIGHLIGHTS_QUERY]),
        "python" => (4, python::LANGUAGE, &[python::HIGHLIGHTS_QUERY]),
        "rust" => (5, rust::LANGUAGE, &[rust::HIGHLIGHTS_QUERY]),
        "typescript" if extension == "tsx" => (6, typescript::LANGUAGE_TSX, &with_types),
        "typescript" => (7, typescript::LANGUAGE_TYPESCRIPT, &with_types),
        "xml" => (8, xml::LANGUAGE_XML, &[xml::XML_HIGHLIGHT_QUERY]),
        _ => return None,
    };
    let prepare = || {
        let mut prepared =
            HighlightConfiguration::new(grammar.into(), language, &queries.concat(), "", "")
                .ok()?;
        prepared.configure(&CLASSES.map(|(name, _)| name));
        Some(Box::new(prepared))
    };
    PREPARED[slot].get_or_init(prepare).as_deref()
}

/// The spans of each line, if there is a grammar for the language and the text is not huge.
pub fn spans(language: &str, extension: &str, text: &str) -> Option<Vec<Vec<Span>>> {
    if text.len() > LARGEST_TEXT {
        return None;
    }
    let (configuration, mut highlighter) =
        (configuration(language, extension)?, Highlighter::new());
    let events =
        highlighter.highlight(configuration, text.as_bytes(), None, None, |_| None).ok()?;
    let (mut lines, mut line, mut column, mut open) = (Vec::new(), Vec::new(), 0, Vec::new());
    for event in events {
        match event.ok()? {
            HighlightEvent::HighlightStart(name) => open.push(CLASSES.get(name.0)?.1),
            HighlightEvent::HighlightEnd => drop(open.pop()),
            HighlightEvent::Source { start, end } => {
                for piece in text.get(start..end)?.split_inclusive('\n') {
                    line.extend(open.last().map(|class| (column..column + piece.len(), *class)));
                    column += piece.len();
                    if piece.ends_with('\n') {
                        lines.push(std::mem::take(&mut line));
                        column = 0;
                    }
                }
            }
        }
    }
    lines.push(line);
    Some(lines)
}
