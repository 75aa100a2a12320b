//! Comments and attributes that silence a linter.

use crate::{Finding, Severity, anchor, controls::Controls, finding::OWN_TOOL, language_of};

const LONGEST_QUOTE: usize = 160;

/// A warning for each line that silences a linter, anchored for [`only_new`](crate::only_new).
pub fn suppressions(path: &str, source: &str) -> Vec<Finding> {
    let mut markers = language_of(path).map(markers_of).unwrap_or_default();
    if markers.is_empty() {
        return Vec::new();
    }
    let squeezed = source.to_ascii_lowercase().replace([' ', '\t'], "");
    markers.retain(|marker| squeezed.contains(marker));
    let mut findings = Vec::new();
    for ((squeezed, line), number) in squeezed.lines().zip(source.lines()).zip(1..) {
        if markers.iter().any(|marker| squeezed.contains(marker)) {
            findings.push(warning(path, line).at(number, 1));
        }
    }
    if !findings.is_empty() {
        anchor(&mut findings, source);
    }
    findings
}

fn markers_of(language: &str) -> Vec<&'static str> {
    let tools = Controls::all().filter(|controls| controls.languages.contains(&language));
    tools.flat_map(|controls| controls.suppressions).copied().collect()
}

fn warning(path: &str, line: &str) -> Finding {
    let quote: String = line.trim().chars().take(LONGEST_QUOTE).collect();
    let message = format!("This silences a linter, and shows at review: {quote}");
    Finding::new(OWN_TOOL, "suppression", Severity::Warning, path, &message)
}

#[cfg(test)]
mod tests {
    use super::suppressions;

    #[test]
    fn a_marker_counts_only_in_the_languages_of_its_tool() {
        for (line, counts_in, not_in) in [
            ("x = 1  # NoQA: E501", "a.py", "a.rb"),
            ("# pylint: disable=all", "a.pyi", "a.sh"),
            ("// @ts-ignore", "a.js", "a.php"),
            ("/* @phpstan-ignore-line */", "a.phtml", "a.js"),
            ("f() //nolint", "a.go", "a.rs"),
            ("#[allow(dead_code)]", "a.rs", "a.md"),
        ] {
            let source = format!("first\n{line}\n");
            let lines: Vec<_> = suppressions(counts_in, &source).iter().map(|f| f.line).collect();
            assert_eq!(lines, [2], "{line}");
            assert_eq!(suppressions(not_in, &source), [], "{line}");
        }
    }
}
