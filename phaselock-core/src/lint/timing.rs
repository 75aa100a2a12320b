//! When a finding is due. An unused import or a missing class is normal in unfinished work.

use phaselock_lint::{Due, Finding, Stage};
use phaselock_slice::{Pattern, Progress, Schedule};

/// The files that the plan may still create.
pub fn upcoming(schedule: &Schedule, stage: Stage) -> Vec<Pattern> {
    let is_ahead = |progress| {
        progress == Progress::Pending || (progress == Progress::Open && stage == Stage::Write)
    };
    schedule
        .slices()
        .filter(|(_, progress)| is_ahead(*progress))
        .flat_map(|(slice, _)| slice.files.clone())
        .collect()
}

/// Whether a finding is reported at this stage, or put off until later work can settle it.
pub fn is_due(finding: &Finding, stage: Stage, upcoming: &[Pattern]) -> bool {
    match finding.due {
        Due::SliceEnd => stage == Stage::SliceDone,
        Due::OnceCreated => !upcoming
            .iter()
            .any(|file| file.as_str() != finding.path && may_provide(file, &finding.message)),
        _ => true,
    }
}

/// Whether a planned file may supply what a message says is missing. The guess is by name: the
/// message mentions the file, or the folder of its wildcard.
fn may_provide(file: &Pattern, message: &str) -> bool {
    let squeezed = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let names = file
        .as_str()
        .rsplit('/')
        .filter(|part| !part.contains(['*', '?', '{']))
        .filter_map(|part| part.split('.').next());
    let mut names = names.filter(|name| !matches!(*name, "__init__" | "index" | "mod"));
    let mut words = message.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    match names.next() {
        Some(name) if !(file.is_wildcard() && matches!(name, "src" | "lib" | "app")) => {
            words.any(|word| squeezed(word) == squeezed(name))
        }
        _ => true,
    }
}
