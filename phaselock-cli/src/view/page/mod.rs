//! HTML, for the desk and for the pages that are written to a file.
//!
//! Templates escape all that they are given, and [`finished`] then spells out what would go unseen.

pub mod diff;
pub mod evidence;
pub mod file;
mod highlight;
pub mod markdown;
pub mod notes;
mod standalone;
pub mod test_output;

use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use standalone::review_page;

use super::safe;

const BASE_STYLE: &str = include_str!("style/base.css");
/// The style of a review, wherever it is shown.
pub const REVIEW_STYLE: [&str; 4] = [
    BASE_STYLE,
    include_str!("style/review.css"),
    include_str!("style/prose.css"),
    include_str!("style/diff.css"),
];

pub fn escaped(text: &str) -> String {
    html! { (safe(text)) }.into_string()
}

/// The markup as text, with invisible characters spelled out wherever they came from.
pub fn finished(markup: Markup) -> String {
    let html = markup.into_string();
    let is_plain = |piece: &str| piece.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
    let mut shown = String::with_capacity(html.len());
    for piece in html.split_inclusive('<') {
        let (text, bracket) = piece.strip_suffix('<').map_or((piece, ""), |text| (text, "<"));
        match is_plain(text) {
            true => shown += text,
            false => shown += &safe(text).replace('<', "&lt;"),
        }
        shown += bracket;
    }
    shown
}

/// A page that stands alone. It has no scripts, and its policy blocks any that might be injected.
fn document(title: &str, style: &[&str], body: Markup) -> String {
    finished(html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(style.concat())) }
            }
            body { main { (body) } }
        }
    })
}

/// A report. The caller has passed all text in `body` through [`escaped`].
pub fn page(title: &str, body: &str) -> String {
    let style = [BASE_STYLE, include_str!("style/report.css")];
    document(title, &style, html! { h1 { (title) } (PreEscaped(body)) })
}

#[cfg(test)]
mod tests {
    use maud::html;

    #[test]
    fn invisible_characters_are_spelled_out_in_text_and_in_attributes() {
        let markup = html! { b title="\u{200b}" { "é<\u{202e}\r" } };
        assert_eq!(
            super::finished(markup),
            "<b title=\"&lt;U+200B>\">é&lt;&lt;U+202E>&lt;U+000D></b>"
        );
    }
}
