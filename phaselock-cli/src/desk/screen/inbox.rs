//! The list of what waits.

use maud::{Markup, html};
use phaselock_core::{Inbox, Kind, Waiting};

use crate::view::one_line;

pub fn kind(item: &Waiting) -> Markup {
    let (class, label) = match item.kind {
        Kind::Plan => ("plan", "Plan"),
        Kind::Slice => ("slice", "Slice"),
        Kind::Hold => ("hold", "Hold"),
        Kind::Rule => ("rule", "Rule"),
        Kind::Stray => ("stray", "Stray"),
        Kind::Request => ("plan", "Request"),
        _ => ("changes", "Changes"),
    };
    html! { span.kind.(class) { (label) } }
}

/// The work tree's folder, and its branch.
pub fn place(item: &Waiting) -> String {
    let folder = item.project.rsplit('/').next().unwrap_or_default();
    one_line(&item.branch.as_ref().map_or(folder.into(), |branch| format!("{folder} · {branch}")))
}

/// A rule's title is its path, of which only the name tells it from others.
fn title(item: &Waiting) -> String {
    let name = item.title.rsplit('/').next().filter(|_| item.kind == Kind::Rule);
    one_line(name.map_or(&item.title, |name| name.trim_end_matches(".md")))
}

fn entries(heading: &str, items: &[Waiting]) -> Markup {
    html! {
        @if !items.is_empty() {
            h2 { (heading) " " span.count { (items.len()) } }
            ul {
                @for item in items {
                    li {
                        button.entry data-action="open" value=(item.id) title=(item.project) {
                            span.entry-head { (kind(item)) " " time datetime=(item.since) {} }
                            span.entry-title {
                                (title(item))
                                @if let Some(slice) = &item.slice { " / " (slice) }
                            }
                            span.entry-place { (place(item)) }
                        }
                    }
                }
            }
        }
    }
}

pub fn list(inbox: &Inbox) -> Markup {
    html! {
        (entries("Waiting for you", &inbox.waiting))
        (entries("Unreviewed", &inbox.unreviewed))
        @for fault in &inbox.faults { p.banner { (fault) } }
    }
}
