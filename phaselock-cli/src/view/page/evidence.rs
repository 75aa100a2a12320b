//! What stands beside a slice's diff: what the tools found, and what the plan promised.

use maud::{Markup, PreEscaped, html};
use phaselock_core::{Review, SliceStatus};

use super::markdown;
use crate::view::{
    graph::svg,
    review::{place_of, verdicts},
};

pub fn graph(slices: &[SliceStatus]) -> Markup {
    html! {
        @if !slices.is_empty() {
            div.graph-frame tabindex="0" role="group" aria-label="Slices" {
                (PreEscaped(svg(slices)))
            }
        }
    }
}

/// Sets what is between backticks as code. With more than one pair, some may belong to a shell
/// command, so all are left as they are.
fn with_code(words: &str) -> Markup {
    match Vec::from_iter(words.split('`'))[..] {
        [before, quoted, after] => html! { (before) code { (quoted) } (after) },
        _ => html! { (words) },
    }
}

/// Changes outside a slice went through no tools, so nothing good is said of them.
pub fn checks(review: &Review) -> Markup {
    let evidence = &review.evidence;
    let verdicts = match review.slice.is_empty() {
        true => evidence.problems.iter().map(|problem| (false, problem.clone())).collect(),
        false => verdicts(evidence),
    };
    html! {
        @if !verdicts.is_empty() {
            section.card {
                h2 { "Evidence" }
                ul.verdicts {
                    @for (is_good, words) in &verdicts {
                        li.good[*is_good].bad[!is_good] { (with_code(words)) }
                    }
                }
                @for finding in &evidence.findings { p.detail { (finding.to_string()) } }
            }
        }
    }
}

pub fn to_judge(review: &Review) -> Markup {
    html! {
        @if !review.to_judge.is_empty() {
            section.card.to-judge {
                h2 { "Rules for you to judge" }
                @for rule in &review.to_judge {
                    details {
                        summary { (rule.title) }
                        p { code { (rule.id) } " " (rule.statement) }
                    }
                    p.place { (with_code(&place_of(rule))) }
                }
            }
        }
    }
}

pub fn intent(review: &Review) -> Markup {
    html! {
        @if !review.intent.is_empty() {
            section.card.intent {
                @if review.invariants.is_empty() {
                    h2 { "The plan" }
                    (markdown::prose(&review.intent))
                } @else {
                    h2 { "Invariants" }
                    (markdown::prose(&review.invariants))
                    details { summary { "The whole plan" } (markdown::prose(&review.intent)) }
                }
            }
        }
    }
}
