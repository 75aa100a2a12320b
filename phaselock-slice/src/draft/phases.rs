//! The parts of a plan's work, and the files that each writes.

use std::collections::BTreeSet;

use super::{
    headings::{self, Numbering, Topic},
    mentions::{asks_to_write, mentions},
    passages::{Kind, Passage, passages},
    places::{Place, Places},
};
use crate::Pattern;

#[derive(Clone, Debug, Default)]
pub(super) struct Phase {
    /// The heading, which is empty for the work outside all phases.
    pub heading: String,
    pub files: Vec<Pattern>,
    /// It asks for something to be written, but names no file at all.
    pub lacks_files: bool,
}

/// What is left to do.
#[derive(Clone, Debug, Default)]
pub(super) struct Work {
    pub phases: Vec<Phase>,
    /// The names of files whose folder is not known.
    pub unclear: BTreeSet<String>,
    pub has_ticked_tasks: bool,
}

/// A passage, with the topic of the headings above it.
type Line = (Passage, Topic);

/// Reads the phases from `tasks`. Of the `background`, only its lists of changed files count.
pub(super) fn work(tasks: &str, background: &[&str], places: Places) -> Work {
    let lines = with_topics(tasks);
    let mut reader = Reader { places, work: Work::default(), seen: BTreeSet::new() };
    let (phases, mut outside) = divide(&lines);
    for phase in phases {
        reader.read(&phase[0].0.text, &open_lines(phase));
        // What is finished must not come back through a list of all the plan's files.
        reader.remember(phase.iter());
    }
    let background: Vec<_> = background.iter().flat_map(|text| with_topics(text)).collect();
    if reader.work.phases.iter().any(|phase| !phase.files.is_empty()) {
        outside.retain(|(passage, topic)| *topic == Topic::FileList || passage.ticked.is_some());
    }
    reader.remember(outside.iter().copied().filter(|line| line.0.ticked == Some(true)));
    outside.retain(|line| line.0.ticked != Some(true));
    if !is_finished(&lines) {
        outside.extend(background.iter().filter(|line| line.1 == Topic::FileList));
        reader.read("", &outside);
        // Files that no phase names most likely belong to the first phase that names none.
        if let Some(first) = reader.work.phases.iter().position(|phase| phase.lacks_files) {
            reader.work.phases[first..].rotate_right(1);
        }
    }
    reader.work.has_ticked_tasks = lines.iter().any(|line| line.0.ticked == Some(true));
    reader.work
}

struct Reader<'a> {
    places: Places<'a>,
    work: Work,
    /// The files that a phase or a ticked task has named.
    seen: BTreeSet<Pattern>,
}

impl Reader<'_> {
    fn places_in(&mut self, (passage, topic): &Line) -> Vec<Place> {
        let is_background = *topic == Topic::Background && passage.ticked.is_none();
        let mentions = mentions(&passage.text, is_background);
        let wanted = mentions.iter().filter(|_| *topic != Topic::Excluded);
        wanted.filter_map(|mention| self.places.find(mention)).collect()
    }

    fn remember<'l>(&mut self, lines: impl Iterator<Item = &'l Line>) {
        for line in lines {
            for place in self.places_in(line) {
                if let Place::Known(file) = place {
                    self.seen.insert(file);
                }
            }
        }
    }

    fn read(&mut self, heading: &str, lines: &[&Line]) {
        let mut phase = Phase { heading: heading.to_owned(), ..Phase::default() };
        let mut listed = BTreeSet::new();
        let (mut writes, mut names_files) = (false, false);
        for line in lines {
            writes |= line.1 == Topic::Work && asks_to_write(&line.0.text);
            let is_repeat_wanted = !heading.is_empty() || line.0.ticked == Some(false);
            for place in self.places_in(line) {
                names_files = true;
                match place {
                    Place::Known(file) => {
                        let is_wanted = is_repeat_wanted || !self.seen.contains(&file);
                        if is_wanted && listed.insert(file.clone()) {
                            phase.files.push(file);
                        }
                    }
                    Place::Unclear(name) => self.work.unclear.extend([name]),
                }
            }
        }
        // A heading often gives just the name of a file whose path follows below it.
        phase.files.retain(|file| {
            let is_spelled_out = |other: &Pattern| other.as_str().ends_with(&format!("/{file}"));
            !(heading.contains(file.as_str()) && listed.iter().any(is_spelled_out))
        });
        phase.lacks_files = writes && !names_files && !heading.is_empty();
        self.work.phases.push(phase);
    }
}

fn with_topics(markdown: &str) -> Vec<Line> {
    let mut above: Vec<(usize, Topic)> = Vec::new();
    let mut lines = Vec::new();
    for passage in passages(markdown) {
        if let Kind::Heading(depth) = passage.kind {
            above.retain(|(outer, _)| *outer < depth);
            let outer = above.last().map_or(Topic::Work, |(_, topic)| *topic);
            let topic = match headings::topic(&passage.text) {
                // The title names the whole change, whatever its words.
                _ if depth == 1 && lines.is_empty() => Topic::Work,
                _ if outer == Topic::Excluded => outer,
                Topic::Work if numbering(&passage).is_none_or(|n| n.0 != Numbering::Phase) => outer,
                own => own,
            };
            above.push((depth, topic));
        }
        lines.push((passage, above.last().map_or(Topic::Work, |(_, topic)| *topic)));
    }
    lines
}

fn numbering(passage: &Passage) -> Option<(Numbering, usize)> {
    let Kind::Heading(depth) = passage.kind else { return None };
    Some((headings::numbering(&passage.text)?.0, depth))
}

/// The lines of each phase, starting with its heading, and the lines that are in none.
fn divide(lines: &[Line]) -> (Vec<&[Line]>, Vec<&Line>) {
    let rank = |n: usize| {
        let (passage, topic) = &lines[n];
        let is_title = n == 0 && passage.kind == Kind::Heading(1);
        numbering(passage).filter(|_| !is_title && *topic != Topic::Excluded)
    };
    let extent = |n: usize, depth| {
        let ends = |line: &&Line| matches!(line.0.kind, Kind::Heading(other) if other <= depth);
        &lines[n..=n + lines[n + 1..].iter().take_while(|line| !ends(line)).count()]
    };
    let ranks = || (0..lines.len()).filter_map(|n| Some((n, rank(n)?)));
    // Where there are checkboxes, the headings that hold them outrank any other numbered ones.
    let holds_tasks = |n, depth| extent(n, depth).iter().any(|line| line.0.ticked.is_some());
    let best = ranks()
        .filter(|(n, _)| lines[*n].1 != Topic::Background)
        .map(|(n, rank)| (!holds_tasks(n, rank.1), rank))
        .min();
    let (mut phases, mut outside, mut n) = (Vec::new(), Vec::new(), 0);
    while let Some(line) = lines.get(n) {
        match best.filter(|(_, best)| rank(n) == Some(*best)) {
            Some((_, (_, depth))) => {
                let phase = extent(n, depth);
                n += phase.len();
                phases.push(phase);
            }
            None => {
                outside.push(line);
                n += 1;
            }
        }
    }
    (phases, outside)
}

fn is_finished(lines: &[Line]) -> bool {
    let has = |state| lines.iter().any(|line| line.0.ticked == Some(state));
    has(true) && !has(false)
}

/// The lines of a phase that describe work which is not done yet.
fn open_lines(phase: &[Line]) -> Vec<&Line> {
    let has_tasks = phase.iter().any(|line| line.0.ticked.is_some());
    // Beside checkboxes, a paragraph is a goal or a checkpoint, unless it is labelled "Files".
    let is_remark = |passage: &Passage| {
        has_tasks && passage.kind == Kind::Paragraph && !passage.text.starts_with("File")
    };
    let is_open = |line: &&Line| line.0.ticked != Some(true) && !is_remark(&line.0);
    if is_finished(phase) { Vec::new() } else { phase.iter().filter(is_open).collect() }
}
