//! Works out the changes that `uninstall` makes.

use std::path::{Path, PathBuf};

use super::{edits::Changes, init::SHELVED_CONFIG, skill::SKILLS, wiring};
use crate::{
    access,
    config::Config,
    error::{Result, refuse},
    host::{HOOK_MARK, Host, Wiring, settings},
    layout::{CONFIG, GATES, LOCAL, home::Home},
    project::{Project, environment::Environment},
    sys::files,
};

/// Plans to take our hooks out of the user's own settings.
pub fn plan_for_user(environment: &Environment) -> Result<Changes> {
    let mut changes = Changes { root: environment.user_home.clone(), ..Changes::default() };
    for (_, wiring) in Host::wired() {
        let mut names = wiring.user_file.into_iter();
        names.try_for_each(|name| unwire(environment.home_folder(), wiring, name, &mut changes))?;
    }
    Ok(changes)
}

/// Plans to take the guard off a project. Rules, plans, approvals and a person's work stay.
pub fn plan_for_project(project: &Project) -> Result<Changes> {
    let root = &project.root;
    let mut changes = Changes { root: root.clone(), guards: Some(false), ..Changes::default() };
    for (_, wiring) in Host::wired() {
        for name in [wiring.file].into_iter().chain(wiring.replaced_by) {
            unwire(project.home(), wiring, name, &mut changes)?;
        }
        wiring.rule_file.map(|(name, _)| changes.set(root.join(name), None));
    }
    let config = files::read_source(&root.join(CONFIG));
    if let Some(config) = config.filter(|text| is_worth_keeping(root, text)) {
        changes.set(root.join(SHELVED_CONFIG), Some(config));
    }
    if access::current(project).is_ok_and(|access| !access.facts.held_files.is_empty()) {
        return refuse(
            "a hold stands, and uninstalling would lose the only copy of what was there; run \
             `phaselock restore` or `accept` first",
        );
    }
    let own_files = SKILLS.into_iter().chain([CONFIG]).map(|name| root.join(name));
    for file in own_files.chain(disposable_local_files(root)) {
        changes.set(file, None);
    }
    changes.notes.push(
        "Rules, plans and approvals stay in .phaselock, and `phaselock init` takes them up again. \
         Your keys and the model stay in the per-user folder."
            .into(),
    );
    Ok(changes)
}

/// A config matters if someone edited it, or if gate files name its id.
fn is_worth_keeping(root: &Path, config: &str) -> bool {
    let is_as_written = |parsed: Config| Config::template(&parsed.id, &parsed.packs) == config;
    root.join(GATES).exists() || !Config::parse(config).is_ok_and(is_as_written)
}

/// All of the local folder, except the two folders in it that hold a person's work.
fn disposable_local_files(root: &Path) -> Vec<PathBuf> {
    let (local, kept) = (root.join(LOCAL), ["replaced", "eval"]);
    if !kept.iter().any(|name| local.join(name).exists()) {
        return vec![local];
    }
    let is_kept =
        |path: &PathBuf| kept.iter().chain(&[".gitignore"]).any(|name| path.ends_with(name));
    files::entries(&local).into_iter().filter(|path| !is_kept(path)).collect()
}

/// Plans to remove our hooks from one settings file. A file that nobody has changed since `init`
/// goes back to its exact earlier bytes.
fn unwire(home: Home, wiring: &Wiring, name: &str, changes: &mut Changes) -> Result<()> {
    let file = changes.root.join(name);
    let Some(text) = files::read_source(&file).filter(|text| settings::mention_our_hooks(text))
    else {
        return Ok(());
    };
    let saved = files::read(&home.original_of(&file))?.unwrap_or_default();
    let original = serde_json::from_slice::<(Option<String>, String)>(&saved).ok();
    let original = original.filter(|(before, after)| {
        *after == text && !before.as_ref().is_some_and(|before| before.contains(HOOK_MARK))
    });
    match original.map_or_else(|| wiring::unwire(wiring, &text), |(before, _)| Ok(before)) {
        Ok(content) => drop(changes.set(file, content)),
        Err(fault) => changes.problems.push(format!(
            "{}: {fault}; remove Phaselock's hooks from it yourself",
            file.display()
        )),
    }
    Ok(())
}
