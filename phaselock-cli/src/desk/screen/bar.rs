//! The decision bar.

use maud::{Markup, html};
use phaselock_core::Subject;

use crate::desk::{decision::Choice, showing::Showing};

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
        Subject::Strays(_) => ("Undo all", "Keep all".into()),
        _ => ("Send back", "Approve and sign".into()),
    }
}

/// Approving a section tells the agent nothing yet, so the draft is kept for the last one.
fn has_sections_left(subject: &Subject) -> bool {
    let Subject::Plan(plan) = subject else { return false };
    plan.section.as_ref().is_some_and(|(_, number, count)| number < count)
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
                button #reject data-action="decide" value=(Choice::Reject.to_json()) {
                    (no) kbd aria-hidden="true" { "r" }
                }
                button #approve .primary data-action="decide" value=(Choice::Approve.to_json())
                    data-keeps-draft[has_sections_left(subject)]
                    disabled[showing.pending.obstacle().is_some()] {
                    (yes) kbd aria-hidden="true" { "a" }
                }
            }
        }
    }
}
