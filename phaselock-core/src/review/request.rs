//! `slice add`: the agent asks for a file that the open slice lacks.

use std::path::PathBuf;

use phaselock_gate::{Action, Route, decide};
use phaselock_slice::Pattern;

use crate::{
    access::{self, decisions, targets},
    error::{Error, Result, invalid, refuse},
    project::{Project, discovery},
    state::{
        command::Writable,
        journal,
        plan::Request,
        store,
        tally::{self, Mark},
    },
    text::{clip, list},
};

const MOST_FILES: usize = 10;

pub fn ask(project: &Project, files: &[PathBuf], reason: &str) -> Result<String> {
    let mut files = files
        .iter()
        .map(|file| discovery::path_within(project, file))
        .collect::<Result<Vec<_>>>()?;
    let is_no_file =
        |path: &&String| Pattern::new(path).is_wildcard() || project.file(path).is_dir();
    if files.len() > MOST_FILES || files.iter().any(|path| is_no_file(&path)) {
        return invalid(format!(
            "name at most {MOST_FILES} files; for a folder or a glob, change the plan"
        ));
    }
    let said = store::update(project, |state| {
        let writable = access::writable_now(project, state);
        let (Some(slice), Some(active)) = (writable.slice.clone(), state.active_mut()) else {
            return refuse("no slice is open here");
        };
        files.retain(|path| !targets::opens(project, &Writable::of(active), path));
        let wanted = Writable {
            files: files.iter().map(|path| Pattern::new(path)).collect(),
            ..Writable::of(active)
        };
        for path in &files {
            let target = targets::target(project, &wanted, path, Route::Tool);
            decide(Action::Write(&target), &wanted.facts())
                .map_err(|it| Error::Refused(it.to_string()))?;
        }
        if files.is_empty() {
            return refuse("the slice has those files already");
        }
        files.extend(active.work.request.take().into_iter().flat_map(|earlier| earlier.files));
        files.sort();
        files.dedup();
        let said = format!("Asked the person for {} in slice `{slice}`.", list(&files));
        active.work.request = Some(Request { slice, files, reason: clip(reason, 500) });
        Ok(said)
    })?;
    journal::log(project, "request", &said);
    tally::mark(project, Mark::Halted);
    Ok(format!(
        "{said} Go on with its other files, then ask them to run `phaselock approve`, and stop."
    ))
}

/// The files join the slice and its review, where they are marked as not in the plan.
pub fn answer(project: &Project, shown: &Request, is_granted: bool, words: &str) -> Result<String> {
    let (files, slice) = (list(&shown.files), &shown.slice);
    decisions::grant(project, |state, _| {
        let work = state.active_mut().map(|active| &mut active.work);
        let Some(work) = work.filter(|work| work.request.as_ref() == Some(shown)) else {
            return refuse("it changed while you were reading, so nothing was decided");
        };
        work.request = None;
        let (summary, said) = if is_granted {
            work.accepted.extend(shown.files.iter().cloned());
            work.joined.extend(shown.files.iter().cloned());
            (
                format!("The person added {files} to slice `{slice}`."),
                format!("Added {files} to slice `{slice}`."),
            )
        } else {
            (
                format!("The person kept {files} out of slice `{slice}`."),
                format!("Kept {files} out of slice `{slice}`."),
            )
        };
        state.decisions.record_answer(is_granted, &summary);
        state.decisions.tell(summary + words);
        Ok(said)
    })
}
