//! What changed between two snapshots, and how files were in the earlier one.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Snapshot, Version, version, watched};
use crate::{
    error::{Error, Result},
    git::Git,
    project::Project,
    text::slashed,
};

/// More names than this are not put on a command line.
const MOST_ARGUMENTS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl Project<'_> {
    /// Paths that may have changed, found without reading any old content.
    pub fn candidates(&self, before: &Snapshot, after: &Snapshot) -> Result<BTreeSet<String>> {
        let differs = |path: &&String| {
            let [old, new] = [before, after]
                .map(|snapshot| snapshot.files.get(*path).map(|entry| &entry.version));
            old != new
        };
        let mut paths: BTreeSet<_> =
            before.files.keys().chain(after.files.keys()).filter(differs).cloned().collect();
        for prefix in before.heads.keys().chain(after.heads.keys()).collect::<BTreeSet<_>>() {
            let folder = self.root.join(prefix);
            let git = Git::at(&folder);
            let names = match [before, after].map(|snapshot| self.head_of(snapshot, prefix)) {
                [old, new] if old == new => continue,
                // A nested repository that was removed cannot be asked.
                _ if !prefix.is_empty() && !folder.join(".git").exists() => continue,
                [Some(old), Some(new)] => git.names(&[
                    "diff-tree",
                    "-r",
                    "-z",
                    "--name-only",
                    "--no-renames",
                    "--relative",
                    &old,
                    &new,
                ])?,
                [old, new] => git.names(&[
                    "ls-tree",
                    "-r",
                    "-z",
                    "--name-only",
                    &old.or(new).unwrap_or_default(),
                ])?,
            };
            paths.extend(names.iter().map(|name| format!("{prefix}{name}")));
        }
        Ok(paths)
    }

    /// `after` must be of the present.
    pub fn changes(
        &self,
        before: &Snapshot,
        after: &Snapshot,
        paths: BTreeSet<String>,
    ) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for (path, old) in self.versions(before, paths)? {
            let new = after
                .files
                .get(&path)
                .map_or_else(|| self.present(&path), |entry| Ok(entry.version.clone()))?;
            let was_only_hidden = old.is_none() && before.ignores(&path);
            let is_routine = || {
                self.content(new.as_ref()).is_ok_and(|new| {
                    watched::means_the_same(&path, || self.content(old.as_ref()).ok(), &new)
                })
            };
            if old != new
                && !was_only_hidden
                && !(crate::standing::is_protected(&path) && is_routine())
            {
                changes.push(Change { path, before: old, after: new });
            }
        }
        Ok(changes)
    }

    pub fn changes_since(&self, before: &Snapshot) -> Result<Vec<Change>> {
        let now = self.snapshot()?;
        self.changes(before, &now, self.candidates(before, &now)?)
    }

    /// The files as they were. Git checks out those that were clean, so that its filters apply.
    pub fn versions(
        &self,
        snapshot: &Snapshot,
        paths: BTreeSet<String>,
    ) -> Result<BTreeMap<String, Option<Version>>> {
        let (mut versions, mut clean) =
            (BTreeMap::new(), BTreeMap::<String, BTreeSet<String>>::new());
        for path in paths {
            let entry = snapshot.files.get(&path);
            if entry.is_none() && Path::new(&path).is_relative() {
                let prefix = self.git().repository_of(&path);
                clean.entry(prefix.to_owned()).or_default().insert(path[prefix.len()..].to_owned());
            }
            versions.insert(path, entry.and_then(|entry| entry.version.clone()));
        }
        for (prefix, names) in clean {
            let Some(head) = self.head_of(snapshot, &prefix) else { continue };
            let Some(copy) = self.check_out(&self.root.join(&prefix), &head, Some(&names))? else {
                continue;
            };
            for name in names {
                versions.insert(
                    format!("{prefix}{name}"),
                    self.capture(&copy.path().join("tree").join(&name))?,
                );
            }
        }
        Ok(versions)
    }

    /// A copy of the whole project as it was, in the subfolder `tree`. Ignored files are linked in.
    pub fn mirror(&self, snapshot: &Snapshot) -> Result<TempDir> {
        let copy = snapshot
            .heads
            .get("")
            .map(|head| self.check_out(&self.root, head, None))
            .transpose()?;
        let copy = copy.flatten().map_or_else(|| self.scratch(), Ok)?;
        let tree = copy.path().join("tree");
        for (path, entry) in
            snapshot.files.iter().filter(|(path, _)| !crate::standing::is_protected(path))
        {
            // A file that has no copy is left as its commit has it.
            let _ = self.put(&tree.join(path), entry.version.as_ref());
        }
        let ignored = self.git().names(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])?;
        for path in ignored
            .iter()
            .filter(|path| !path.starts_with(".phaselock"))
            .map(|path| path.trim_end_matches('/'))
        {
            // Relative, so that it also holds inside a container.
            let depth = Path::new(&self.relative(&tree.join(path))).components().count() - 1;
            let _ = version::link(&Path::new(&"../".repeat(depth)).join(path), &tree.join(path));
        }
        Ok(copy)
    }

    pub fn scratch(&self) -> Result<TempDir> {
        self.prepare_local()?;
        let folder = self.local("scratch");
        std::fs::create_dir_all(&folder)
            .and_then(|()| tempfile::Builder::new().prefix("copy").tempdir_in(&folder))
            .map_err(Error::io(&folder))
    }

    /// A submodule that was clean stood at the commit that the project pins.
    fn head_of(&self, snapshot: &Snapshot, prefix: &str) -> Option<String> {
        snapshot.heads.get(prefix).cloned().or_else(|| {
            let pinned = format!("{}:./{}", snapshot.heads.get("")?, prefix.strip_suffix('/')?);
            self.git().line(&["rev-parse", "-q", "--verify", &pinned]).ok()
        })
    }

    /// Puts the named files of a commit, or all, into `tree` in a scratch folder; none if it has none of them.
    fn check_out(
        &self,
        folder: &Path,
        commit: &str,
        names: Option<&BTreeSet<String>>,
    ) -> Result<Option<TempDir>> {
        let git = Git::at(folder);
        let few = names
            .filter(|names| names.len() <= MOST_ARGUMENTS)
            .into_iter()
            .flatten()
            .map(String::as_str);
        let words: Vec<_> = ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"]
            .into_iter()
            .chain(few)
            .collect();
        let is_wanted = |entry: &String| {
            entry
                .split_once('\t')
                .is_some_and(|(_, name)| names.is_none_or(|names| names.contains(name)))
        };
        let entries: Vec<_> = git.names(&words)?.into_iter().filter(is_wanted).collect();
        if entries.is_empty() {
            return Ok(None);
        }
        // Git wants paths from its own top, which may lie above the project.
        let top = git.top().unwrap_or(folder);
        let inner = folder.strip_prefix(top).unwrap_or(folder);
        let from_top = |entry: &String| {
            entry
                .split_once('\t')
                .map(|(fields, name)| format!("{fields}\t{}\0", slashed(&inner.join(name))))
        };
        let copy = self.scratch()?;
        let (index, files) = (copy.path().join("index"), copy.path().join("files"));
        let git = Git::at(top).with_index(&index);
        git.feed(
            &["update-index", "-z", "--index-info"],
            entries.iter().filter_map(from_top).collect::<String>().as_bytes(),
        )?;
        git.text(&["checkout-index", "--all", &format!("--prefix={}/", slashed(&files))])?;
        std::fs::rename(files.join(inner), copy.path().join("tree")).map_err(Error::io(&files))?;
        Ok(Some(copy))
    }
}
