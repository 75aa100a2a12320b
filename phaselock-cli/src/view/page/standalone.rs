//! The page of `review --html`: the desk's view of a slice, with no script and no decision.

use maud::{Markup, html};
use phaselock_core::{FileDiff, Review};

use super::{REVIEW_STYLE, diff, document, evidence, file, notes, test_output};

fn section(number: usize, shown: &FileDiff, review: &Review) -> Markup {
    let notes = notes::on_file(&shown.path, Some(review), review.last_look.as_ref());
    html! {
        details.file id={ "file-" (number) } open[!file::is_generated(shown) || !notes.is_empty()] {
            summary.file-head { (file::path(&shown.path)) (file::facts(shown)) }
            (diff::table(shown, &notes, &diff::Options::default()))
        }
    }
}

pub fn review_page(review: &Review) -> String {
    let name = if review.title.is_empty() { &review.plan } else { &review.title };
    let title = format!("{name}: {}", review.slice);
    let body = html! {
        header.item-head {
            div {
                p.where { "Plan " (review.plan) " · " (review.state.replace('_', " ")) }
                h1 { (title) }
            }
            (evidence::graph(&review.slices))
        }
        div.columns {
            div.beside {
                (evidence::checks(review))
                (evidence::to_judge(review))
                section.card {
                    h2 { "Files" }
                    ul.files {
                        @for (number, shown) in review.files.iter().enumerate() {
                            li {
                                a href={ "#file-" (number) } { (file::path(&shown.path)) }
                                (file::size(shown))
                            }
                        }
                        (file::untouched(review))
                    }
                }
                @if let Some(remark) = &review.evidence.remark {
                    section.card { h2 { "Last time" } p.said { (remark) } }
                }
                (evidence::intent(review))
            }
            div.reading {
                (test_output::of(review))
                @for (number, shown) in review.files.iter().chain(&review.unknown).enumerate() {
                    @if number == review.files.len() { h2.apart { "Not part of this review" } }
                    (section(number, shown, review))
                }
                p.lead {
                    "Decide with " code { "phaselock desk" } ", " code { "phaselock approve" }
                    " or " code { "phaselock reject REASON" } "."
                }
            }
        }
    };
    document(&title, &REVIEW_STYLE, body)
}
