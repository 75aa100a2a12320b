//! Text for people. Whatever an agent or a tool wrote goes through [`safe`] or [`escaped`].

mod diff;
mod graph;
mod inbox;
pub mod page;
mod reports;
mod review;
pub mod rule_use;
pub mod verification;

use std::{fmt::Display, io::Write};

pub use graph::{graph, mermaid};
pub use inbox::{inbox, place};
use indicatif::{ProgressBar, ProgressStyle};
pub use page::{escaped, page, review_page};
pub use reports::{diagnoses, log, plan_check, plans, restored, status, summary};
#[cfg(feature = "desk")]
pub use review::effect;
pub use review::{Extent, finding, handed_in, pending, review};

use crate::{Outcome, arguments::Json};

/// Prints a line. Unlike `println!`, it does not panic if the reader has closed the pipe.
pub fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn warn(message: &impl Display) {
    let _ = writeln!(std::io::stderr(), "phaselock: {}", safe(&message.to_string()));
}

/// Prints a report as JSON or as text.
pub fn show<T: serde::Serialize>(
    json: Json,
    report: &T,
    as_text: impl FnOnce(&T) -> String,
    is_fine: bool,
) -> Outcome {
    say(if json.json { serde_json::to_string(report)? } else { as_text(report) });
    Ok(is_fine)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Spells out every character that could move the cursor, reorder a line or go unseen.
pub fn safe(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{ad}'
            | '\u{61c}'
            | '\u{115f}'
            | '\u{1160}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{3164}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{e0000}'..='\u{e01ef}'
            | '\u{10ff00}'.. => shown += &format!("<U+{:04X}>", u32::from(c)),
            _ => shown.push(c),
        }
    }
    shown
}

pub fn one_line(text: &str) -> String {
    safe(text).replace('\n', "<U+000A>")
}

pub fn lines<T>(items: impl IntoIterator<Item = T>, line: impl FnMut(T) -> String) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A progress bar, which is drawn on standard error if that is a terminal.
pub fn progress_bar(template: &str) -> ProgressBar {
    ProgressBar::no_length().with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
}
