//! What a commit or a push would take along that nobody has answered for.

use std::collections::BTreeSet;

use phaselock_gate::shell::Analysis;

use super::unreviewed;
use crate::{
    access::parent,
    error::Result,
    project::Project,
    state::{ActivePlan, State},
};

/// The changes of unknown origin that this command would commit or push. After the state was lost,
/// nobody knows what it held, so then every unreviewed file counts.
pub fn unanswered(project: &Project, state: &State, analysis: &Analysis) -> Result<Vec<String>> {
    let mut paths: BTreeSet<_> = state.decisions.unknown.keys().cloned().collect();
    if analysis.applies_stash {
        paths.extend(state.decisions.stashed_strays.iter().cloned());
    }
    if state.has_lost_records {
        let ledger = unreviewed::of_work_tree(project, state)?;
        paths.extend(ledger.unreviewed().map(|file| file.path.clone()));
    }
    let (git, paths) = (project.git(), Vec::from_iter(paths.iter().map(String::as_str)));
    let among = |words: &[&str]| git.names_for(words, &paths).map(BTreeSet::from_iter);
    let modified = among(&["ls-files", "-z", "--modified"])?;
    let untracked = among(&["ls-files", "-z", "--others"])?;
    let staged = among(&["diff", "--cached", "--name-only", "--no-renames", "--relative", "-z"])?;
    let is_taken = |path: &&str| {
        let is_in_history = || !modified.contains(*path) && !untracked.contains(*path);
        analysis.opaque
            || staged.contains(*path)
            || is_in_history()
            || (analysis.stages_tracked && modified.contains(*path))
            || analysis.staged_paths.iter().any(|place| project.file(path).starts_with(place))
    };
    Ok(paths.iter().copied().filter(is_taken).map(str::to_owned).collect())
}

/// The queued slices that this push could take along: those of the checked-out branch, and of any
/// other that its text names or may mean.
pub fn queued(project: &Project, state: &State, text: &str) -> Vec<String> {
    let words: Vec<_> = text.split(|c: char| c.is_whitespace() || "'\":+;&|".contains(c)).collect();
    let is_meant = |branch: &String| {
        let means =
            |word: &&str| word.trim_start_matches("refs/heads/") == branch || word.contains('*');
        words.iter().any(|word| means(word) || ["--all", "--mirror", "--branches"].contains(word))
    };
    let is_pushed =
        |plan: &&ActivePlan| plan.branch == state.branch || plan.branch.iter().any(is_meant);
    let parents = parent::plan(project, state);
    let plans = state.decisions.plans.iter().filter(is_pushed).chain(&parents);
    plans.flat_map(ActivePlan::queued).cloned().collect()
}
