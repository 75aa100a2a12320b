//! Checks the syntax of PHP, its templates and XML, with no other program.

use roxmltree::{Document, ParsingOptions};

use crate::{Finding, Severity, anchor, check, finding::OWN_TOOL, language::extension};

/// The first syntax error of a PHP file, a template or an XML file, if it has one.
pub fn syntax_error(path: &str, source: &str) -> Option<Finding> {
    let source = source.trim_start_matches('\u{feff}');
    let (line, column, message) = match extension(path) {
        "php" | "phtml" => check::php_error(source)?,
        "xml" | "xsd" => xml_error(source)?,
        _ => return None,
    };
    let mut found =
        [Finding::new(OWN_TOOL, "syntax", Severity::Error, path, &message).at(line, column)];
    anchor(&mut found, source);
    found.into_iter().next()
}

fn xml_error(source: &str) -> Option<(u32, u32, String)> {
    use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream, UnknownEntityReference};
    // Text in UTF-16 cannot be judged once it has been read as UTF-8.
    if source.contains('\0') {
        return None;
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let error = Document::parse_with_options(source, options).err()?;
    let (line, column) = match error {
        // An external DTD may define the entity.
        UnknownEntityReference(..) if source.contains("<!DOCTYPE") => return None,
        UnclosedRootNode | UnexpectedEndOfStream => (source.lines().count() as u32, 1),
        _ => (error.pos().row, error.pos().col),
    };
    Some((line, column, format!("The XML is not well formed: {error}")))
}

#[cfg(all(test, feature = "grammars"))]
mod tests {
    use super::syntax_error;

    #[test]
    fn broken_files_are_found_at_their_line_and_sound_ones_pass() {
        for (path, source, line) in [
            ("a.php", "<?php\n$a = 1;\n$b = ;\n", Some(3)),
            ("a.php", "<?php\nclass A { public private(set) int $a { get => 1; } }", None),
            ("a.php", "\u{feff}<?php\r\nnew A()->b();\r\n", None),
            ("a.phtml", "<?php if ($a): ?>\n<b><?= $a ?></b>\n<?php endif ?>\n", None),
            ("a.phtml", "<p>\n<?= $block->name( ?>\n", Some(2)),
            ("a.phtml", "Only text, and no code.", None),
            ("a.php", "<?php\necho \"$a->class $b[default]\";\nexit(status: 1);", None),
            ("a.xml", "\u{feff}<?xml version=\"1.0\"?>\r\n<a/>", None),
            ("a.xml", "<a>\n<b>\n</a>", Some(3)),
        ] {
            assert_eq!(syntax_error(path, source).map(|found| found.line), line, "{source}");
        }
    }
}
