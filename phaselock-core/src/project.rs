//! One guarded work tree.

use std::path::{Path, PathBuf};

use phaselock_gate::path::resolve;

use crate::{
    Engine,
    config::{CONFIG, Config},
    error::{Result, invalid},
    git::Git,
    store,
    text::slashed,
};

pub const LOCAL: &str = ".phaselock/local";
pub const PLANS: &str = ".phaselock/plans";
pub const GATES: &str = ".phaselock/gates";
pub const RULES: &str = ".phaselock/rules";
pub const PROPOSALS: &str = ".phaselock/proposals";
pub const SIGNERS: &str = ".phaselock/signers";

pub struct Project<'a> {
    pub engine: &'a Engine,
    pub root: PathBuf,
    /// The defaults, if there is a fault.
    pub config: Config,
    pub fault: Option<String>,
}

impl<'a> Project<'a> {
    pub fn load(engine: &'a Engine, root: &Path) -> Self {
        let config = match store::read_text(&root.join(CONFIG)) {
            Ok(Some(text)) => Config::parse(&text),
            Ok(None) => Err(format!(
                "{CONFIG} is missing from a guarded project. A person must bring it back (on a branch older than \
                 Phaselock, merge or switch to one that has it), or run `phaselock init` or `phaselock uninstall`"
            )),
            Err(error) => Err(error.to_string()),
        };
        let fault = config.as_ref().err().cloned();
        Self { engine, root: root.to_owned(), config: config.unwrap_or_default(), fault }
    }

    pub fn git(&self) -> Git<'_> {
        Git::at(&self.root)
    }

    pub fn local(&self, name: &str) -> PathBuf {
        self.root.join(LOCAL).join(name)
    }

    pub fn plan_file(&self, name: &str) -> PathBuf {
        self.root.join(PLANS).join(format!("{name}.md"))
    }

    pub fn relative(&self, path: &Path) -> String {
        slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// A path from the command line, relative to the root; the root itself is empty.
    pub fn argument(&self, path: &Path) -> Result<String> {
        let full = self.engine.folder.join(path);
        let mut spellings = [false, true].into_iter().map(|follow| resolve(&full, follow));
        match spellings.find(|full| full.starts_with(&self.root)) {
            Some(full) => Ok(self.relative(&full)),
            None => invalid(format!("{} is outside the project", path.display())),
        }
    }

    /// Makes the local folder, which hides itself from git.
    pub fn prepare_local(&self) -> Result<()> {
        let ignore = self.local(".gitignore");
        if ignore.exists() { Ok(()) } else { store::write(&ignore, "*\n") }
    }
}

/// Whether a project-relative path is `folder` or lies in it.
pub fn is_under(path: &str, folder: &str) -> bool {
    Path::new(path).starts_with(folder)
}
