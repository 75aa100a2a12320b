//! The project's index, kept fresh without making the agent wait.

use std::{
    fs::File,
    path::PathBuf,
    process::{Command, Stdio},
};

use writ::{Encoder, Index, IndexBuilder, RuleBook};

use crate::{Engine, error::Result, project::Project, store, text::json};

/// A rule book of this size is indexed by its words in a few milliseconds.
const SMALL_BOOK: u64 = 300_000;
/// With more rule files than this, an edit in place is noticed at the next session's start.
const MOST_FILES_LOOKED_AT: usize = 1000;

impl Project<'_> {
    fn index_file(&self) -> PathBuf {
        self.local("index.writ")
    }

    fn is_fresh(&self, index: &Index, encoder: Option<&Encoder>, most_files: usize) -> bool {
        self.is_current(index.note(), most_files)
            && encoder.is_none_or(|encoder| index.is_embedded_by(encoder))
    }

    /// The best index to be had at once. A stale, damaged or missing one is rebuilt in the background.
    pub fn index_now(&self, encoder: Option<&Encoder>, is_thorough: bool) -> Option<Index> {
        let stored = if is_thorough {
            Index::open(&self.index_file())
        } else {
            Index::open_unverified(&self.index_file())
        };
        let most_files = if is_thorough { usize::MAX } else { MOST_FILES_LOOKED_AT };
        if stored.as_ref().is_ok_and(|index| self.is_fresh(index, encoder, most_files)) {
            return stored.ok();
        } else if !matches!(stored, Err(writ::Error::NewerFormat { .. })) {
            self.rebuild_later();
        }
        self.forget_checks();
        let in_memory = (self.stamp().bytes <= SMALL_BOOK)
            .then(|| IndexBuilder::new(self.rule_book(true).rules).build().ok());
        in_memory.flatten().or(stored.ok())
    }

    pub fn rebuild_later(&self) {
        let is_idle = self
            .prepare_local()
            .and_then(|()| store::open(&self.local("index.lock"), File::options().write(true)));
        if !is_idle.is_ok_and(|lock| lock.try_lock().is_ok()) {
            return;
        }
        let mut command = Command::new(&self.engine.environment.program);
        command
            .args(["rules", "index"])
            .current_dir(&self.root)
            .env("PHASELOCK_HOME", &self.engine.environment.home);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        if let Ok(mut child) =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        {
            // A program that embeds the engine outlives the child, and must reap it.
            std::thread::spawn(move || child.wait());
        }
    }

    /// Says what is wrong with the stored index, if anything.
    pub fn index_fault(&self) -> Option<String> {
        match Index::open(&self.index_file()) {
            Ok(index) => (!self.is_fresh(&index, self.engine.encoder().as_ref(), usize::MAX))
                .then(|| "it is older than the rules".into()),
            Err(error) => Some(error.to_string()),
        }
    }
}

impl Engine {
    /// The embedding model, if it is installed.
    pub fn encoder(&self) -> Option<Encoder> {
        Encoder::open(&self.home().model()).ok()
    }

    /// The complete, current index; it is built first if need be. `progress` gets the number of
    /// rules embedded so far, and the number to embed.
    pub fn index(&self, progress: &dyn Fn(usize, usize)) -> Result<Index> {
        let (project, encoder) = (self.project()?, self.encoder());
        let stored = || Index::open(&project.index_file());
        if let Some(index) =
            stored().ok().filter(|index| project.is_fresh(index, encoder.as_ref(), usize::MAX))
        {
            return Ok(index);
        }
        project.prepare_local()?;
        let _lock = store::lock(&project.local("index.lock"))?;
        let previous = match stored() {
            Ok(index) if project.is_fresh(&index, encoder.as_ref(), usize::MAX) => {
                return Ok(index);
            }
            Err(error @ writ::Error::NewerFormat { .. }) => return Err(error.into()),
            previous => previous.ok(),
        };
        encoder.as_ref().map(Encoder::verify).transpose()?;
        let (stamp, rules) = (json(&project.stamp()), project.rule_book(true).rules);
        if previous.is_none() && encoder.is_some() && rules.len() > 1000 {
            // Hooks can search by words while the vectors are computed.
            IndexBuilder::new(rules.clone()).note(&stamp).build()?.save(&project.index_file())?;
        }
        let index = IndexBuilder::new(rules)
            .encoder(encoder.as_ref())
            .reuse(previous.as_ref())
            .progress(progress)
            .note(stamp)
            .build()?;
        index.save(&project.index_file())?;
        Ok(index)
    }

    /// Brings the index, and all that hooks keep about the rules, up to date.
    pub fn index_rules(&self, progress: &dyn Fn(usize, usize)) -> Result<RuleBook> {
        let project = self.project()?;
        self.index(progress)?;
        project.forget_checks();
        project.refresh_languages();
        Ok(project.rule_book(true))
    }
}
