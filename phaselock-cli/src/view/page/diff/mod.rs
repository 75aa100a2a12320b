//! One file's change as a table, unified or side by side.

mod lines;
mod words;

use std::ops::Range;

use lines::{Change, Line};
use maud::{Markup, html};
use phaselock_core::FileDiff;
use serde::Deserialize;

use super::{highlight::Colours, notes::Note};
use crate::view::{counted, one_line, review::comparison};

const CONTEXT: usize = 3;
/// How many unchanged lines one press of a button brings into view.
const STEP: usize = 20;

/// How a reader wants a file shown.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Options {
    pub is_split: bool,
    /// The first and last line of each unchanged stretch that they asked for.
    pub revealed: Vec<(usize, usize)>,
    /// Whether a script is there to bring more lines.
    pub can_expand: bool,
}

struct Table<'a> {
    old: Colours<'a>,
    new: Colours<'a>,
    notes: &'a [Note],
    options: &'a Options,
    is_split: bool,
    open_to_comments: &'a [Change],
}

/// A line, and its changed words.
type Marked<'a> = (&'a Line<'a>, Vec<Range<usize>>);

fn class_and_sign(change: Change) -> (&'static str, &'static str) {
    match change {
        Change::Same => ("same", ""),
        Change::Added => ("added", "+"),
        Change::Removed => ("removed", "−"),
    }
}

impl Table<'_> {
    fn is_shown(&self, line: &Line) -> bool {
        let is_near = |note: &Note| note.line > 0 && note.line.abs_diff(line.new) <= CONTEXT;
        let is_within = |(first, last): &(usize, usize)| (first..=last).contains(&&line.new);
        line.is_in_hunk
            || self.notes.iter().any(is_near)
            || self.options.revealed.iter().any(is_within)
    }

    fn across(&self, content: Markup) -> Markup {
        html! { td colspan=(if self.is_split { 6 } else { 4 }) { (content) } }
    }

    /// The sign and the code. A comment can go on a cell that has `data-line`.
    fn cells(&self, (line, changed): &Marked, takes_comments: bool) -> Markup {
        let (class, sign) = class_and_sign(line.change);
        let takes_comments = takes_comments && self.open_to_comments.contains(&line.change);
        let is_removed = line.change == Change::Removed;
        let (colours, number) =
            if is_removed { (&self.old, line.old) } else { (&self.new, line.new) };
        html! {
            td.sign.(class) { (sign) @if line.is_earlier { "*" } }
            td.code.(class).no-newline[line.lacks_newline]
                data-line=[takes_comments.then_some(number)] {
                (colours.line(number, line.text, changed))
            }
        }
    }

    fn notes_on(&self, line: &Line) -> Markup {
        let is_here = |note: &&Note| note.line == line.new && line.change != Change::Removed;
        html! {
            @for note in self.notes.iter().filter(is_here) {
                tr.note-row { (self.across(note.markup.clone())) }
            }
        }
    }

    fn unified_row(&self, marked: &Marked) -> Markup {
        let (line, (class, _)) = (marked.0, class_and_sign(marked.0.change));
        html! {
            tr {
                td.number.(class) { @if line.change != Change::Added { (line.old) } }
                td.number.(class) { @if line.change != Change::Removed { (line.new) } }
                (self.cells(marked, true))
            }
            (self.notes_on(line))
        }
    }

    fn split_row(&self, left: Option<&Marked>, right: Option<&Marked>) -> Markup {
        html! {
            tr {
                @for (side, is_left) in [(left, true), (right, false)] {
                    @if let Some(marked @ (line, _)) = side {
                        td.number.(class_and_sign(line.change).0) {
                            (if is_left { line.old } else { line.new })
                        }
                        (self.cells(marked, !is_left || line.change == Change::Removed))
                    } @else {
                        td.blank colspan="3" {}
                    }
                }
            }
            @if let Some((line, _)) = right { (self.notes_on(line)) }
        }
    }

    fn unchanged(&self, line: &Line) -> Markup {
        let marked = (line, Vec::new());
        match self.is_split {
            true => self.split_row(Some(&marked), Some(&marked)),
            false => self.unified_row(&marked),
        }
    }

    fn replacement(&self, run: &[Line]) -> Markup {
        let (mut removed, mut added): (Vec<Marked>, Vec<Marked>) = run
            .iter()
            .map(|line| (line, Vec::new()))
            .partition(|(line, _)| line.change == Change::Removed);
        for ((old, in_old), (new, in_new)) in removed.iter_mut().zip(&mut added) {
            [*in_old, *in_new] = words::changed(old.text, new.text);
        }
        html! {
            @if self.is_split {
                @for row in 0..removed.len().max(added.len()) {
                    (self.split_row(removed.get(row), added.get(row)))
                }
            } @else {
                @for marked in removed.iter().chain(&added) { (self.unified_row(marked)) }
            }
        }
    }

    fn gap(&self, run: &[Line], is_last: bool) -> Markup {
        let (first, last) = (run[0].new, run[0].new + run.len() - 1);
        let (label, is_long) = (counted(run.len(), "unchanged line"), run.len() > STEP);
        let button = |first: usize, last: usize, label: &str| {
            html! { button data-action="reveal" data-first=(first) data-last=(last) { (label) } }
        };
        let content = html! {
            @if self.options.can_expand {
                (button(first, last, &format!("Show {label}")))
                @if is_long && first > 1 {
                    (button(first, first + STEP - 1, &format!("↓ Next {STEP}")))
                }
                @if is_long && !is_last {
                    (button(last + 1 - STEP, last, &format!("↑ Previous {STEP}")))
                }
            } @else {
                (label)
            }
        };
        html! { tr.gap { (self.across(content)) } }
    }
}

/// The file's lines, with each note under its own. A note with no line here comes first.
pub fn table(file: &FileDiff, notes: &[Note], options: &Options) -> Markup {
    let all = [Change::Same, Change::Added, Change::Removed];
    let Some(original) = &file.overrides else { return table_of(file, notes, options, &all) };
    let lead = one_line(&comparison(original));
    let fixed = Options { is_split: options.is_split, ..Options::default() };
    html! {
        @if file.change == "added" {
            p.comparison { (lead) }
            // A removed line is the other file's, so a comment on it would have no place.
            (table_of(original, notes, options, &[Change::Same, Change::Added]))
            details.comparison {
                summary { "The whole file, which is what you sign" }
                (table_of(file, &[], &fixed, &[]))
            }
        } @else {
            (table_of(file, notes, options, &all))
            details.comparison open { summary { (lead) } (table_of(original, &[], &fixed, &[])) }
        }
    }
}

fn table_of(
    file: &FileDiff,
    notes: &[Note],
    options: &Options,
    open_to_comments: &[Change],
) -> Markup {
    let [old, new] = file.texts().unwrap_or_default();
    let extension = file.path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let table = Table {
        old: Colours::new(extension, old),
        new: Colours::new(extension, new),
        notes,
        options,
        open_to_comments,
        is_split: options.is_split && !old.is_empty() && !new.is_empty(),
    };
    let (lines, length) = (lines::of(&file.diff, new, &file.earlier), new.lines().count());
    let kind = |line: &Line| (table.is_shown(line), line.change == Change::Same);
    html! {
        @for note in notes.iter().filter(|note| !(1..=length).contains(&note.line)) {
            (note.markup)
        }
        table.diff.split[table.is_split] {
            colgroup {
                @if table.is_split { col.number; col.sign; col; } @else { col.number; }
                col.number; col.sign; col;
            }
            @for run in lines.chunk_by(|one, next| kind(one) == kind(next)) {
                @match kind(&run[0]) {
                    (false, _) => (table.gap(run, run[0].new + run.len() > length)),
                    (true, true) => { @for line in run { (table.unchanged(line)) } },
                    (true, false) => (table.replacement(run)),
                }
            }
        }
    }
}
