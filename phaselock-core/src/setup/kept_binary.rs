//! The copy of the command that hooks run when a package manager installed it.
//!
//! The agent may run package tools, which rewrite `node_modules`, `vendor` and virtual environments
//! unseen, and a binary that was swapped there would judge its own swap. So hooks prefer a copy in
//! the per-user folder, which is protected, and which only a person's `init` replaces.

use std::{fs, path::Path};

use super::doctor::{Diagnosis, Health};
use crate::{
    error::{Error, Result},
    project::environment::Environment,
};

/// Whether npm, Composer or a Python environment holds this program.
fn is_packaged(program: &Path) -> bool {
    program.iter().any(|part| part == "node_modules" || part == "vendor")
        || program.ancestors().nth(2).is_some_and(|prefix| prefix.join("pyvenv.cfg").exists())
}

fn differs(program: &Path, kept: &Path) -> bool {
    let size = |file: &Path| file.metadata().map(|found| found.len()).ok();
    size(program) != size(kept) || fs::read(program).ok() != fs::read(kept).ok()
}

/// Whether `init` has to make or replace the copy.
pub fn is_due(environment: &Environment) -> bool {
    let (program, kept) = (&environment.program, environment.home_folder().binary());
    let is_wanted = kept.exists() || is_packaged(program);
    program.is_absolute() && program.is_file() && is_wanted && differs(program, &kept)
}

/// Copies the running program, so that no hook ever sees half of it.
pub fn keep(environment: &Environment) -> Result<()> {
    let kept = environment.home_folder().binary();
    let folder = kept.parent().unwrap_or(&environment.home);
    let copy = || {
        fs::create_dir_all(folder)?;
        let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(&environment.program, &staged)?;
        writ::replace(staged, &kept)
    };
    copy().map_err(Error::io(&kept))
}

/// Serves a teammate who has installed the project's packages, and has never run `init`.
pub fn keep_at_first_use(environment: &Environment) -> Result<()> {
    let is_first = !environment.is_trial
        && is_packaged(&environment.program)
        && !environment.home_folder().binary().exists();
    if is_first { keep(environment) } else { Ok(()) }
}

/// Says whether the hooks run the same binary as this one, where they run a copy.
pub fn diagnose(environment: &Environment) -> Option<Diagnosis> {
    let kept = environment.home_folder().binary();
    let (health, detail) = match (kept.exists(), is_due(environment)) {
        (false, _) => return None,
        (true, false) => (Health::Ok, "which is a copy of this command"),
        (true, true) => (
            Health::Warning,
            "which differs from this command; if you have upgraded Phaselock, run `phaselock \
             init`, and otherwise install it again first",
        ),
    };
    Some(Diagnosis::new("binary", health, format!("hooks run {}, {detail}", kept.display())))
}
