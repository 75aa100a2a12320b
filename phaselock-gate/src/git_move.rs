//! Whether a switch or a stash would take Phaselock's own files out of the work tree.

use crate::{Denial, shell::Stash};

/// Where git keeps Phaselock's config.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConfigInGit {
    /// It is in the current commit.
    #[default]
    Committed,
    /// It is only in git's index, or the command adds it there.
    Staged,
    /// Git does not know it.
    Untracked,
    /// It is not in the work tree, so a stash cannot take it.
    Absent,
}

/// What a git command would do, as far as that concerns the guard.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GitMove {
    /// A revision that the command switches to, and that has no Phaselock config.
    pub unguarded_target: Option<String>,
    /// The most that the command stashes.
    pub stash: Option<Stash>,
    /// Where the config is before the command.
    pub config: ConfigInGit,
}

/// Denies a git command that would switch the guard off.
pub fn decide_git_move(git_move: &GitMove) -> Result<(), Denial> {
    let deny = |reason: &str, next| Err(Denial::new("guard-off", reason, next));
    match (&git_move.unguarded_target, git_move.stash, git_move.config) {
        (Some(name), _, ConfigInGit::Committed) => deny(
            &format!(
                "`{name}` is older than Phaselock in this project, so switching to it would turn \
                 the guard off."
            ),
            "ask the person to merge the commit that adds .phaselock into it.",
        ),
        (_, Some(Stash::Ignored), _) => deny(
            "stashing ignored files would take Phaselock's records with them.",
            "stash without `--all`.",
        ),
        (_, Some(_), ConfigInGit::Staged) | (_, Some(Stash::Untracked), ConfigInGit::Untracked) => {
            deny(
                "Phaselock's files are not committed yet, so this stash would turn the guard off.",
                "ask the person to commit .phaselock and the hook settings.",
            )
        }
        _ => Ok(()),
    }
}
