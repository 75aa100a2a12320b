//! Files' versions as git names them, and their content.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use phaselock_gate::SignedChange;

use super::staging;
use crate::{
    error::Result,
    project::Project,
    text::{digest, json},
    tree::diff,
};

/// `MODE BLOB`, as in a signed review; none where there is no file.
pub type GitVersion = Option<String>;

const SUBMODULE: &str = "160000";

/// Reads pairs of `:MODE MODE BLOB BLOB STATUS` and a path, from git's raw format.
pub fn raw_changes(records: &[String]) -> Vec<SignedChange> {
    records.as_chunks().0.iter().map(|[fields, path]| raw_change(fields, path)).collect()
}

fn raw_change(fields: &str, path: &str) -> SignedChange {
    let fields: Vec<_> = fields.trim().trim_start_matches(':').split(' ').collect();
    let version = |side: usize| {
        let mode = fields.get(side).filter(|mode| **mode != "000000")?;
        Some(format!("{mode} {}", fields.get(side + 2)?))
    };
    change(path, version(0), version(1))
}

pub fn change(path: &str, before: GitVersion, after: GitVersion) -> SignedChange {
    let mut change = SignedChange::default();
    (change.path, change.before, change.after) = (path.to_owned(), before, after);
    change
}

pub fn mode_of(version: &str) -> &str {
    version.split(' ').next().unwrap_or_default()
}

/// Whether it is a file with content, and no link or submodule.
pub fn is_regular(version: &str) -> bool {
    version.starts_with("100")
}

/// Reads versions' content from git, many in one call, and remembers it.
pub struct Blobs<'a> {
    project: &'a Project,
    known: RefCell<HashMap<String, Option<Rc<[u8]>>>>,
}

impl<'a> Blobs<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, known: RefCell::default() }
    }

    /// None if git does not have it: a review may name a version that was never committed.
    pub fn content(&self, version: &str) -> Option<Rc<[u8]>> {
        self.load([version]).ok()?;
        self.known.borrow().get(version)?.clone()
    }

    pub fn load<'v>(&self, versions: impl IntoIterator<Item = &'v str>) -> Result<()> {
        let mut known = self.known.borrow_mut();
        let mut wanted = Vec::new();
        for version in versions {
            // The id goes to git as a line of input, and a gate file may hold any text.
            let parts =
                version.split_once(' ').filter(|(_, id)| id.chars().all(|c| c.is_ascii_hexdigit()));
            match parts.filter(|_| !known.contains_key(version)) {
                Some((SUBMODULE, id)) => drop(known.insert(
                    version.into(),
                    Some(format!("Subproject commit {id}\n").as_bytes().into()),
                )),
                Some((_, id)) => wanted.push((version, id)),
                None => {}
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let input: String = wanted.iter().flat_map(|(_, id)| [id, "\n"]).collect();
        let output = self.project.git().feed(&["cat-file", "--batch"], input.as_bytes())?;
        let mut rest = &output[..];
        known.extend(
            wanted.into_iter().map(|(version, _)| (version.into(), next_object(&mut rest))),
        );
        Ok(())
    }

    /// Makes the work tree's side of these changes readable. Git has not stored what is not staged.
    pub fn load_work_tree<'c>(
        &self,
        files: impl Iterator<Item = (&'c str, &'c GitVersion)>,
    ) -> Result<()> {
        let files: Vec<_> = files.filter_map(|(path, now)| Some((path, now.as_deref()?))).collect();
        self.load(files.iter().map(|(_, now)| *now))?;
        let (paths, missing): (Vec<_>, Vec<_>) =
            files.into_iter().filter(|(_, now)| self.content(now).is_none()).unzip();
        if !paths.is_empty() {
            staging::store(self.project, &paths)?;
            self.known.borrow_mut().retain(|_, content| content.is_some());
        }
        self.load(missing)
    }

    /// The digest of the edit itself, with three lines of context and no line numbers.
    pub fn edit_digest(&self, before: &GitVersion, after: &GitVersion) -> Option<String> {
        let (before, after) = (before.as_ref()?, after.as_ref()?);
        let (old, new) = (self.content(before)?, self.content(after)?);
        Some(edit_digest([mode_of(before), mode_of(after)], &old, &new))
    }
}

/// Takes one answer of `git cat-file --batch` off the front: `ID TYPE SIZE` and the content, or `ID
/// missing`.
fn next_object(output: &mut &[u8]) -> Option<Rc<[u8]>> {
    let header = output.split_off(..=output.iter().position(|byte| *byte == b'\n')?)?;
    let size: usize = str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?;
    Some(output.split_off(..=size)?[..size].into())
}

/// Gate files store this digest, so it must never change. `modes` are git's, before and after.
fn edit_digest(modes: [&str; 2], old: &[u8], new: &[u8]) -> String {
    let hunks: Vec<_> = diff::hunks(old, new).into_iter().map(|(_, lines)| lines).collect();
    digest(json(&(modes[0], modes[1], hunks)))
}

#[cfg(test)]
mod tests {
    use super::edit_digest;

    /// Each line of the file is a digest, then an old and a new text with one letter for a line.
    /// Texts of few letters can be aligned in many ways, so a change in how `similar` cuts hunks
    /// shows here. Such a change would break signed reviews: keep the old cutting, not the upgrade.
    #[test]
    fn digests_are_those_that_released_gate_files_hold() {
        let vectors = include_str!("../../tests/frozen/edit-digests.txt");
        let text = |letters: &str| letters.chars().map(|c| format!("{c}\n")).collect::<String>();
        for line in vectors.lines() {
            let [expected, old, new] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
            let found = edit_digest(["100644"; 2], text(old).as_bytes(), text(new).as_bytes());
            assert_eq!(found, expected, "{old} to {new}");
        }
        assert_eq!(vectors.lines().count(), 60);
    }
}
