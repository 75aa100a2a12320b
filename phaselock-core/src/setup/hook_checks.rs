//! Checks that the hosts' settings really call Phaselock.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use serde_json::Value;

use super::doctor::{Diagnosis, Health};
use crate::{
    host::{HOOK_MARK, Host, Moment, Wiring, settings},
    layout::CONFIG,
    project::Project,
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

pub fn is_wired(project: &Project, root: &Path) -> bool {
    let mut files = Host::wired().flat_map(|(_, wiring)| settings_files(project, wiring, root));
    files.any(|file| files::read_source(&file).is_some_and(|text| text.contains(HOOK_MARK)))
}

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

pub fn try_hooks(project: &Project, host: Host, wiring: &Wiring, found: &mut Vec<Diagnosis>) {
    let files = settings_files(project, wiring, &project.root);
    let (name, repair) = (format!("{host} hooks"), format!("run `phaselock init --host {host}`"));
    let unreadable = files.iter().filter(|file| {
        files::read_source(file).is_some_and(|text| text.contains(HOOK_MARK))
            && settings_in(file).is_none()
    });
    found.extend(unreadable.map(|file| {
        Diagnosis::new(
            &name,
            Health::Failure,
            format!("{} is not valid JSON; correct it", project.relative(file)),
        )
    }));
    let settings: Vec<_> = files.iter().filter_map(|file| settings_in(file)).collect();
    let of_event = |event: &str| {
        settings
            .iter()
            .flat_map(|all| {
                settings::our_commands(if wiring.is_wrapped {
                    &all["hooks"][event]
                } else {
                    &all[event]
                })
            })
            .collect::<Vec<_>>()
    };
    let events = &host.protocol().events[..wiring.wired_events];
    let missing: Vec<_> =
        events.iter().map(|(event, _)| *event).filter(|event| of_event(event).is_empty()).collect();
    if missing.len() == events.len() {
        return;
    } else if !missing.is_empty() {
        found.push(Diagnosis::new(
            &name,
            Health::Failure,
            format!("no hook for {}; {repair}", missing.join(", ")),
        ));
    }
    let entries = settings
        .iter()
        .filter_map(|all| if wiring.is_wrapped { &all["hooks"] } else { all }.as_object())
        .flatten();
    let matchers = entries
        .filter_map(|(_, list)| list.as_array())
        .flatten()
        .filter(|entry| !settings::our_commands(entry).is_empty())
        .filter_map(|entry| entry["matcher"].as_str());
    let narrow = matchers.filter(|matcher| !matches!(*matcher, "" | "*" | ".*"));
    found.extend(narrow.map(|matcher| {
        Diagnosis::new(
            &name,
            Health::Failure,
            format!("the `matcher` {matcher:?} lets other tools go unseen; remove it"),
        )
    }));
    let gate = events
        .iter()
        .find(|(event, moment)| {
            *moment == Moment::Before && !host.protocol().read_only_events.contains(event)
        })
        .map(|(event, _)| of_event(event))
        .unwrap_or_default();
    if gate.len() > 1 {
        found.push(Diagnosis::new(
            &name,
            Health::Warning,
            "registered twice (double \
         registration), which is safe but slower; remove one, for example with `phaselock \
         uninstall --user`",
        ));
    }
    let sample = (wiring.sample)(&slashed(&project.root.join(CONFIG))).to_string();
    for command in gate {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", command])
            .current_dir(&project.root)
            .env("CLAUDE_PROJECT_DIR", &project.root);
        let said = phaselock_lint::process::run(
            &mut shell,
            Some(sample.as_bytes()),
            Duration::from_secs(20),
        )
        .map_or_else(|error| error.to_string(), |output| output.stdout + &output.stderr);
        found.push(match said.contains("Phaselock rule protected") {
            true => {
                Diagnosis::new(&name, Health::Ok, "the installed command denied a sample write")
            }
            false => Diagnosis::new(
                &name,
                Health::Failure,
                format!(
                    "the installed command gave \
             no verdict on a sample write ({}); put `phaselock` on PATH, or remove the entry and \
             {repair}",
                    clip(said.trim(), 300)
                ),
            ),
        });
    }
}

fn settings_in(file: &Path) -> Option<Value> {
    settings::parse(&files::read_source(file)?)
}
