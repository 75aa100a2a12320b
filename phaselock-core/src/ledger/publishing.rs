//! What a commit or a push would take along that nobody has answered for.

use std::collections::BTreeSet;

use phaselock_gate::shell::Analysis;
use phaselock_slice::Progress;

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

/// The queued slices that this push could take along: those of the checked-out branch or of one
/// that its text names, and those whose files are in the commits to be pushed.
pub fn queued(project: &Project, state: &State, text: &str) -> Result<Vec<String>> {
    let parents = parent::state(project, state);
    let all = [state].into_iter().chain(&parents).map(|state| &state.decisions);
    let plans = all.flat_map(|decisions| decisions.plans.iter().chain(&decisions.revoked));
    let plans: Vec<_> = plans.filter(|plan| plan.queued().next().is_some()).collect();
    if plans.is_empty() {
        return Ok(Vec::new());
    }
    let words: Vec<_> = text.split(|c: char| c.is_whitespace() || "'\":+;&|".contains(c)).collect();
    let means_all =
        |word: &&str| word.contains('*') || ["--all", "--mirror", "--branches"].contains(word);
    let mut branches = project.git().branches()?;
    branches.retain(|branch| {
        words.iter().any(|word| means_all(word) || word.trim_start_matches("refs/heads/") == branch)
    });
    let mut log =
        vec!["log", "-z", "--name-only", "--no-renames", "--relative", "--format=", "HEAD"];
    log.extend(branches.iter().map(String::as_str).chain(["--not", "--remotes", "--"]));
    let unpushed = project.git().names(&log)?;
    let is_pushed = |plan: &&ActivePlan| {
        let queued = plan.schedule.slices().filter(|(_, progress)| *progress == Progress::Queued);
        let mut files = queued.flat_map(|(slice, _)| &slice.files);
        parents.is_some()
            || plan.branch == state.branch
            || plan.branch.iter().any(|branch| branches.contains(branch))
            || files.any(|file| unpushed.iter().any(|path| file.matches(path.trim_start())))
    };
    Ok(plans.into_iter().filter(is_pushed).flat_map(ActivePlan::queued).cloned().collect())
}
