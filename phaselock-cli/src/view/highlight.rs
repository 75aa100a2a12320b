//! Colours one line of code as HTML. It only wraps text in spans, so misreading the syntax can give
//! a wrong colour but cannot hide any code.

use super::escaped;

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

pub fn highlighted(path: &str, mut line: &str) -> String {
    const LONGEST_LINE: usize = 1000;
    let comment = match phaselock_lint::language_of(path).filter(|_| line.len() <= LONGEST_LINE) {
        None => return escaped(line),
        Some("python" | "ruby" | "shell") => "#",
        Some("xml") => "<!--",
        Some("sql") => "--",
        Some(_) => "//",
    };
    let mut html = String::new();
    while !line.is_empty() {
        let (class, length) = token(line, comment);
        let text = escaped(&line[..length]);
        html +=
            &if class.is_empty() { text } else { format!("<span class=\"{class}\">{text}</span>") };
        line = &line[length..];
    }
    html
}
