//! Tries the installation for real, and names the repair for each failure.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use phaselock_gate::{Key, Signers};
use phaselock_lint::{Job, Stage, language_of, process};
use serde::Serialize;
use serde_json::Value;

use super::{HOOK_MARK, settings::commands};
use crate::{
    Engine, Host,
    config::CONFIG,
    error::Result,
    hook::Moment,
    host::Wiring,
    project::{Project, SIGNERS},
    store,
    text::{clip, slashed},
};

/// How one part of the installation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Health {
    /// It works.
    Ok,
    /// It works with less, or may surprise.
    Warning,
    /// It must be repaired.
    Failure,
}

/// The outcome of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What was checked.
    pub name: String,
    /// How it is.
    pub health: Health,
    /// What was seen, and the repair if one is needed.
    pub detail: String,
}

fn diagnosis(name: &str, health: Health, detail: impl Into<String>) -> Diagnosis {
    Diagnosis { name: name.to_owned(), health, detail: detail.into() }
}

fn settings_in(file: &Path) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(
        store::read_source(file)?.trim_start_matches('\u{feff}'),
        &Default::default(),
    )
    .ok()
}

impl Project<'_> {
    /// The settings files that a host reads for a work tree.
    fn settings_files(&self, host: Host, wiring: &Wiring, root: &Path) -> Vec<PathBuf> {
        let local = (host == Host::Claude).then(|| root.join(".claude/settings.local.json"));
        let mut files: Vec<_> = [wiring.file_in(root)]
            .into_iter()
            .chain(local)
            .chain(wiring.user_file.map(|name| self.engine.environment.user_home.join(name)))
            .collect();
        files.dedup();
        files
    }

    fn is_wired(&self, root: &Path) -> bool {
        let mut files =
            Host::wired().flat_map(|(host, wiring)| self.settings_files(host, wiring, root));
        files.any(|file| store::read_source(&file).is_some_and(|text| text.contains(HOOK_MARK)))
    }

    pub fn wiring_warnings(&self) -> Vec<String> {
        let files =
            Host::wired().flat_map(|(host, wiring)| self.settings_files(host, wiring, &self.root));
        let off = files.filter(|file| {
            settings_in(file).is_some_and(|settings| {
                settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
            })
        });
        let off = off.map(|file| {
            format!("{} switches all hooks off; remove that setting", self.relative(&file))
        });
        off.chain((!self.is_wired(&self.root)).then(|| {
            "no host's hooks call Phaselock, so nothing is guarded; run `phaselock init`".into()
        }))
        .collect()
    }

    fn try_hooks(&self, host: Host, wiring: &Wiring, found: &mut Vec<Diagnosis>) {
        let files = self.settings_files(host, wiring, &self.root);
        let (name, repair) =
            (format!("{host} hooks"), format!("run `phaselock init --host {host}`"));
        let unreadable = files.iter().filter(|file| {
            store::read_source(file).is_some_and(|text| text.contains(HOOK_MARK))
                && settings_in(file).is_none()
        });
        found.extend(unreadable.map(|file| {
            diagnosis(
                &name,
                Health::Failure,
                format!("{} is not valid JSON; correct it", self.relative(file)),
            )
        }));
        let settings: Vec<_> = files.iter().filter_map(|file| settings_in(file)).collect();
        let of_event = |event: &str| {
            settings
                .iter()
                .flat_map(|all| {
                    commands(if wiring.is_wrapped { &all["hooks"][event] } else { &all[event] })
                })
                .collect::<Vec<_>>()
        };
        let events = &host.protocol().events[..wiring.events];
        let missing: Vec<_> = events
            .iter()
            .map(|(event, _)| *event)
            .filter(|event| of_event(event).is_empty())
            .collect();
        if missing.len() == events.len() {
            return;
        } else if !missing.is_empty() {
            found.push(diagnosis(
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
            .filter(|entry| !commands(entry).is_empty())
            .filter_map(|entry| entry["matcher"].as_str());
        let narrow = matchers.filter(|matcher| !matches!(*matcher, "" | "*" | ".*"));
        found.extend(narrow.map(|matcher| {
            diagnosis(
                &name,
                Health::Failure,
                format!("the `matcher` {matcher:?} lets other tools go unseen; remove it"),
            )
        }));
        let gate = events
            .iter()
            .find(|(event, moment)| *moment == Moment::Before && !event.contains("read"))
            .map(|(event, _)| of_event(event))
            .unwrap_or_default();
        if gate.len() > 1 {
            found.push(diagnosis(&name, Health::Warning, "registered twice (double registration), which is safe but slower; remove one, for example with `phaselock uninstall --user`"));
        }
        let sample = (wiring.sample)(&slashed(&self.root.join(CONFIG))).to_string();
        for command in gate {
            let mut shell = Command::new("sh");
            shell
                .args(["-c", command])
                .current_dir(&self.root)
                .env("CLAUDE_PROJECT_DIR", &self.root);
            let said = process::run(&mut shell, Some(sample.as_bytes()), Duration::from_secs(20))
                .map_or_else(|error| error.to_string(), |output| output.stdout + &output.stderr);
            found.push(match said.contains("Phaselock rule protected") {
                true => diagnosis(&name, Health::Ok, "the installed command denied a sample write"),
                false => diagnosis(&name, Health::Failure, format!("the installed command gave no verdict on a sample write ({}); put `phaselock` on PATH, or remove the entry and {repair}", clip(said.trim(), 300))),
            });
        }
    }

    /// Runs each linter on one of the project's files.
    fn try_linters(&self, found: &mut Vec<Diagnosis>) -> Result<()> {
        let (linters, files) = (self.linters()?, self.git().files()?);
        let samples =
            files.into_iter().filter(|file| !crate::standing::is_protected(file)).map(|file| {
                ((language_of(&file), file.rsplit_once('.').map(|(_, end)| end.to_owned())), file)
            });
        let samples: Vec<_> = samples.collect::<BTreeMap<_, _>>().into_values().collect();
        let mut jobs = linters.jobs(&samples, Stage::SliceDone);
        jobs.dedup_by(|a, b| a.tool() == b.tool());
        found.extend(Job::run_all(&jobs).into_iter().map(|run| match run.trouble() {
            None => diagnosis(&run.tool, Health::Ok, "it ran"),
            Some(trouble) => {
                let repair = format!(
                    "install or repair it, or set `enabled = false` under [linters.{}] in {CONFIG}",
                    run.tool
                );
                diagnosis(
                    &run.tool,
                    if run.blocks() { Health::Failure } else { Health::Warning },
                    format!("{trouble}; {repair}"),
                )
            }
        }));
        Ok(())
    }

    fn try_keys(&self) -> Result<Diagnosis> {
        let file = self.engine.home().keys().join("approval");
        let key = store::read_source(&file).map(|text| Key::from_openssh(&text));
        let listed = Signers::parse(&self.listed_signers()?);
        Ok(match (key, listed) {
            (Some(Err(error)), _) => diagnosis(
                "keys",
                Health::Failure,
                format!(
                    "{}: {error}; remove it and its .pub file, and the next approval makes a new key",
                    file.display()
                ),
            ),
            (_, Err(error)) => {
                diagnosis("keys", Health::Failure, format!("{SIGNERS}: {error}; correct that line"))
            }
            (_, Ok(listed))
                if Signers::parse(&self.default_signer())
                    .is_ok_and(|own| listed.overlaps(&own)) =>
            {
                diagnosis(
                    "keys",
                    Health::Warning,
                    format!(
                        "{SIGNERS} lists the default key, which a script of the agent's can read; list a key that it cannot use"
                    ),
                )
            }
            (_, Ok(listed)) if listed.is_empty() => diagnosis(
                "keys",
                Health::Ok,
                "approvals use the default key; for `verify` in CI, run `phaselock signers add`",
            ),
            _ => diagnosis("keys", Health::Ok, "signers are listed"),
        })
    }

    fn unguarded_work_trees(&self) -> Result<Vec<Diagnosis>> {
        let inner = self
            .git()
            .top()
            .and_then(|top| self.root.strip_prefix(top).ok())
            .unwrap_or(Path::new(""));
        let listing = self.git().names(&["worktree", "list", "--porcelain", "-z"])?;
        let roots = listing
            .iter()
            .filter_map(|line| line.strip_prefix("worktree "))
            .map(|top| Path::new(top).components().chain(inner.components()).collect::<PathBuf>());
        let unguarded = roots.filter(|root| {
            *root != self.root
                && root.exists()
                && !(root.join(CONFIG).exists() && self.is_wired(root))
        });
        let repair = "commit .phaselock and the hook settings and merge them there, or run `phaselock init` in it";
        Ok(unguarded
            .map(|root| {
                diagnosis(
                    "worktree",
                    Health::Failure,
                    format!("{} is unguarded; {repair}", root.display()),
                )
            })
            .collect())
    }
}

impl Engine {
    /// Checks the config, the hooks, the model, the index, the linters, the keys and the work trees.
    pub fn doctor(&self) -> Result<Vec<Diagnosis>> {
        let project = self.any_project()?;
        let fault = project.fault.clone().or_else(|| {
            project.linters().and(project.standing()).err().map(|error| error.to_string())
        });
        let mut found =
            vec![fault.clone().map_or(diagnosis("config", Health::Ok, "it is valid"), |fault| {
                diagnosis("config", Health::Failure, fault)
            })];
        found.extend(
            project
                .wiring_warnings()
                .into_iter()
                .map(|warning| diagnosis("hooks", Health::Failure, warning)),
        );
        Host::wired().for_each(|(host, wiring)| project.try_hooks(host, wiring, &mut found));
        let model = self.home().model();
        found.push(match writ::Encoder::open(&model).and_then(|encoder| encoder.verify()) {
            Ok(()) => diagnosis("model", Health::Ok, "it is whole"),
            Err(_) if !model.exists() => diagnosis(
                "model",
                Health::Warning,
                "it is not installed, so retrieval is lexical; run `phaselock init`",
            ),
            Err(error) => {
                diagnosis("model", Health::Failure, format!("{error}; run `phaselock init`"))
            }
        });
        if fault.is_none() {
            let stale = |fault| {
                diagnosis("index", Health::Warning, format!("{fault}; run `phaselock rules index`"))
            };
            found.push(
                project
                    .index_fault()
                    .map_or(diagnosis("index", Health::Ok, "it is current"), stale),
            );
            found.extend(
                project
                    .rule_problems()
                    .iter()
                    .take(10)
                    .map(|problem| diagnosis("rules", Health::Failure, problem.to_string())),
            );
            project.try_linters(&mut found)?;
        }
        found.push(project.try_keys()?);
        found.extend(project.unguarded_work_trees()?);
        Ok(found)
    }
}
