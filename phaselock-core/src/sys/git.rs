//! Asks git about a repository, by running it or by reading files in `.git`.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::{files, platform};
use crate::{
    error::{Error, Result},
    text::{bytes_of, names_in},
};

#[derive(Clone, Copy)]
pub struct Git<'a> {
    folder: &'a Path,
    index: Option<&'a Path>,
}

impl<'a> Git<'a> {
    pub fn at(folder: &'a Path) -> Self {
        Self { folder, index: None }
    }

    /// Makes git use this index file in place of the repository's own.
    pub fn with_index(self, index: &'a Path) -> Self {
        Self { index: Some(index), ..self }
    }

    /// Runs git. It is an error only if git could not be started.
    fn attempt(self, words: &[&str], input: &[u8]) -> Result<std::process::Output> {
        let mut command = Command::new("git");
        command
            .arg("--no-optional-locks")
            .args(words.iter().map(|word| platform::path_of(word)))
            .current_dir(self.folder)
            .env("LC_ALL", "C");
        // Inside a git hook, these variables would point git at the caller's repository and index.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"] {
            command.env_remove(name);
        }
        command.envs(self.index.map(|index| ("GIT_INDEX_FILE", index)));
        let cannot_run =
            |error| Error::Git(format!("could not run in {}: {error}", self.folder.display()));
        if input.is_empty() {
            return command.output().map_err(cannot_run);
        }
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().map_err(cannot_run)?;
        std::thread::scope(|scope| {
            let stdin = child.stdin.take();
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(cannot_run)
        })
    }

    /// Runs git with `input` on stdin, and gives its stdout. A non-zero exit is an error.
    pub fn feed(self, words: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(words, input)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(Error::Git(format!(
            "{} failed: {}",
            words[0],
            String::from_utf8_lossy(&output.stderr).trim()
        )))
    }

    /// Runs git, and gives its output as text.
    pub fn text(self, words: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.feed(words, &[])?).into_owned())
    }

    /// Runs git, and gives its output without the final newline.
    pub fn line(self, words: &[&str]) -> Result<String> {
        Ok(self.text(words)?.trim_end().to_owned())
    }

    /// Runs a git command that has `-z` among its words, and splits the output into names.
    pub fn names(self, words: &[&str]) -> Result<Vec<String>> {
        Ok(names_in(&self.feed(words, &[])?))
    }

    /// The files that git tracks, and the untracked ones that it does not ignore, sorted.
    pub fn files(self) -> Result<Vec<String>> {
        let mut files =
            self.names(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// Those of the paths that git ignores.
    pub fn ignored<'p>(self, paths: impl Iterator<Item = &'p str>) -> Result<BTreeSet<String>> {
        let mut ignored = BTreeSet::new();
        // A nested repository or a submodule has ignore rules of its own.
        let mut inputs = BTreeMap::<_, String>::new();
        for path in paths {
            let prefix = self.repository_of(path);
            // Without the `./`, git would read a leading colon as a special pathspec.
            *inputs.entry(prefix).or_default() += &format!("./{}\0", &path[prefix.len()..]);
            if !prefix.is_empty()
                && Git::at(self.folder).text(&["check-ignore", "--", prefix]).is_ok()
            {
                ignored.insert(path.to_owned());
            }
        }
        for (prefix, input) in inputs {
            let output = Git::at(&self.folder.join(prefix))
                .attempt(&["check-ignore", "-z", "--stdin"], &bytes_of(&input))?;
            ignored.extend(
                names_in(&output.stdout)
                    .iter()
                    .map(|path| format!("{prefix}{}", path.trim_start_matches("./"))),
            );
        }
        Ok(ignored)
    }

    /// The folder of the innermost nested repository that holds `path`, or "" if there is none.
    pub fn repository_of(self, path: &str) -> &str {
        let mut folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]);
        folders.find(|folder| self.folder.join(folder).join(".git").exists()).unwrap_or_default()
    }

    /// The files that have unresolved merge conflicts.
    pub fn conflicted(self) -> Result<BTreeSet<String>> {
        let entries = self.names(&["ls-files", "-z", "--unmerged"])?;
        Ok(entries.iter().filter_map(|entry| Some(entry.split_once('\t')?.1.to_owned())).collect())
    }

    /// Whether a merge or the like is under way, found without starting git. `AUTO_MERGE` is listed
    /// because it is the only trace of a stash that applied with conflicts.
    pub fn may_have_conflicts(self) -> bool {
        let signs = ["AUTO_MERGE", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        // The reftable format keeps most of these out of sight, so there git must be asked.
        let mut signs = signs.into_iter().chain(["reftable"]);
        self.own_folder().is_some_and(|folder| signs.any(|sign| folder.join(sign).exists()))
    }

    /// The id of the commit that a revision names.
    pub fn commit(self, revision: &str) -> Result<String> {
        let found = self.line(&[
            "rev-parse",
            "-q",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        found.map_err(|_| {
            let repair = match self.has_cut_history() {
                true => "this clone is shallow, so fetch the full history of that branch",
                false => "in CI, fetch the full history",
            };
            Error::Invalid(format!("git knows no commit `{revision}`; {repair}"))
        })
    }

    /// Whether this is a shallow clone.
    pub fn has_cut_history(self) -> bool {
        self.common_folder().is_some_and(|folder| folder.join("shallow").exists())
    }

    /// The text of a file in a revision. `path` is relative to this folder.
    pub fn show(self, revision: &str, path: &str) -> Option<String> {
        self.text(&["cat-file", "blob", &format!("{revision}:./{path}")]).ok()
    }

    /// The root of the work tree.
    pub fn top(self) -> Option<&'a Path> {
        self.folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// This work tree's `.git` folder.
    pub fn own_folder(self) -> Option<PathBuf> {
        let top = self.top()?;
        let link = std::fs::read_to_string(top.join(".git")).ok();
        Some(top.join(
            link.as_deref().and_then(|link| link.strip_prefix("gitdir:")).map_or(".git", str::trim),
        ))
    }

    /// The `.git` folder that all work trees share.
    pub fn common_folder(self) -> Option<PathBuf> {
        let own = self.own_folder()?;
        let link = std::fs::read_to_string(own.join("commondir")).unwrap_or_default();
        Some(phaselock_gate::path::resolve(&own.join(link.trim()), true))
    }

    /// The checked-out branch; none during a rebase or on a detached head.
    pub fn branch(self) -> Option<String> {
        let head = std::fs::read_to_string(self.own_folder()?.join("HEAD")).ok()?;
        match head.trim().strip_prefix("ref: refs/heads/")? {
            // A repository in the reftable format keeps only a placeholder in `HEAD`.
            ".invalid" => self.line(&["symbolic-ref", "-q", "--short", "HEAD"]).ok(),
            branch => Some(branch.to_owned()),
        }
    }

    /// The commits of the stash, the newest first.
    pub fn stashes(self) -> Vec<String> {
        let Some(folder) = self.common_folder() else { return Vec::new() };
        if folder.join("reftable").exists() {
            let listed = self.text(&["stash", "list", "--format=%H"]).unwrap_or_default();
            return listed.lines().map(str::to_owned).collect();
        }
        let log = files::read_source(&folder.join("logs/refs/stash")).unwrap_or_default();
        log.lines().rev().filter_map(|line| Some(line.split(' ').nth(1)?.to_owned())).collect()
    }

    /// The files that differ between two revisions, or between one and the work tree. None, if git
    /// does not know a revision.
    pub fn differing(self, revisions: &[&str]) -> BTreeSet<String> {
        let flags = ["diff", "--name-only", "--no-renames", "--relative", "-z"];
        self.names(&[&flags, revisions, &["--"]].concat()).into_iter().flatten().collect()
    }

    /// Runs a command on each of many paths, a batch at a time, and joins the `-z` output.
    pub fn names_for(self, words: &[&str], paths: &[&str]) -> Result<Vec<String>> {
        let run = |paths| self.names(&[&["--literal-pathspecs"], words, &["--"], paths].concat());
        // A command line on Windows holds 32,767 characters.
        let most = if cfg!(windows) { 100 } else { 200 };
        Ok(paths.chunks(most).map(run).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether git takes notice of the executable bit here.
    pub fn tracks_modes(self) -> bool {
        !self.line(&["config", "--bool", "core.fileMode"]).is_ok_and(|value| value == "false")
    }

    /// The names of local and remote branches.
    pub fn branches(self) -> Result<BTreeSet<String>> {
        let refs =
            self.text(&["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"])?;
        let name = |full: &str| {
            let name = full.strip_prefix("refs/heads/").or_else(|| full.splitn(4, '/').nth(3));
            name.map(str::to_owned)
        };
        Ok(refs.lines().filter_map(name).collect())
    }
}
