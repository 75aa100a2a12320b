//! The slices of a plan that was written for another tool.

mod headings;
mod mentions;
mod passages;
mod phases;
mod places;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::{
    passages::Kind,
    phases::{Phase, Work},
    places::Places,
};
use crate::{Pattern, Plan, Surroundings, Tier};

const TITLE_LABELS: [&str; 7] = [
    "tasks",
    "implementation tasks",
    "plan",
    "implementation plan",
    "feature specification",
    "proposal",
    "change",
];
const DASHES: [char; 4] = [' ', '-', '–', '—'];
/// In bytes. It leaves room for a number within the limit on an id's length.
const LONGEST_ID: usize = 40;

/// The slices that a Markdown plan describes, and what it leaves open about them.
#[derive(Clone, Debug)]
pub struct Draft {
    work: Work,
}

impl Draft {
    /// Reads the phases in `tasks`, and any list of affected files in the `background` documents.
    /// Absolute paths count if they are under `root`.
    pub fn new(tasks: &str, background: &[&str], root: &str, project: &Surroundings) -> Self {
        Self { work: phases::work(tasks, background, Places::new(project, root)) }
    }

    /// Whether the text is meant as a Phaselock plan, even if its front matter has a mistake.
    pub fn is_plan(text: &str) -> bool {
        let text = Plan::normalise(text);
        let (front, _) = passages::split_front_matter(text.trim_start());
        Plan::parse(&text).is_ok() || front.lines().any(|line| line.starts_with("slices:"))
    }

    /// A document's Markdown, normalised and without another tool's front matter.
    pub fn prose(text: &str) -> String {
        passages::split_front_matter(Plan::normalise(text).trim_start()).1.trim().to_owned()
    }

    /// The first top-level heading without a label such as "Tasks:", unless that leaves nothing.
    pub fn title(prose: &str) -> Option<String> {
        let heading = passages::passages(prose).into_iter().find(|p| p.kind == Kind::Heading(1))?;
        let (label, rest) = heading.text.split_once(':').unwrap_or((&heading.text, ""));
        let is_label = TITLE_LABELS.contains(&label.to_lowercase().as_str());
        let title = if is_label { rest.trim() } else { &heading.text };
        (!title.is_empty()).then(|| title.to_owned())
    }

    /// The front matter, with its fences. Without any file it has a placeholder for one.
    pub fn front_matter(&self, tier: Tier) -> String {
        let mut text = format!("---\ntier: {tier}\nslices:\n");
        let slices = self.slices(tier);
        let mut after = String::new();
        for (id, files) in &slices {
            text += &format!("  - id: \"{id}\"\n{after}    files:\n");
            text.extend(files.iter().map(|file| format!("      - {}\n", quoted(file.as_str()))));
            after = format!("    after: [\"{id}\"]\n");
        }
        if slices.is_empty() {
            let place = if self.work.has_ticked_tasks { "no open task" } else { "no step" };
            text += &format!("  - id: main\n    files: [path/to/file] # {place} names a file\n");
        }
        text + "---\n"
    }

    /// A `TODO:` paragraph for each thing that the slices lack. It is empty if they lack nothing.
    pub fn gaps(&self) -> String {
        let phases = || self.work.phases.iter();
        // If no phase names a file, the one slice of the whole plan serves them all.
        let has_slices = phases().any(|phase| !phase.files.is_empty() && !phase.heading.is_empty());
        let steps = phases().filter(|phase| has_slices && phase.lacks_files).map(
            |Phase { heading, .. }| {
                format!("\nTODO: \"{heading}\" names no files; give it a slice if it writes any.\n")
            },
        );
        let is_placed = |name: &str| {
            let ending = format!("/{name}");
            phases().flat_map(|phase| &phase.files).any(|file| file.as_str().ends_with(&ending))
        };
        let names = self.work.unclear.iter().filter(|name| !is_placed(name)).map(|name| {
            format!("\nTODO: the folder of `{name}` is unclear; add its path to a slice.\n")
        });
        steps.chain(names).collect()
    }

    fn slices(&self, tier: Tier) -> Vec<(String, Vec<&Pattern>)> {
        let phases: Vec<_> = self.work.phases.iter().filter(|p| !p.files.is_empty()).collect();
        if tier == Tier::Patch && !phases.is_empty() {
            let files: BTreeSet<_> = phases.iter().flat_map(|phase| &phase.files).collect();
            return vec![("main".into(), files.into_iter().collect())];
        }
        let mut taken = BTreeSet::new();
        let slices = phases.iter().zip(1..).map(|(phase, position)| {
            let mut id = match phase.heading.as_str() {
                "" if phases.len() == 1 => "main".to_owned(),
                "" => "other-files".to_owned(),
                heading => id_for(heading),
            };
            while !taken.insert(id.clone()) {
                id = format!("{id}-{position}");
            }
            (id, phase.files.iter().collect())
        });
        slices.collect()
    }
}

/// The first words of a phase's heading, without its number and any remark after them.
fn id_for(heading: &str) -> String {
    let title = headings::numbering(heading).map_or(heading, |(_, title)| title);
    let title = title.split(" (").next().unwrap_or_default();
    // "User Story 1 - Sign up" is better known by its name, and a path by its last part.
    let mut parts = title.trim_start_matches(DASHES).split(" — ").flat_map(|t| t.split(" - "));
    let title = parts.find(|part| !part.starts_with("User Story ")).unwrap_or(title);
    let title: Vec<_> = title.split(' ').filter_map(|word| word.rsplit('/').next()).collect();
    let mut words = headings::words(&title.join(" "));
    words.retain(|word| !headings::is_among(word, "a an the and to of for with"));
    if words.is_empty() {
        words = headings::words(heading);
    }
    words.truncate(4);
    while words.len() > 1 && words.join("-").len() > LONGEST_ID {
        words.pop();
    }
    let id = words.join("-");
    let fitting = id.char_indices().take_while(|(at, _)| *at < LONGEST_ID).map(|(_, c)| c);
    fitting.filter(|c| c.is_alphanumeric() || *c == '-').collect()
}

fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('"', "\\\""))
}
