//! The gate: what is decided before a tool runs.

use std::path::{Path, PathBuf};

use phaselock_gate::{
    Action, Denial, Facts, Route, Target, decide,
    path::{lies_in, resolve},
};

use super::{
    bound,
    call::{self, Hook},
    context, precheck, shell,
    writes::{self, Guarded, Halt, Passage},
};
use crate::{
    error::Result,
    host::{Edit, FileEdit, LONGEST_CONTEXT, Tool, Verdict},
    project::{Project, classes::classify, discovery, environment::TRIAL_VARIABLE},
    rules::sources,
    state::journal,
    sys::files,
    text::clip,
};

pub fn answer(hook: &Hook) -> Result<Verdict> {
    if hook.environment.is_trial {
        return Ok(Verdict::Deny(trial(hook).to_string()));
    }
    let mut guarded = Guarded::default();
    let passage = match &hook.event.tool {
        Tool::Files(edits) => before_files(hook, edits, &mut guarded),
        Tool::Shell { .. } | Tool::Opaque { .. } => shell::before_command(hook, &mut guarded),
        Tool::Read(paths) => before_read(hook, paths),
        Tool::PlanAccepted(_) | Tool::Inert => Ok(()),
    };
    let mut denial = match passage {
        Ok(()) => return Ok(Verdict::None),
        Err(Halt::Failed(error)) => return Err(error),
        Err(Halt::Denied(denial)) => denial,
    };
    denial.reason = clip(&denial.reason, LONGEST_CONTEXT / 4);
    let mut text = clip(&denial.to_string(), LONGEST_CONTEXT / 2);
    if guarded.0.is_empty() {
        call::folders(hook).try_for_each(|folder| guarded.at(hook, &folder).map(drop))?;
    }
    if let Some((project, access)) = guarded.0.first() {
        journal::log_call(
            project,
            "deny",
            &format!("{}: {}", denial.rule, denial.reason),
            hook.event.call.as_deref().unwrap_or_default(),
        );
        text.extend(
            access.lapse.iter().map(|lapse| format!("\nThe approval has lapsed: {lapse}.")),
        );
        text.extend(
            context::overdue_news(hook, project, &access.state).map(|news| format!("\n\n{news}")),
        );
    }
    Ok(Verdict::Deny(clip(&text, LONGEST_CONTEXT)))
}

/// Judges `doctor`'s sample write by its path alone, which leaves no trace in the state or the
/// journal. A trial is always denied, so asking for one opens nothing.
fn trial(hook: &Hook) -> Denial {
    let denial_of = |edit: &FileEdit| {
        let file = call::locate(hook, &edit.path, true);
        let path = discovery::project_at(hook.environment, &file)?.relative(&file);
        let mut target = Target::new(&path, Route::Tool);
        target.class = classify(&path);
        decide(Action::Write(&target), &Facts::default()).err()
    };
    let edits = if let Tool::Files(edits) = &hook.event.tool { &edits[..] } else { &[] };
    edits.iter().find_map(denial_of).unwrap_or_else(|| {
        Denial::new("trial", format!("{TRIAL_VARIABLE} is set."), "ask the person to unset it.")
    })
}

fn before_read(hook: &Hook, paths: &[String]) -> Passage {
    let keys = resolve(&hook.home().keys(), true);
    let is_secret = |file: PathBuf| lies_in(&file, &keys) || Some(&*file) == keys.parent();
    if paths.iter().any(|path| is_secret(call::locate(hook, path, true))) {
        decide(Action::ReadKey, &Facts::default())?;
    }
    Ok(())
}

fn before_files(hook: &Hook, edits: &[FileEdit], guarded: &mut Guarded) -> Passage {
    let files: Vec<_> = edits
        .iter()
        .map(|file| match file.edit {
            Edit::Remove => (call::locate(hook, &file.path, false), Route::Removal),
            _ => (call::locate(hook, &file.path, true), Route::Tool),
        })
        .collect();
    let owners = writes::judge(hook, &files, guarded)?;
    for ((edit, (file, _)), owner) in edits.iter().zip(&files).zip(&owners) {
        if let Some((project, access)) = owner.map(|owner| &guarded.0[owner]) {
            precheck::check(hook, project, access, file, &edit.edit)?;
            bound::check_write(hook, project, access, file, &edit.edit)?;
        }
    }
    for ((edit, (file, _)), owner) in edits.iter().zip(&files).zip(&owners) {
        if let Some(owner) = owner {
            note_source_edit(hook, &guarded.0[*owner].0, file, &edit.edit)?;
        }
    }
    writes::log_passed(hook, &files, &owners, guarded);
    Ok(())
}

/// Keeps a write to a source of rules out of force, from before it happens.
fn note_source_edit(hook: &Hook, project: &Project, file: &Path, edit: &Edit) -> Result<()> {
    let path = project.relative(file);
    if !sources::edits::are_kept(project, &path) {
        return Ok(());
    }
    let after = match edit {
        Edit::Remove => Some(String::new()),
        edit => edit.outcome(|source| files::read_source(&call::locate(hook, source, true))),
    };
    sources::edits::note(project, &path, &sources::edits::present(project, &path), after.as_deref())
}
