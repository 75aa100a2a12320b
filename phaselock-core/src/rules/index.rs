//! The project's index, kept fresh without making the agent wait.

use std::{fs::File, path::PathBuf, process::Command};

use writ::{Encoder, Index, IndexBuilder};

use super::{book, stamp};
use crate::{
    error::Result,
    layout::home::Home,
    project::{Project, local},
    sys::{files, platform},
    text::json,
};

/// Up to this many bytes of rules, a hook builds a word index itself, in a few milliseconds.
const SMALL_BOOK: u64 = 300_000;

/// With more rule files than this, an edit in place is noticed at the next session's start.
const MOST_FILES_LOOKED_AT: usize = 1000;

fn index_file(project: &Project) -> PathBuf {
    project.local("index.writ")
}

fn is_fresh(
    project: &Project,
    index: &Index,
    encoder: Option<&Encoder>,
    most_files: usize,
) -> bool {
    !index.is_outdated()
        && stamp::is_index_current(project, index.note(), most_files)
        && encoder.is_none_or(|encoder| index.is_embedded_by(encoder))
}

/// The best index that is available without waiting. A stale, damaged or missing one is rebuilt in
/// the background. `is_thorough` also verifies the index and looks at every rule file.
pub fn at_once(project: &Project, encoder: Option<&Encoder>, is_thorough: bool) -> Option<Index> {
    let stored = if is_thorough {
        Index::open(&index_file(project))
    } else {
        Index::open_unverified(&index_file(project))
    };
    let most_files = if is_thorough { usize::MAX } else { MOST_FILES_LOOKED_AT };
    if stored.as_ref().is_ok_and(|index| is_fresh(project, index, encoder, most_files)) {
        return stored.ok();
    } else if !matches!(stored, Err(writ::Error::NewerFormat { .. })) {
        rebuild_later(project);
    }
    forget_checks(project);
    let in_memory = (stamp::take(project).bytes <= SMALL_BOOK)
        .then(|| IndexBuilder::new(book::load(project, true).rules).build().ok());
    in_memory.flatten().or(stored.ok())
}

/// Starts `phaselock rules index` in the background, unless a build is already running.
pub fn rebuild_later(project: &Project) {
    let is_idle = local::prepare(project)
        .and_then(|()| files::open(&project.local("index.lock"), File::options().write(true)));
    if !is_idle.is_ok_and(|lock| lock.try_lock().is_ok()) {
        return;
    }
    let mut command = Command::new(&project.environment.program);
    command
        .args(["rules", "index"])
        .current_dir(&project.root)
        .env("PHASELOCK_HOME", &project.environment.home);
    platform::start_detached(&mut command);
}

/// Says what is wrong with the stored index, if anything.
pub fn fault(project: &Project) -> Option<String> {
    match Index::open(&index_file(project)) {
        Ok(index) => (!is_fresh(project, &index, encoder(project.home()).as_ref(), usize::MAX))
            .then(|| "it is older than the rules".into()),
        Err(error) => Some(error.to_string()),
    }
}

/// The embedding model, if it is installed.
pub fn encoder(home: Home) -> Option<Encoder> {
    Encoder::open(&home.model()).ok()
}

/// Drops the checks that were compiled from the rules.
pub fn forget_checks(project: &Project) {
    files::keep_newest(&project.local("checks"), 0);
}

/// The complete, current index; it is built first if need be. `progress` gets the number of
/// rules embedded so far, and the number to embed.
pub fn complete(project: &Project, progress: &dyn Fn(usize, usize)) -> Result<Index> {
    let encoder = encoder(project.home());
    let stored = || Index::open(&index_file(project));
    if let Some(index) =
        stored().ok().filter(|index| is_fresh(project, index, encoder.as_ref(), usize::MAX))
    {
        return Ok(index);
    }
    local::prepare(project)?;
    let _lock = files::lock(&project.local("index.lock"))?;
    let previous = match stored() {
        Ok(index) if is_fresh(project, &index, encoder.as_ref(), usize::MAX) => {
            return Ok(index);
        }
        Err(error @ writ::Error::NewerFormat { .. }) => return Err(error.into()),
        previous => previous.ok(),
    };
    encoder.as_ref().map(Encoder::verify).transpose()?;
    let (stamp, rules) = (json(&stamp::take_for_index(project)), book::load(project, true).rules);
    if previous.is_none() && encoder.is_some() && rules.len() > 1000 {
        // Hooks can search by words while the vectors are computed.
        IndexBuilder::new(rules.clone()).note(&stamp).build()?.save(&index_file(project))?;
    }
    let index = IndexBuilder::new(rules)
        .encoder(encoder.as_ref())
        .reuse(previous.as_ref())
        .progress(progress)
        .note(stamp)
        .build()?;
    index.save(&index_file(project))?;
    Ok(index)
}
