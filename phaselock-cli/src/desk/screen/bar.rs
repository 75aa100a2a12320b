//! The decision bar.

use maud::{Markup, html};
use phaselock_core::{Pending, Subject};

use crate::{
    desk::{decision::Choice, showing::Showing},
    view::counted,
};

/// The labels of the buttons for no and for yes.
fn labels(subject: &Subject) -> (&'static str, String) {
    match subject {
        Subject::Plan(plan) => match (&plan.section, &plan.changes) {
            (Some((name, number, count)), _) => {
                ("Send back", format!("Approve “{name}” ({number} of {count})"))
            }
            (None, Some(_)) => ("Send back", "Approve the change".into()),
            (None, None) => ("Send back", "Approve plan".into()),
        },
        Subject::Slice(_) => ("Send back", "Approve slice".into()),
        Subject::Rule { .. } => ("Reject", "Approve rule".into()),
        Subject::Request(_) => ("Refuse", "Add to the slice".into()),
        Subject::Strays(_) => ("Undo all", "Keep all".into()),
        _ => ("Send back", "Approve and sign".into()),
    }
}

/// Approving a section tells the agent nothing yet, so the draft is kept for the last one.
fn has_sections_left(subject: &Subject) -> bool {
    let Subject::Plan(plan) = subject else { return false };
    plan.section.as_ref().is_some_and(|(_, number, count)| number < count)
}

fn run_ahead(pending: &Pending) -> Markup {
    const MOST_COUNTED: usize = 3;
    let left = if pending.obstacle().is_some() { 0 } else { pending.halts_ahead() };
    let counted = (1..left).take(MOST_COUNTED).map(|halts| (Some(halts), counted(halts, "halt")));
    html! {
        @if left > 0 {
            button popovertarget="ahead" { "Run ahead…" }
            div #ahead popover {
                p { "Approve, and let the agent go on. You review those slices later." }
                @for (halts, label) in counted.chain([(None, "every halt".into())]) {
                    button data-action="decide" value=(Choice::RunAhead { halts }.to_json()) {
                        "Past " (label)
                    }
                }
            }
        }
    }
}

pub fn of(showing: &Showing) -> Markup {
    let subject = showing.pending.subject();
    let ((no, yes), takes_words) = (labels(subject), !matches!(subject, Subject::Strays(_)));
    html! {
        div.bar role="group" aria-label="Decision" {
            @if takes_words {
                textarea #reason rows="1" aria-label="Message to the agent"
                    placeholder="Message to the agent" {}
                details #drafted hidden { summary {} ul {} }
            } @else {
                p.lead { "Kept changes still need a review. Undoing saves a copy first." }
            }
            span.choices {
                @if showing.pending.is_exploration() {
                    button data-action="decide" value=(Choice::Discard.to_json()) { "Discard" }
                }
                button #reject data-action="decide" value=(Choice::Reject.to_json()) {
                    (no) kbd aria-hidden="true" { "r" }
                }
                (run_ahead(&showing.pending))
                button #approve .primary data-action="decide" value=(Choice::Approve.to_json())
                    data-keeps-draft[has_sections_left(subject)]
                    disabled[showing.pending.obstacle().is_some()] {
                    (yes) kbd aria-hidden="true" { "a" }
                }
            }
        }
    }
}
