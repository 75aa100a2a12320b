//! Types as text: `A\B|null`, `A\B[]`, or `static` for the object itself.

const PLAIN: [&str; 26] = [
    "int", "integer", "float", "double", "string", "bool", "boolean", "array", "iterable",
    "callable", "object", "mixed", "void", "never", "null", "false", "true", "resource", "number",
    "numeric", "scalar", "list", "self", "static", "parent", "$this",
];

/// Whether a word is a type of PHP's own, and so names no class.
pub fn is_plain(word: &str) -> bool {
    PLAIN.iter().any(|plain| plain.eq_ignore_ascii_case(word))
}

/// The only alternative of a type that is not a way of saying "nothing".
pub fn only(kind: &str) -> Option<&str> {
    let mut parts = kind.split('|').filter(|part| !matches!(*part, "" | "null" | "false"));
    parts.next().filter(|_| parts.next().is_none())
}

/// The class, if the type allows one class and nothing else.
pub fn class_of(kind: &str) -> Option<&str> {
    only(kind).filter(|name| !is_plain(name) && !name.ends_with(']'))
}

/// What follows each `tag` in a doc comment, up to the end of its line.
pub fn tagged<'a>(doc: &'a str, tag: &'a str) -> impl Iterator<Item = &'a str> {
    let rests = memchr::memchr_iter(b'@', doc.as_bytes());
    let rests = rests.filter_map(move |at| doc[at..].strip_prefix(tag));
    rests
        .filter(|rest| rest.starts_with([' ', '\t']))
        .map(|rest| rest.lines().next().unwrap_or_default().trim_end_matches("*/").trim())
}

/// The variable and the type of a `@var` or `@param` tag, in either order.
pub fn variable_and_type(rest: &str) -> (&str, &str) {
    let mut words = rest.split_whitespace();
    let first = words.next().unwrap_or_default();
    if first.starts_with('$') {
        return (first, words.next().unwrap_or_default());
    }
    let variable =
        words.map(|word| word.trim_start_matches(['&', '.'])).find(|w| w.starts_with('$'));
    // `A | B $a` has more alternatives than its first word shows.
    let kind = if rest[first.len()..].trim_start().starts_with('|') { "mixed" } else { first };
    (variable.unwrap_or_default().trim_end_matches([',', ';', '.']), kind)
}
