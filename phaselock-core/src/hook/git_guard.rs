//! Gathers the facts by which the gate judges a switch or a stash.

use phaselock_gate::{ConfigInGit, Denial, GitMove, decide_git_move, shell::Analysis};

use crate::{layout::CONFIG, project::Project, sys::git::Git};

/// Denies a git command that would take the config or the local state out of the work tree.
pub fn check(project: &Project, analysis: &Analysis) -> std::result::Result<(), Denial> {
    let git = project.git();
    let lacks_config = |name: &&String| {
        commit_named(git, name).is_some_and(|commit| git.show(&commit, CONFIG).is_none())
    };
    let mut git_move = GitMove::default();
    git_move.unguarded_target = analysis.switches_to.iter().find(lacks_config).cloned();
    git_move.stash = analysis.stashes;
    // Most commands do neither, and need not wait for git.
    if git_move.unguarded_target.is_some() || git_move.stash.is_some() {
        git_move.config = match () {
            () if git.show("HEAD", CONFIG).is_some() => ConfigInGit::Committed,
            () if project.fault.is_some() => ConfigInGit::Absent,
            () if analysis.stages || git.show("", CONFIG).is_some() => ConfigInGit::Staged,
            () => ConfigInGit::Untracked,
        };
    }
    decide_git_move(&git_move)
}

/// `git switch NAME` also finds a branch that only a remote has.
fn commit_named(git: Git, name: &str) -> Option<String> {
    let pattern = format!("refs/remotes/*/{name}");
    let on_a_remote =
        || git.line(&["for-each-ref", "--count=1", "--format=%(objectname)", &pattern]);
    git.commit(name).or_else(|_| on_a_remote()).ok().filter(|id| !id.is_empty())
}
