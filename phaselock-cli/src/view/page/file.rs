//! What is said of a changed file, above its diff and in the list of files.

use maud::{Markup, html};
use phaselock_core::{FileDiff, Review};

use crate::view::{
    one_line,
    review::{counts, remarks},
};

const GENERATED_ENDINGS: [&str; 10] = [
    ".lock",
    "-lock.json",
    "-lock.yaml",
    "npm-shrinkwrap.json",
    "go.sum",
    ".min.js",
    ".min.css",
    ".js.map",
    ".pb.go",
    "_pb2.py",
];

/// Whether a tool wrote it. A mark in the text counts only if it was there before this change, or
/// the agent could fold any file away by adding one.
pub fn is_generated(file: &FileDiff) -> bool {
    let is_mark = |line: &str| line.contains("@generated") || line.contains("DO NOT EDIT");
    let is_marked = |text: &&str| text.lines().take(5).any(is_mark);
    GENERATED_ENDINGS.iter().any(|ending| file.path.ends_with(ending))
        || file.texts().is_some_and(|texts| texts.iter().all(is_marked))
}

pub fn path(path: &str) -> Markup {
    let path = one_line(path);
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    html! { span.path title=(path) { span.folder { (folder) } wbr; (name) } }
}

pub fn size(file: &FileDiff) -> Markup {
    let [added, removed] = counts(file);
    html! {
        span.size {
            @if added > 0 { ins { "+" (added) } } " " @if removed > 0 { del { "−" (removed) } }
        }
    }
}

/// Its size and its remarks, which stay in view when it is folded.
pub fn facts(file: &FileDiff) -> Markup {
    let is_unusual = !file.planned || file.note.is_some() || !file.earlier.is_empty();
    html! {
        (size(file))
        span.tag.warning[is_unusual] { (one_line(&remarks(file))) }
        @if is_generated(file) { span.tag { "generated" } }
    }
}

pub fn untouched(review: &Review) -> Markup {
    html! {
        @for pattern in &review.untouched {
            li.untouched { (path(pattern.as_str())) " " small { "planned, not changed" } }
        }
    }
}
