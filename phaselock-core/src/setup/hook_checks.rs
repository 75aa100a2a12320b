//! Checks that the hosts' settings really call Phaselock.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::Value;

use super::{
    doctor::{Diagnosis, Health},
    hook_command, launch,
};
use crate::{
    host::{Host, Moment, Wiring, settings},
    layout::CONFIG,
    project::{
        Project,
        environment::{Environment, TRIAL_VARIABLE},
    },
    sys::files,
    text::{clip, slashed},
};

/// The settings files that a host reads for a work tree.
fn settings_files(project: &Project, wiring: &Wiring, root: &Path) -> Vec<PathBuf> {
    let local = wiring.local_file.map(|name| root.join(name));
    let mut files: Vec<_> = [wiring.file_in(root)]
        .into_iter()
        .chain(local)
        .chain(wiring.user_file.map(|name| project.environment.user_home.join(name)))
        .collect();
    files.dedup();
    files
}

/// Whether any host's settings for the work tree at `root` hold a hook of ours.
pub fn is_wired(project: &Project, root: &Path) -> bool {
    let mut files = Host::wired().flat_map(|(_, wiring)| settings_files(project, wiring, root));
    files.any(|file| has_our_hooks(&file))
}

/// Messages about settings that leave the project unguarded: hooks switched off, or none at all.
pub fn warnings(project: &Project) -> Vec<String> {
    let files =
        Host::wired().flat_map(|(_, wiring)| settings_files(project, wiring, &project.root));
    let off =
        files.filter(|file| settings_in(file).is_some_and(|all| settings::switch_hooks_off(&all)));
    let off = off.map(|file| {
        format!("{} switches all hooks off; remove that setting", project.relative(&file))
    });
    off.chain((!is_wired(project, &project.root)).then(|| {
        "no host's hooks call Phaselock, so nothing is guarded; run `phaselock init`".into()
    }))
    .collect()
}

/// Checks one host's hooks, and runs its gate command on a sample write. A host with no hook of
/// ours is taken as unused.
pub fn try_hooks(project: &Project, host: Host, wiring: &Wiring, found: &mut Vec<Diagnosis>) {
    let (name, repair) = (format!("{host} hooks"), format!("run `phaselock init --host {host}`"));
    let mut report = |health, detail: String| found.push(Diagnosis::new(&name, health, detail));
    let files = settings_files(project, wiring, &project.root);
    if wiring.plugin.is_some() {
        for file in files.iter().filter(|file| has_our_hooks(file)) {
            let (health, detail) = try_plugin(project, host, wiring, file, &repair);
            report(health, detail);
        }
        return;
    }
    for file in files.iter().filter(|file| has_our_hooks(file) && settings_in(file).is_none()) {
        let file = project.relative(file);
        report(Health::Failure, format!("{file} is not valid JSON in UTF-8; correct it"));
    }
    let tables: Vec<_> = files.iter().filter_map(|file| event_table(wiring, file)).collect();
    let events = &host.protocol().events[..wiring.wired_events];
    let names = events.iter().map(|(event, _)| *event);
    let missing: Vec<_> = names.filter(|event| commands_for(&tables, event).is_empty()).collect();
    if missing.len() == events.len() {
        return;
    } else if !missing.is_empty() {
        report(Health::Failure, format!("no hook for {}; {repair}", missing.join(", ")));
    }
    let stops = events.iter().filter(|(_, moment)| *moment == Moment::Stop);
    let stops: Vec<_> = stops.flat_map(|(event, _)| commands_for(&tables, event)).collect();
    if !stops.is_empty() && stops.iter().all(|command| !command.contains(settings::WAIT_FLAG)) {
        report(Health::Warning, format!("the agent does not wait for a desk's decision; {repair}"));
    }
    let mut commands = tables.iter().flat_map(settings::our_commands);
    if commands.any(hook_command::is_earlier) {
        let detail = format!("they are from an earlier release; {repair}, with `--user` for yours");
        report(Health::Warning, detail);
    }
    for matcher in narrow_matchers(&tables) {
        let detail = format!("the `matcher` {matcher:?} lets other tools go unseen; remove it");
        report(Health::Failure, detail);
    }
    let gate = gate_event(host, events).map_or(Vec::new(), |event| commands_for(&tables, event));
    // Such a host needs the user's hooks as well as the project's.
    let is_wanted_twice = wiring.misses_subfolders && has_user_hooks(&project.environment, wiring);
    if gate.len() > 1 + usize::from(is_wanted_twice) {
        let detail = "registered twice (double registration), which is safe but slower; remove \
            one, for example with `phaselock uninstall --user`";
        report(Health::Warning, detail.into());
    }
    let mut trials =
        Vec::from_iter(gate.into_iter().map(|it| try_sample_write(project, wiring, it, &repair)));
    trials.dedup();
    trials.into_iter().for_each(|(health, detail)| report(health, detail));
    if leaves_subfolders_open(&project.environment, wiring) {
        found.push(Diagnosis::new("subfolders", Health::Warning, subfolder_warning(host)));
    }
}

/// Whether the host runs unguarded when it is started below the project's top folder.
pub fn leaves_subfolders_open(environment: &Environment, wiring: &Wiring) -> bool {
    let own = wiring.user_file.and_then(|name| settings_in(&environment.user_home.join(name)));
    let plugins = own.as_ref().and_then(|all| all["enabledPlugins"].as_object());
    let has_plugin = plugins
        .into_iter()
        .flatten()
        .any(|(name, on)| name.starts_with("phaselock@") && *on == true);
    wiring.misses_subfolders && !has_plugin && !has_user_hooks(environment, wiring)
}

pub fn subfolder_warning(host: Host) -> String {
    format!(
        "{host} loads no project hooks when it is started in a subfolder, and is then unguarded; \
         run `phaselock init --user --host {host}`"
    )
}

fn has_user_hooks(environment: &Environment, wiring: &Wiring) -> bool {
    wiring.user_file.is_some_and(|name| has_our_hooks(&environment.user_home.join(name)))
}

/// Only the host can run a plugin. An unchanged one finds the binary as a hook's command does, so
/// that command is tried in its place.
fn try_plugin(
    project: &Project,
    host: Host,
    wiring: &Wiring,
    file: &Path,
    repair: &str,
) -> (Health, String) {
    use hook_command::Scope;
    let scope = if file == wiring.file_in(&project.root) { Scope::Project } else { Scope::User };
    let found = files::read_source(file).unwrap_or_default();
    if !wiring.plugin.is_some_and(|plugin| super::plugin::is_current(plugin, scope, &found)) {
        let file = project.relative(file);
        return (Health::Failure, format!("{file} is edited or from another release; {repair}"));
    }
    let command = hook_command::text(host, scope, ("", Moment::Before), "");
    try_sample_write(project, wiring, &command, repair)
}

pub fn has_our_hooks(file: &Path) -> bool {
    files::read_source(file).is_some_and(|text| settings::mention_our_hooks(&text))
}

/// The part of a settings file that maps each event to its list of hooks.
fn event_table(wiring: &Wiring, file: &Path) -> Option<Value> {
    let all = settings_in(file)?;
    if wiring.is_wrapped { all.get("hooks").cloned() } else { Some(all) }
}

fn commands_for<'a>(tables: &'a [Value], event: &str) -> Vec<&'a str> {
    tables.iter().flat_map(|table| settings::our_commands(&table[event])).collect()
}

/// The `matcher` of each hook of ours that is limited to some tools.
fn narrow_matchers(tables: &[Value]) -> impl Iterator<Item = &str> {
    let lists = tables.iter().filter_map(Value::as_object).flat_map(|table| table.values());
    lists
        .filter_map(Value::as_array)
        .flatten()
        .filter(|entry| !settings::our_commands(entry).is_empty())
        .filter_map(|entry| entry["matcher"].as_str())
        .filter(|matcher| !matches!(*matcher, "" | "*" | ".*"))
}

/// The first event that comes before a tool that can write.
fn gate_event(host: Host, events: &[(&'static str, Moment)]) -> Option<&'static str> {
    let before = events.iter().filter(|(_, moment)| *moment == Moment::Before);
    before.map(|(event, _)| *event).find(|event| !host.protocol().read_only_events.contains(event))
}

/// Runs an installed hook command on a write to the config, which it must deny.
fn try_sample_write(
    project: &Project,
    wiring: &Wiring,
    command: &str,
    repair: &str,
) -> (Health, String) {
    let sample = (wiring.sample)(&slashed(&project.root.join(CONFIG))).to_string();
    let (mut shell, input) = launch::as_host(wiring, command, &sample);
    shell.current_dir(&project.root).env("CLAUDE_PROJECT_DIR", &project.root);
    shell.env(TRIAL_VARIABLE, "1");
    let limit = Duration::from_secs(20);
    let said = phaselock_lint::process::run(&mut shell, Some(input.as_bytes()), limit)
        .map_or_else(|error| error.to_string(), |output| output.stdout + &output.stderr);
    if said.contains("Phaselock rule protected") {
        return (Health::Ok, "the installed command denied a sample write".into());
    }
    let detail = format!(
        "the installed command gave no verdict on a sample write ({}); put `phaselock` on PATH, \
         or remove the entry and {repair}",
        clip(said.trim(), 300)
    );
    (Health::Failure, detail)
}

fn settings_in(file: &Path) -> Option<Value> {
    settings::parse(&files::read_source(file)?)
}
