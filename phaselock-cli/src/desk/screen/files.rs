//! The files of a screen. Each starts as an empty frame, which the page fills as it nears the view.

use maud::{Markup, html};
use phaselock_core::{FileDiff, Subject};

use crate::{
    desk::{
        decision::Choice,
        showing::{Part, Showing},
    },
    view::{
        one_line,
        page::{diff, file, notes},
    },
};

/// A "viewed" mark is kept under this name, so it lapses when the file's diff changes.
fn fingerprint(file: &FileDiff) -> String {
    let mut hasher = blake3::Hasher::new();
    for text in [&file.path, file.note.as_deref().unwrap_or_default(), &file.diff] {
        hasher.update(text.as_bytes()).update(b"\0");
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

fn findings_in(showing: &Showing, file: &FileDiff) -> usize {
    let findings = showing.review().into_iter().flat_map(|review| &review.evidence.findings);
    findings.filter(|finding| finding.path == file.path).count()
}

fn section(showing: &Showing, number: usize, shown: &FileDiff) -> Markup {
    let is_folded = file::is_generated(shown) && findings_in(showing, shown) == 0;
    let is_stray = matches!(showing.pending.subject(), Subject::Strays(_));
    let name = one_line(&shown.path);
    html! {
        div.file id={ "file-" (number) } data-file=(number) data-rows=(shown.diff.lines().count())
            data-fingerprint=(fingerprint(shown)) {
            div.file-head {
                button.fold data-action="fold" aria-expanded=(!is_folded) {
                    (file::path(&shown.path))
                }
                (file::facts(shown))
                span.file-tools {
                    @if is_stray {
                        button data-action="decide" aria-label={ "Undo " (name) }
                            value=(Choice::Undo { file: number }.to_json()) { "Undo" }
                        button data-action="decide" aria-label={ "Keep " (name) }
                            value=(Choice::Keep { file: number }.to_json()) { "Keep" }
                    } @else {
                        button.quiet data-action="comment-on-file"
                            aria-label={ "Comment on " (name) } { "Comment" }
                        label { input type="checkbox" data-action="viewed"; "Viewed" }
                    }
                }
            }
            div.loose {}
            div.file-body hidden[is_folded] {}
        }
    }
}

pub fn sections(showing: &Showing, part: Part) -> Markup {
    html! { @for (number, file) in showing.files_in(part) { (section(showing, number, file)) } }
}

pub fn unknown(showing: &Showing) -> Markup {
    html! {
        @if showing.files_in(Part::Unknown).next().is_some() {
            h2.apart { "Not part of this review" }
            p.lead {
                "These changed outside the plan, perhaps by you. Approving does not sign them. "
                button data-action="open-strays" { "Keep or undo them" }
            }
            (sections(showing, Part::Unknown))
        }
    }
}

pub fn list(showing: &Showing, part: Part) -> Markup {
    html! {
        section.card {
            h2 { "Files" }
            ul.files {
                @for (number, shown) in showing.files_in(part) {
                    li {
                        a href={ "#file-" (number) } data-action="go-to-file" {
                            (file::path(&shown.path))
                        }
                        @let findings = findings_in(showing, shown);
                        @if findings > 0 { span.tag.warning title="Findings" { (findings) } }
                        (file::size(shown))
                    }
                }
                @if let Some(review) = showing.review().filter(|_| part == Part::Whole) {
                    (file::untouched(review))
                }
            }
        }
    }
}

pub fn table(showing: &Showing, number: usize, options: &diff::Options) -> Option<Markup> {
    let (_, file) = showing.files.get(number)?;
    let notes = notes::on_file(&file.path, showing.review(), showing.last_look());
    Some(diff::table(file, &notes, options))
}
