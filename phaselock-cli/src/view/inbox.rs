//! The inbox as a list.

use std::time::{Duration, SystemTime};

use console::style;
use phaselock_core::{Inbox, Kind, Waiting};

use super::{lines, one_line};

/// The work tree of something that waits, and its branch.
pub fn place(item: &Waiting) -> String {
    let branch = item.branch.as_ref().map(|branch| format!(" ({branch})"));
    format!("{}{}", item.project, branch.unwrap_or_default())
}

fn age(item: &Waiting) -> String {
    let since = humantime::parse_rfc3339_weak(&item.since).unwrap_or(SystemTime::UNIX_EPOCH);
    match since.elapsed().unwrap_or(Duration::ZERO).as_secs() / 60 {
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    }
}

fn row(item: &Waiting) -> String {
    let what = match item.kind {
        Kind::Plan => "plan".into(),
        Kind::Slice => format!("slice `{}`", item.slice.as_deref().unwrap_or_default()),
        Kind::Hold => "hold".into(),
        Kind::Request => "request".into(),
        Kind::Rule => "proposed rule".into(),
        Kind::Stray => "changed outside the plan".into(),
        _ => "unreviewed".into(),
    };
    let (what, place) = (one_line(&format!("{what}: {}", item.title)), one_line(&place(item)));
    format!("{:>8}  {what}\n{:10}{}", age(item), "", style(place).dim())
}

pub fn inbox(inbox: &Inbox) -> String {
    let mut parts = vec![match inbox.waiting.is_empty() {
        true => "Nothing waits for a decision.".into(),
        false => lines(&inbox.waiting, row),
    }];
    if !inbox.unreviewed.is_empty() {
        parts.push(format!("Holding nobody up:\n{}", lines(&inbox.unreviewed, row)));
    }
    if inbox.unreviewed.iter().any(|item| item.kind == Kind::Changes) {
        parts.push(
            "`phaselock approve` in a work tree reviews all that is unreviewed there.".into(),
        );
    }
    parts.extend(inbox.faults.iter().map(|fault| one_line(&format!("Not read: {fault}"))));
    parts.join("\n\n")
}
