//! `init`, `uninstall` and `doctor`.

use std::io::IsTerminal;

use phaselock_core::{Changes, Engine, Health, Setup};

use crate::terminal::confirm;
use crate::{
    Outcome,
    arguments::{Init, Json},
    view::{self, safe, say, show},
};

fn list(changes: &Changes) {
    changes
        .files()
        .for_each(|(action, file)| say(safe(&format!("  {action}  {}", file.display()))));
    if changes.files().next().is_none() {
        say("No file needs to change.");
    }
    changes.notes.iter().for_each(|note| say(safe(note)));
    changes.problems.iter().for_each(view::warn);
}

fn warn_of_missing_model(fault: impl std::fmt::Display) {
    view::warn(&format!(
        "the model was not installed ({fault}). Rules are found by their words alone until \
         `phaselock init` succeeds, or is given `--model FOLDER` with model.safetensors and \
         vocab.txt of all-MiniLM-L6-v2"
    ));
}

pub fn init(engine: &Engine, options: Init) -> Outcome {
    let mut setup = Setup::default();
    (setup.hosts, setup.packs, setup.no_packs) = (options.hosts, options.packs, options.no_packs);
    (setup.user_level, setup.here) = (options.user, options.here);
    let changes = engine.plan_init(&setup)?;
    list(&changes);
    if !options.no_model && options.model.is_none() && engine.encoder().is_none() {
        say("The embedding model will be downloaded, once for all your projects (90 MB).");
    }
    if options.dry_run {
        say("This was a dry run; nothing was written.");
        return Ok(changes.problems.is_empty());
    }
    let asks = changes.files().next().is_some() && !options.yes && std::io::stdin().is_terminal();
    if asks && !confirm("Make these changes?", true)? {
        return Ok(false);
    }
    // The model is installed first, so that a wrong `--model` folder fails before the project
    // changes.
    options.model.as_deref().map(|folder| engine.install_model(folder)).transpose()?;
    engine.apply(&changes)?;
    let has_user_hooks = options.user || (asks && offer_user_hooks(engine, setup, &changes)?);
    if !options.no_model && engine.encoder().is_none_or(|encoder| encoder.verify().is_err()) {
        download(engine).unwrap_or_else(warn_of_missing_model);
    }
    super::rules::with_progress(|progress| engine.index_rules(progress))?
        .problems
        .iter()
        .for_each(view::warn);
    if changes.problems.is_empty() {
        say("The project is guarded. Commit these files, and keep `phaselock desk` or \
             `phaselock approve --watch` open beside your agent.");
        if !has_user_hooks {
            say("To guard new work trees that lack the hook settings, also run `phaselock init \
                 --user`.");
        }
    }
    Ok(changes.problems.is_empty())
}

/// Asks before it writes, because these settings are the person's own and reach every project.
fn offer_user_hooks(engine: &Engine, mut setup: Setup, made: &Changes) -> Outcome {
    let question = "Add the hooks to your own settings too, so that subfolders are guarded?";
    if made.need_user_hooks.is_empty() || !confirm(question, false)? {
        return Ok(false);
    }
    (setup.hosts, setup.user_level) = (made.need_user_hooks.clone(), true);
    let mut changes = engine.plan_init(&setup)?;
    engine.apply(&changes)?;
    changes.notes.retain(|note| !made.notes.contains(note));
    list(&changes);
    Ok(true)
}

#[cfg(feature = "download")]
fn download(engine: &Engine) -> Result<(), String> {
    let endpoint = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let bar = view::progress_bar("Downloading all-MiniLM-L6-v2 {wide_bar} {bytes}/{total_bytes}");
    let outcome = engine.download_model(&endpoint, &|done, total| {
        bar.update(|state| (state.set_len(total), state.set_pos(done)).1)
    });
    bar.finish_and_clear();
    outcome.map_err(|error| error.to_string())
}

#[cfg(not(feature = "download"))]
fn download(_: &Engine) -> Result<(), String> {
    Err("this build has no `download` feature".into())
}

pub fn uninstall(engine: &Engine, user_level: bool, dry_run: bool) -> Outcome {
    let changes = engine.plan_uninstall(user_level)?;
    if !dry_run {
        engine.apply(&changes)?;
    }
    list(&changes);
    Ok(changes.problems.is_empty())
}

pub fn doctor(engine: &Engine, json: Json) -> Outcome {
    let checks = engine.doctor()?;
    let is_well = checks.iter().all(|check| check.health != Health::Failure);
    show(json, &serde_json::json!({"checks": checks}), |_| view::diagnoses(&checks), is_well)
}
