//! Colours for languages without a grammar here, guessed from one line at a time.

use super::Span;

const KEYWORDS: &str = "\
    abstract as async await break case catch class const continue declare def default elif else \
    elseif end enum except export extends false final finally fn for foreach from func function \
    if impl implements import in interface let match mut namespace new null package private \
    protected pub public raise readonly return self static struct switch throw trait true try \
    type use var while with yield None True False";

/// The class and the length of the token that starts `rest`.
fn token(rest: &str, comment: &str) -> (&'static str, usize) {
    let first = rest.chars().next().unwrap_or_default();
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    if rest.starts_with(comment) || rest.starts_with("/*") || rest.starts_with("<!--") {
        ("comment", rest.len())
    } else if let Some(end) = matches!(first, '"' | '\'').then(|| rest[1..].find(first)).flatten() {
        ("string", end + 2)
    } else if is_in_word(first) {
        let word = &rest[..rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())];
        (
            if KEYWORDS.split(' ').any(|keyword| keyword == word) {
                "keyword"
            } else if first.is_ascii_digit() {
                "number"
            } else {
                ""
            },
            word.len(),
        )
    } else {
        ("", first.len_utf8())
    }
}

pub fn spans(language: &str, line: &str) -> Vec<Span> {
    let comment = match language {
        "python" | "ruby" | "shell" | "yaml" | "toml" => "#",
        "xml" => "<!--",
        "sql" => "--",
        _ => "//",
    };
    let (mut spans, mut start) = (Vec::new(), 0);
    while start < line.len() {
        let (class, length) = token(&line[start..], comment);
        spans.extend((!class.is_empty()).then_some((start..start + length, class)));
        start += length;
    }
    spans
}
