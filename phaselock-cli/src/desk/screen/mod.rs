//! One thing to decide, as the page shows it.

mod bar;
mod document;
pub mod files;
pub mod inbox;

use maud::{Markup, html};
use phaselock_core::{Kind, LastLook, Subject};

use super::showing::{Part, Showing};
use crate::view::{
    effect, one_line,
    page::{evidence, notes, test_output},
};

/// One way of looking at it.
struct Tab {
    label: &'static str,
    /// The files that it shows as diffs, if it does.
    part: Option<Part>,
    content: Markup,
}

/// What was asked for last time. A comment on a file that has changed is shown in that file.
fn last_round(look: &LastLook) -> Markup {
    let has_changed = |path: &String| look.files.iter().any(|file| file.path == *path);
    let unanswered: Vec<_> = look.comments.iter().filter(|it| !has_changed(&it.path)).collect();
    html! {
        @if !look.reason.is_empty() {
            section.card { h2 { "Why you sent it back" } p.said { (look.reason) } }
        }
        @if look.files.is_empty() { p.banner { "Nothing has changed since you sent it back." } }
        @if !unanswered.is_empty() {
            section.card {
                h2 { "Your comments on files that have not changed" }
                @for comment in unanswered { (notes::earlier_comment(comment)) }
            }
        }
    }
}

/// The first is the one to read first: the least that brings the person up to date.
fn tabs(showing: &Showing) -> Vec<Tab> {
    let of_files = |label, part, lead: Markup| Tab {
        label,
        part: Some(part),
        content: html! { (lead) (files::sections(showing, part)) },
    };
    let if_any = |label, part| {
        showing.files_in(part).next().map(|_| of_files(label, part, Markup::default()))
    };
    let since_look = |look| of_files("Since you last looked", Part::SinceLook, last_round(look));
    let mut tabs = Vec::from_iter(if_any("While you were reading", Part::Missed));
    tabs.extend(showing.last_look().map(since_look));
    tabs.extend(if_any("Since you approved", Part::SinceApproval));
    let rendered = match showing.pending.subject() {
        Subject::Plan(plan) => Some(("Plan", document::plan(plan))),
        Subject::Rule { text, .. } => Some(("Rule", document::rule(text))),
        Subject::Request(request) => {
            return vec![Tab { label: "Request", part: None, content: document::request(request) }];
        }
        _ => None,
    };
    let whole = if rendered.is_some() { "Source" } else { "Whole diff" };
    tabs.extend(rendered.map(|(label, content)| Tab { label, part: None, content }));
    tabs.push(of_files(whole, Part::Whole, Markup::default()));
    tabs
}

fn heading(showing: &Showing) -> Markup {
    let (item, subject) = (&showing.item, showing.pending.subject());
    let title = match (item.kind, showing.review()) {
        (Kind::Rule, _) => "A proposed rule",
        (Kind::Request, _) => "The agent asks for more files",
        (Kind::Hold | Kind::Stray | Kind::Changes, Some(review)) => &review.title,
        _ => &item.title,
    };
    html! {
        header.item-head {
            div {
                p.where {
                    (inbox::kind(item)) " "
                    @if let Subject::Plan(plan) = subject { span.tag { (plan.tier) } " " }
                    span title=(item.project) { (inbox::place(item)) }
                }
                h1 tabindex="-1" {
                    (one_line(title))
                    @if let Some(slice) = &item.slice { span.slice-name { " / " (slice) } }
                }
            }
            @match subject {
                Subject::Plan(plan) => (evidence::graph(&plan.slices)),
                Subject::Slice(review) => (evidence::graph(&review.slices)),
                _ => {},
            }
        }
    }
}

fn beside(showing: &Showing, tabs: &[Tab]) -> Markup {
    html! {
        @if let Some(review) = showing.review() {
            (evidence::checks(review))
            (evidence::to_judge(review))
            @for (number, tab) in tabs.iter().enumerate() {
                @if let Some(part) = tab.part {
                    div data-tab=(number) hidden[number > 0] { (files::list(showing, part)) }
                }
            }
            (evidence::intent(review))
        } @else if let Subject::Plan(plan) = showing.pending.subject() {
            @if let Some(effect) = effect(plan) { p.banner { (one_line(&effect)) } }
            (document::steps(plan))
            (document::slices(plan))
        } @else if showing.item.kind == Kind::Rule {
            section.card {
                h2 { "Not in force yet" }
                p.said { "Once you approve it, it joins the project's rules in .phaselock/rules." }
            }
        }
    }
}

pub fn of(showing: &Showing) -> Markup {
    let tabs = tabs(showing);
    html! {
        (heading(showing))
        div.columns {
            div.beside { (beside(showing, &tabs)) }
            div.reading {
                @if let Some(obstacle) = showing.pending.obstacle() {
                    p.banner { b { "This cannot be approved as it stands: " } (obstacle) }
                }
                @if let Some(warning) = showing.pending.warning() { p.banner { (warning) } }
                @if let Some(review) = showing.review() { (test_output::of(review)) }
                div.toolbar {
                    div.segments role="group" aria-label="What to show" hidden[tabs.len() == 1] {
                        @for (number, tab) in tabs.iter().enumerate() {
                            button data-action="tab" value=(number) aria-pressed=(number == 0) {
                                (tab.label)
                            }
                        }
                    }
                    span.progress {}
                    button.layout data-action="layout" aria-pressed="false" { "Side by side" }
                }
                @for (number, tab) in tabs.iter().enumerate() {
                    div.panel data-tab=(number) hidden[number > 0] {
                        @if tab.part.is_some_and(|part| part != Part::Whole) {
                            p.lead { "This is only what changed. Approving covers the whole." }
                        }
                        (tab.content)
                    }
                }
                (files::unknown(showing))
            }
        }
        (bar::of(showing))
    }
}
