//! The files before the work, and what the linters found in them. It is consulted only when there
//! are findings, to tell the new ones from the old.

use std::sync::OnceLock;

use phaselock_lint::{Finding, Job, Run, anchor};
use tempfile::TempDir;

use crate::{
    error::Result,
    project::Project,
    sys::files,
    text::{json, short_digest},
    tree::{
        checkout, compare,
        snapshot::{self, Snapshot},
        version::{self, Version},
    },
};

pub struct Earlier<'a> {
    project: &'a Project,
    /// Findings that an earlier slice put off. They are reported again, although they are not new.
    pub owed: &'a [Finding],
    id: String,
    snapshot: OnceLock<Snapshot>,
    mirror: OnceLock<TempDir>,
    deleted: OnceLock<Vec<(String, Version)>>,
}

fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl<'a> Earlier<'a> {
    /// The files as in the saved snapshot with this id, which is loaded only when needed.
    pub fn saved(project: &'a Project, id: &str) -> Self {
        Self {
            project,
            owed: &[],
            id: id.to_owned(),
            snapshot: OnceLock::new(),
            mirror: OnceLock::new(),
            deleted: OnceLock::new(),
        }
    }

    pub fn of(project: &'a Project, snapshot: Snapshot) -> Self {
        let id = short_digest(json(&snapshot));
        Self { snapshot: snapshot.into(), ..Self::saved(project, &id) }
    }

    pub fn snapshot(&self) -> Result<&Snapshot> {
        once(&self.snapshot, || snapshot::load(self.project, &self.id))
    }

    /// Drops the findings that are in `old`, except those that are owed.
    pub fn only_new(&self, found: Vec<Finding>, mut old: Vec<Finding>) -> Vec<Finding> {
        old.retain(|old| {
            !self.owed.iter().any(|owed| (&owed.path, &owed.message) == (&old.path, &old.message))
        });
        phaselock_lint::only_new(found, &old)
    }

    fn cache(&self, tool: &str, path: &str) -> std::path::PathBuf {
        self.project.local("earlier").join(&self.id).join(short_digest(format!("{tool}\0{path}")))
    }

    /// The file's text before the work. For a file that was moved, this is its text at the old
    /// path.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let cache = self.cache("", path);
        if let Some(text) =
            files::read(&cache)?.and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            return Ok(text);
        }
        let version = checkout::versions(self.project, self.snapshot()?, [path.to_owned()].into())?
            .remove(path)
            .flatten();
        let Some(version) = version else { return self.moved_here(path) };
        let text = version::text(self.project, Some(&version));
        files::write(&cache, json(&text)).map(|()| text)
    }

    /// What the rules' checks find in the file's earlier text. They are asked once for all the
    /// writes to a file, and again at `slice done`.
    pub fn checked(
        &self,
        path: &str,
        may_reuse: bool,
        check: impl FnOnce() -> Result<Vec<Finding>>,
    ) -> Result<Vec<Finding>> {
        let cache = self.cache("phaselock", path);
        let stored = files::read(&cache)?.filter(|_| may_reuse);
        let stored =
            stored.and_then(|bytes| serde_json::from_slice::<Vec<(Finding, _)>>(&bytes).ok());
        if let Some(stored) = stored {
            let anchored = |(mut finding, anchor): (Finding, _)| {
                finding.anchor = anchor;
                finding
            };
            return Ok(stored.into_iter().map(anchored).collect());
        }
        let found = check()?;
        let with_anchors: Vec<_> = found.iter().map(|finding| (finding, &finding.anchor)).collect();
        files::write(&cache, json(&with_anchors)).map(|()| found)
    }

    /// The text of a deleted file that shares most of this file's lines. The file is then taken as
    /// moved, so that its old findings do not count as new.
    fn moved_here(&self, path: &str) -> Result<Option<String>> {
        let deleted = once(&self.deleted, || {
            let changes = compare::changes_since(self.project, self.snapshot()?)?
                .into_iter()
                .filter(|change| change.after.is_none());
            Ok(changes.filter_map(|change| Some((change.path, change.before?))).take(100).collect())
        })?;
        let now = files::read_source(&self.project.root.join(path)).unwrap_or_default();
        let lines: std::collections::HashSet<_> = now.lines().collect();
        let same_kind =
            deleted.iter().filter(|(old, _)| old.rsplit('.').next() == path.rsplit('.').next());
        let texts = same_kind.filter_map(|(_, version)| version::text(self.project, Some(version)));
        let shared =
            texts.map(|text| (text.lines().filter(|line| lines.contains(line)).count(), text));
        let found = shared
            .max()
            .filter(|(count, text)| 2 * count > text.lines().count().max(now.lines().count()));
        let text = found.map(|(_, text)| text);
        // "No earlier text" is cached too, so that a new file does not cost a `git status` on every
        // write.
        if text.is_some() || deleted.is_empty() {
            files::write(&self.cache("", path), json(&text))?;
        }
        Ok(text)
    }

    /// Those of the job's findings that it did not have before the work.
    pub fn new_findings(
        &self,
        job: &Job,
        mut found: Vec<Finding>,
        may_reuse: bool,
    ) -> Result<Vec<Finding>> {
        let (in_mirror, mut new) = (OnceLock::new(), Vec::new());
        found.sort_by(|a, b| a.path.cmp(&b.path));
        for found in found.chunk_by_mut(|a, b| a.path == b.path) {
            let path = found[0].path.clone();
            anchor(
                &mut *found,
                &files::read_source(&self.project.root.join(&path)).unwrap_or_default(),
            );
            let Some(text) = self.text(&path)? else {
                new.extend_from_slice(found);
                continue;
            };
            let old = self.old_findings(job, &path, &text, may_reuse, &in_mirror)?;
            let is_usable =
                old.as_ref().is_some_and(|old| !old.iter().any(Finding::is_syntax_error));
            let mut old = old.unwrap_or_default();
            anchor(&mut old, &text);
            if !is_usable {
                // The tool could not judge the earlier file, so a finding counts as old if its line
                // was already there.
                let was_there = |finding: &&Finding| {
                    !finding.is_syntax_error()
                        && text.lines().any(|line| line.trim() == finding.anchor[1])
                };
                old.extend(found.iter().filter(was_there).cloned());
            }
            new.extend(self.only_new(found.to_vec(), old));
        }
        Ok(new)
    }

    /// What the tool finds in the file's earlier text, or `None` if the tool could not run.
    fn old_findings(
        &self,
        job: &Job,
        path: &str,
        text: &str,
        may_reuse: bool,
        in_mirror: &OnceLock<Run>,
    ) -> Result<Option<Vec<Finding>>> {
        let cache = self.cache(job.tool(), path);
        if let Some(found) = files::read(&cache)?
            .filter(|_| may_reuse)
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            return Ok(Some(found));
        }
        let mirror = || once(&self.mirror, || checkout::mirror(self.project, self.snapshot()?));
        let run = match job.takes_content() {
            true => &job.run_on(path, text.as_bytes()),
            false => once(in_mirror, || Ok(job.run_in(&mirror()?.path().join("tree"))))?,
        };
        let is_blind =
            run.findings.iter().any(|finding| finding.is_syntax_error() && finding.path != path);
        if run.trouble().is_some() || is_blind {
            return Ok(None);
        }
        let found = run.findings.iter().filter(|finding| finding.path == path).cloned().collect();
        files::write(&cache, json(&found)).map(|()| Some(found))
    }
}
