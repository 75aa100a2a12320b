//! Reads a Bash or PowerShell command for what it writes, without running it.
//!
//! A command whose writes cannot be worked out is reported as opaque, never as harmless.
//!
//! ```
//! use phaselock_gate::shell::Shell;
//!
//! let shell = Shell::new(std::path::Path::new("/shop"));
//! assert!(shell.analyse("grep -n '>' app.py >&2")?.only_reads());
//! let edit = shell.analyse("cd src && sed -i s/a/b/ app.py")?;
//! assert!(edit.writes[0].path.ends_with("src/app.py"));
//! assert!(shell.analyse("python3 fix.py")?.opaque);
//! # Ok::<(), phaselock_gate::shell::OverLimit>(())
//! ```

mod arguments;
mod calls;
mod containers;
mod documents;
mod fetching;
mod files;
mod git;
mod packages;
mod patch;
mod paths;
mod powershell;
mod programs;
mod redirects;
mod scripts;
mod signing;
mod viewers;
mod walk;
mod words;
mod wrappers;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use patch::{PatchedFile, agent_patch};
pub use signing::Committing;
use walk::Language;

/// The longest command that is analysed, in bytes.
pub const LONGEST_COMMAND: usize = 1 << 20;
/// The deepest nesting of substitutions, groups and wrappers that is analysed.
pub const DEEPEST_NESTING: usize = 32;

/// A command is past one of the stated limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OverLimit {
    /// See [`LONGEST_COMMAND`].
    #[error("the command is over the length limit of 1 MiB")]
    Length,
    /// See [`DEEPEST_NESTING`].
    #[error("the command is over the nesting limit of {DEEPEST_NESTING} levels")]
    Nesting,
}

/// What happens to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Effect {
    /// The file is created or changed.
    Edit,
    /// The file is removed.
    Remove,
    /// The folder is removed. Its files that git does not ignore are listed too.
    RemoveFolder,
}

/// How much a stash takes. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stash {
    /// Changes to tracked files.
    Tracked,
    /// Untracked files.
    Untracked,
    /// Ignored files.
    Ignored,
}

/// A write that shows in the command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Write {
    /// The absolute path, with links resolved.
    pub path: PathBuf,
    /// What happens to it.
    pub effect: Effect,
}

/// One call of a program. A wrapper and the program that it runs are a call each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The program and its arguments. A zero byte stands for text that is known only at run time.
    pub words: Vec<String>,
    /// What it reads on stdin, where the command shows that.
    pub input: Option<Arc<str>>,
}

/// A folder that a container shares with this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mount {
    /// Its absolute path on this machine.
    pub here: PathBuf,
    /// Its path in the container.
    pub there: PathBuf,
}

impl Mount {
    /// The folder `here`, which the container sees as `there`.
    pub fn new(here: impl Into<PathBuf>, there: impl Into<PathBuf>) -> Self {
        Self { here: here.into(), there: there.into() }
    }
}

/// What a command does, as far as its text and the files around it tell.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Analysis {
    /// The writes that the command's text shows.
    pub writes: Vec<Write>,
    /// The command may also make writes that its text does not show.
    pub opaque: bool,
    /// The command writes something, if only scratch files or git's own records.
    pub has_effects: bool,
    /// The command commits or pushes.
    pub publishes: bool,
    /// The command pushes.
    pub pushes: bool,
    /// The command makes git change the work tree, as a switch, stash, pull, merge or rebase does.
    pub moves_tree: bool,
    /// The revisions that the command switches to.
    pub switches_to: Vec<String>,
    /// The widest kind of stash that the command makes.
    pub stashes: Option<Stash>,
    /// It brings changes back from the stash.
    pub applies_stash: bool,
    /// It has git print a file as it once was, which a redirection can write over newer work.
    pub prints_old_content: bool,
    /// The command runs `git add`.
    pub stages: bool,
    /// The files and folders that it stages or commits by name. `/` stands for all.
    pub staged_paths: Vec<PathBuf>,
    /// It stages every tracked file, as `git commit -a` does.
    pub stages_tracked: bool,
    /// It has git overwrite or remove files of the work tree, by name.
    pub overwrites_with_git: bool,
    /// It installs packages or git hooks, and so may set up the project's own git hooks.
    pub installs: bool,
    /// The command names the folder [`Shell::secret`], or a file in it.
    pub reads_secret: bool,
    /// The arguments of each `phaselock` call in the command.
    pub phaselock: Vec<Vec<String>>,
    /// The folders that the command enters.
    pub folders: Vec<PathBuf>,
    /// The names of files that its package tools usually write, such as `composer.lock`.
    pub usual_outputs: Vec<&'static str>,
    /// The programs that it calls, through wrappers and containers too.
    pub calls: Vec<Call>,
}

impl Analysis {
    /// Whether every part is a known reader.
    pub fn only_reads(&self) -> bool {
        !self.opaque && !self.has_effects
    }
}

/// Runs a read-only git command in a folder, and gives its output if it succeeded.
pub type Git<'a> = &'a (dyn Fn(&Path, &[&str]) -> Option<String> + Sync);

/// Where a command would run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Shell<'a> {
    /// The working folder; absolute.
    pub cwd: &'a Path,
    /// Variables whose values are known, such as `HOME`.
    pub variables: Vec<(String, String)>,
    /// A folder that must not be read.
    pub secret: Option<&'a Path>,
    /// Asks git which files a pathspec or a folder holds. If it gives no answer, commands that
    /// depend on one are opaque.
    pub git: Git<'a>,
    /// Gives the folder that the container of a working folder shares. If it gives none, the
    /// working folder is taken to be `/var/www/html`.
    pub mount: &'a (dyn Fn(&Path) -> Option<Mount> + Sync),
}

impl<'a> Shell<'a> {
    /// A shell that knows only its folder.
    pub fn new(cwd: &'a Path) -> Self {
        Self { cwd, variables: Vec::new(), secret: None, git: &|_, _| None, mount: &|_| None }
    }

    /// Analyses one command line or script of Bash.
    pub fn analyse(&self, command: &str) -> Result<Analysis, OverLimit> {
        self.analyse_as(Language::Bash, command)
    }

    /// Analyses one command line or script of PowerShell.
    pub fn analyse_powershell(&self, command: &str) -> Result<Analysis, OverLimit> {
        self.analyse_as(Language::PowerShell, command)
    }

    fn analyse_as(&self, language: Language, command: &str) -> Result<Analysis, OverLimit> {
        // The parser recurses, so a long command gets a stack to match.
        const SHORT: usize = 400;
        const STACK_FOR_A_BYTE: usize = 1024;
        if command.len() > LONGEST_COMMAND {
            return Err(OverLimit::Length);
        } else if command.len() <= SHORT {
            return walk::analyse(self, command, language);
        }
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size((8 << 20) + command.len() * STACK_FOR_A_BYTE);
            let thread = thread.spawn_scoped(scope, || walk::analyse(self, command, language));
            thread
                .map_err(|_| OverLimit::Length)?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// A placeholder, inside a word, for text that is known only once the command runs.
const UNKNOWN: &str = "\0";

fn is_known(word: &str) -> bool {
    !word.contains('\0')
}

fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
