//! Keeps an exploration within its bound of changed lines.

use std::path::{Path, PathBuf};

use phaselock_gate::{Class, Denial, Route};

use super::{
    call::{self, Hook},
    writes::Passage,
};
use crate::{
    access::{Access, targets},
    host::Edit,
    ledger::exploration::{self, PAST_THE_BOUND},
    project::{Project, classes::classify},
    state::command::Writable,
    sys::files,
};

fn denial(excess: String) -> Denial {
    Denial::new("explore-limit", format!("{excess}."), PAST_THE_BOUND)
}

/// Whether it is an exploration that opens this file, and not a pause or a grant.
fn is_explored(project: &Project, access: &Access, path: &str) -> bool {
    let opens = |writable: &Writable| targets::opens(project, writable, path);
    exploration::active(&access.state).is_some_and(|active| opens(&Writable::of(active)))
        && classify(path) != Class::Draft
        && !opens(&Writable { slice: None, ..access.writable.clone() })
}

/// Denies a file tool's write that would pass the bound, unless it takes changes back. A write that
/// passes is noted, so that it can be discarded.
pub fn check_write(
    hook: &Hook,
    project: &Project,
    access: &Access,
    file: &Path,
    edit: &Edit,
) -> Passage {
    let path = project.relative(file);
    let Some(active) = access.state.active().filter(|_| is_explored(project, access, &path)) else {
        return Ok(());
    };
    let content = match edit {
        Edit::Remove => Some(String::new()),
        edit => edit.outcome(|source| files::read_source(&call::locate(hook, source, true))),
    };
    let mut extent = exploration::extent(project, active)?;
    let (start, so_far) =
        extent.remove(&path).unwrap_or_else(|| (std::fs::read(file).unwrap_or_default(), 0));
    let next = content
        .as_ref()
        .map_or(so_far + 1, |text| exploration::lines_changed(&start, text.as_bytes()));
    let elsewhere: usize = extent.values().map(|(_, count)| count).sum();
    match exploration::excess(project, elsewhere + next).filter(|_| next >= so_far) {
        Some(excess) => Err(denial(excess).into()),
        None => Ok(exploration::before_write(project, &path, content.as_deref())?),
    }
}

/// A command's writes cannot be counted beforehand, so they are denied once the bound is passed.
pub fn check_command(project: &Project, access: &Access, writes: &[(PathBuf, Route)]) -> Passage {
    let edits = |(file, route): &(PathBuf, Route)| {
        *route != Route::Removal
            && file.starts_with(&project.root)
            && is_explored(project, access, &project.relative(file))
    };
    if writes.iter().any(edits)
        && let Some(excess) = exploration::present_excess(project, &access.state)?
    {
        return Err(denial(excess).into());
    }
    Ok(())
}
