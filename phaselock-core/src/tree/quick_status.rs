//! `git status` of a large work tree, in a fraction of the time.
//!
//! Git reads its whole index and every folder each time. Here a survey keeps git's last answer with
//! a stamp of every file, and git is asked only about the files whose stamps have changed. Every
//! file is still looked at before and after each command, so a person's edit between two commands
//! is never taken for the agent's.

use std::{path::Path, time::SystemTime};

use serde::{Deserialize, Serialize};

use super::{
    objects,
    status::{self, Remembered},
    survey::{self, Surveyed},
};
use crate::{
    error::Result,
    layout::LOCAL,
    project::Project,
    sys::{clock::now, files, git::Git, stamps},
    text::{digest, json},
};

/// An index of this size holds about 5,000 files. With fewer, git is quick enough.
const SMALLEST_INDEX: u64 = 500_000;

/// With more changed files than this, git is asked about everything.
const MOST_ASKED: usize = 200;

/// A survey does not see git's settings outside the repository, so it lasts only ten minutes.
const LIFE_IN_MILLISECONDS: u64 = 600_000;

/// A change to one of these can change what git says of other files.
const RULES_OF_GIT: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];

/// The first line of a saved survey. The stamps of the files follow it.
#[derive(Serialize, Deserialize)]
struct Head {
    made: u64,
    git_files: String,
    records: Vec<String>,
    folders: Vec<Surveyed>,
}

type Status = (Vec<String>, Option<Remembered>);

/// The records that git would give, and what to remember for the next time. `may_survey` allows a
/// new survey where the remembered one no longer serves.
pub fn read(project: &Project, known: Option<Remembered>, may_survey: bool) -> Result<Status> {
    let git = project.git();
    let Some(git_files) = stamps_of_git_files(git, &project.root) else {
        return Ok((status::of_all(git)?, None));
    };
    if let Some(found) = known.and_then(|known| from_survey(project, known, &git_files)) {
        return Ok(found);
    }
    let (since, records) = (SystemTime::now(), status::of_all(git)?);
    let saved = may_survey.then(|| new_survey(&project.root, git_files, &records, since)).flatten();
    let survey = saved.map(|bytes| objects::save(project, &bytes)).transpose()?;
    Ok((records, survey.map(|survey| Remembered { survey, ..Remembered::default() })))
}

/// Stamps all that git's answer depends on besides the work tree. None, if a survey would not pay
/// here or could miss something.
fn stamps_of_git_files(git: Git, root: &Path) -> Option<String> {
    let own = git.own_folder()?;
    let is_large = own.join("index").metadata().ok()?.len() >= SMALLEST_INDEX;
    let common = is_large.then(|| git.common_folder())??;
    let is_plain = git.top() == Some(root)
        && !root.join(".gitmodules").exists()
        && !common.join("reftable").exists()
        && stamps::are_dependable(root);
    let branch = format!("refs/heads/{}", is_plain.then(|| git.branch())?.unwrap_or_default());
    let of_own =
        ["index", "HEAD", "config.worktree", "info/sparse-checkout"].map(|it| own.join(it));
    let shared = ["config", "packed-refs", "info/exclude", "info/attributes", &branch];
    let stamp = |file: std::path::PathBuf| file.metadata().ok().as_ref().map(files::stamp);
    let all = of_own.into_iter().chain(shared.map(|name| common.join(name)));
    Some(json(&all.map(stamp).collect::<Vec<_>>()))
}

/// `since` is a moment before git was asked for these records.
fn new_survey(
    root: &Path,
    git_files: String,
    records: &[String],
    since: SystemTime,
) -> Option<Vec<u8>> {
    // Git names an untracked folder, and not its files, only if that is another repository.
    if records.iter().any(|record| record.starts_with('?') && record.ends_with('/')) {
        return None;
    }
    let local = format!("{LOCAL}/");
    let ignored = records.iter().filter_map(|record| record.strip_prefix("! "));
    let (folders, stamps) = survey::take(root, &ignored.chain([&*local]).collect(), since)?;
    let head = Head { made: now(), git_files, records: records.to_vec(), folders };
    Some([json(&head).as_bytes(), b"\n", &stamps].concat())
}

fn from_survey(project: &Project, mut known: Remembered, git_files: &str) -> Option<Status> {
    let saved =
        objects::exists(project, &known.survey).then(|| objects::load(project, &known.survey));
    let saved = saved?.ok()?;
    let mut lines = serde_json::Deserializer::from_slice(&saved).into_iter::<Head>();
    let head = lines.next()?.ok()?;
    if head.git_files != git_files || now().abs_diff(head.made) > LIFE_IN_MILLISECONDS {
        return None;
    }
    let stamps = saved.get(lines.byte_offset() + 1..)?;
    let suspects = survey::suspects(&project.root, &head.folders, stamps)?;
    let paths: Vec<_> = suspects.iter().map(|(path, _)| path.as_str()).collect();
    let is_a_rule = |path: &&str| RULES_OF_GIT.iter().any(|name| path.ends_with(name));
    if paths.len() > MOST_ASKED || paths.iter().any(is_a_rule) {
        return None;
    }
    let asked = digest(json(&suspects));
    if asked != known.asked || suspects.iter().any(|(_, stamp)| *stamp == Some(0)) {
        (known.answer, known.asked) = (status::of_files(project.git(), &paths).ok()?, asked);
    }
    let mut records = head.records;
    records.retain(|it| status::path_in(it).is_none_or(|path| paths.binary_search(&path).is_err()));
    records.extend(known.answer.iter().cloned());
    Some((records, Some(known)))
}
