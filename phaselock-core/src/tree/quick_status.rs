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
    survey::{self, Surveyed, Suspect},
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

/// A survey sees git's settings only in their usual places, so it lasts only ten minutes.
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

struct Survey {
    head: Head,
    saved: Vec<u8>,
    head_length: usize,
}

impl Survey {
    fn load(project: &Project, name: &str) -> Option<Self> {
        let saved = objects::exists(project, name).then(|| objects::load(project, name))?.ok()?;
        let head_length = saved.iter().position(|byte| *byte == b'\n')? + 1;
        Some(Self { head: serde_json::from_slice(&saved[..head_length]).ok()?, saved, head_length })
    }

    fn stamps(&self) -> &[u8] {
        &self.saved[self.head_length..]
    }

    /// The files that may have changed. None, if git must be asked about everything in any case.
    fn suspects(&self, root: &Path, git_files: &str) -> Option<Vec<Suspect>> {
        let Head { made, folders, .. } = &self.head;
        let holds =
            self.head.git_files == git_files && now().abs_diff(*made) <= LIFE_IN_MILLISECONDS;
        holds.then(|| survey::suspects(root, folders, self.stamps()))?
    }
}

type Status = (Vec<String>, Option<Remembered>);

/// The records that git would give, and what to remember for the next time. `may_survey` allows a
/// new survey where the remembered one no longer serves.
pub fn read(project: &Project, known: Option<Remembered>, may_survey: bool) -> Result<Status> {
    let git = project.git();
    let Some(git_files) = stamps_of_git_files(project) else {
        return Ok((status::of_all(git)?, None));
    };
    let mut earlier = known.as_ref().and_then(|known| Survey::load(project, &known.survey));
    let suspects = earlier.as_ref().and_then(|it| it.suspects(&project.root, &git_files));
    if let Some(suspects) = suspects {
        // A survey whose suspects cannot be asked about is not worth renewing either.
        let records = earlier.take().map(|survey| survey.head.records).unwrap_or_default();
        if let Some(found) = known.and_then(|known| ask_about(git, &suspects, records, known)) {
            return Ok(found);
        }
    }
    let (since, records) = (SystemTime::now(), status::of_all(git)?);
    let renew = || new_survey(&project.root, git_files, &records, since, earlier.as_ref());
    let saved = may_survey.then(renew).flatten();
    let survey = saved.map(|bytes| objects::save(project, &bytes)).transpose()?;
    Ok((records, survey.map(|survey| Remembered { survey, ..Remembered::default() })))
}

/// Stamps all that git's answer depends on besides the work tree. None, if a survey would not pay
/// here or could miss something.
fn stamps_of_git_files(project: &Project) -> Option<String> {
    let (git, root) = (project.git(), project.root.as_path());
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
    let of_user =
        [".gitconfig", ".config/git/config", ".config/git/ignore", ".config/git/attributes"];
    let of_user = of_user.map(|name| project.environment.user_home.join(name));
    let all = of_own.into_iter().chain(shared.map(|name| common.join(name))).chain(of_user);
    Some(json(&all.map(stamp).collect::<Vec<_>>()))
}

/// `since` is a moment before git was asked for these records.
fn new_survey(
    root: &Path,
    git_files: String,
    records: &[String],
    since: SystemTime,
    earlier: Option<&Survey>,
) -> Option<Vec<u8>> {
    // Git names an untracked folder, and not its files, only if that is another repository.
    if records.iter().any(|record| record.starts_with('?') && record.ends_with('/')) {
        return None;
    }
    let local = format!("{LOCAL}/");
    let ignored = records.iter().filter_map(|record| record.strip_prefix("! "));
    let earlier = earlier.map(|it| (&it.head.folders[..], it.stamps())).unwrap_or_default();
    let (folders, stamps) =
        survey::take(root, &ignored.chain([&*local]).collect(), since, earlier)?;
    let head = Head { made: now(), git_files, records: records.to_vec(), folders };
    Some([json(&head).as_bytes(), b"\n", &stamps].concat())
}

/// Brings the survey's `records` up to date, unless the suspects are many or bear on other files.
fn ask_about(
    git: Git,
    suspects: &[Suspect],
    mut records: Vec<String>,
    mut known: Remembered,
) -> Option<Status> {
    let paths: Vec<_> = suspects.iter().map(|(path, _)| path.as_str()).collect();
    let is_a_rule = |path: &&str| RULES_OF_GIT.iter().any(|name| path.ends_with(name));
    if paths.len() > MOST_ASKED || paths.iter().any(is_a_rule) {
        return None;
    }
    let asked = digest(json(&suspects));
    if asked != known.digest_of_asked
        || suspects.iter().any(|(_, stamp)| *stamp == stamps::UNSETTLED)
    {
        (known.answer, known.digest_of_asked) = (status::of_files(git, &paths).ok()?, asked);
    }
    records.retain(|it| status::path_in(it).is_none_or(|path| paths.binary_search(&path).is_err()));
    records.extend(known.answer.iter().cloned());
    Some((records, Some(known)))
}
