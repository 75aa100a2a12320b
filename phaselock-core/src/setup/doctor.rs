//! Tries the installation for real, and names the repair for each failure.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use phaselock_gate::{Key, Roster, Signers};
use phaselock_lint::{Job, Stage, language_of};
use serde::Serialize;

use super::{container, git_version, hook_checks, ignored, kept_binary, skill};
use crate::{
    access,
    error::Result,
    host::Host,
    layout::{CONFIG, SIGNERS},
    lint,
    plan::signing,
    project::{Project, classes::is_protected},
    rules::{audit, index, packs},
    sys::{
        clock::{now, timestamp},
        files,
    },
};

/// How one part of the installation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Health {
    /// The part works.
    Ok,
    /// The part works with fewer features, or may behave unexpectedly.
    Warning,
    /// The part must be repaired.
    Failure,
}

/// The outcome of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What was checked.
    pub name: String,
    /// Whether the part works.
    pub health: Health,
    /// What was seen, and the repair if one is needed.
    pub detail: String,
}

impl Diagnosis {
    pub(crate) fn new(name: &str, health: Health, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), health, detail: detail.into() }
    }
}

/// Runs each linter on one of the project's files.
fn try_linters(project: &Project, found: &mut Vec<Diagnosis>) -> Result<()> {
    let (linters, files) = (lint::linters(project)?, project.git().files()?);
    let samples = files.into_iter().filter(|file| !is_protected(file)).map(|file| {
        ((language_of(&file), file.rsplit_once('.').map(|(_, end)| end.to_owned())), file)
    });
    let samples: Vec<_> = samples.collect::<BTreeMap<_, _>>().into_values().collect();
    let mut jobs = linters.jobs(&samples, Stage::SliceDone);
    jobs.dedup_by(|a, b| a.tool() == b.tool());
    found.extend(Job::run_all(&jobs).into_iter().map(|run| match run.trouble() {
        None => Diagnosis::new(&run.tool, Health::Ok, "it ran"),
        Some(trouble) => {
            let repair = format!(
                "install or repair it, or set `enabled = false` under [linters.{}] in {CONFIG}",
                run.tool
            );
            Diagnosis::new(
                &run.tool,
                if run.blocks() { Health::Failure } else { Health::Warning },
                format!("{trouble}; {repair}"),
            )
        }
    }));
    Ok(())
}

fn name_container(project: &Project) -> Option<Diagnosis> {
    let container::Missing { tool, tables } =
        container::missing_tables(&project.root, &project.config)?;
    Some(if tables.is_empty() {
        Diagnosis::new("container", Health::Ok, format!("the project uses {tool}"))
    } else {
        let detail = format!(
            "the project uses {tool}, but not all of PHP's linters are set to run there; run \
             `phaselock init`"
        );
        Diagnosis::new("container", Health::Warning, detail)
    })
}

/// Names the formatters without running them, because they would rewrite files.
fn name_formatters(project: &Project) -> Result<Diagnosis> {
    let detail = match lint::format::names(project, &project.git().files()?)?.join(", ") {
        names if names.is_empty() => "the project's settings name none".to_owned(),
        names => format!("`slice done` runs {names}"),
    };
    Ok(Diagnosis::new("formatters", Health::Ok, detail))
}

/// `init` leaves the packs of an existing config alone, so a shop that has moved to Hyvä is told.
fn missing_pack(project: &Project) -> Option<Diagnosis> {
    let config = &project.config;
    let detail = "this project uses Hyvä, but gets only Luma's front-end rules; \
        run `phaselock init --pack hyva`";
    (config.is_magento() && !config.is_hyva() && packs::uses_hyva(&project.root))
        .then(|| Diagnosis::new("packs", Health::Warning, detail))
}

fn ignored_files(project: &Project) -> Result<Option<Diagnosis>> {
    let settings = Host::wired().map(|(_, wiring)| wiring.file_in(&project.root));
    let settings: Vec<_> = settings
        .filter(|file| hook_checks::has_our_hooks(file))
        .map(|file| project.relative(&file))
        .collect();
    let warning = ignored::warning(&project.root, &settings)?;
    Ok(warning.map(|warning| Diagnosis::new("git", Health::Warning, warning)))
}

fn try_keys(project: &Project) -> Result<Diagnosis> {
    let file = project.home().keys().join("approval");
    let key = files::read_source(&file).map(|text| Key::from_openssh(&text));
    let listed = Signers::parse(&signing::listed_signers(project)?);
    Ok(match (key, listed) {
        (Some(Err(error)), _) => Diagnosis::new(
            "keys",
            Health::Failure,
            format!(
                "{}: {error}; remove it and its .pub file, and the next approval makes a new key",
                file.display()
            ),
        ),
        (_, Err(error)) => Diagnosis::new(
            "keys",
            Health::Failure,
            format!("{SIGNERS}: {error}; correct that line"),
        ),
        (_, Ok(listed))
            if Signers::parse(&signing::default_signer(project))
                .is_ok_and(|own| listed.overlaps(&own)) =>
        {
            Diagnosis::new(
                "keys",
                Health::Warning,
                format!(
                    "{SIGNERS} lists the default key, which a script of the agent's can read; \
                     list a key that it cannot use"
                ),
            )
        }
        (_, Ok(listed)) if listed.is_empty() => Diagnosis::new(
            "keys",
            Health::Ok,
            "approvals use the default key; for `verify` in CI, run `phaselock signers add`",
        ),
        _ => Diagnosis::new("keys", Health::Ok, "signers are listed"),
    })
}

/// The signers whose signatures would all be taken as forged.
fn unverifiable_keys(project: &Project) -> Result<Vec<Diagnosis>> {
    let roster = Roster::parse(&signing::listed_signers(project)?).unwrap_or_default();
    let now = timestamp(now());
    let listed = roster.listings().iter().filter(|it| !it.is_verifiable() && !it.has_ended(&now));
    Ok(listed
        .map(|it| {
            let detail = format!(
                "{SIGNERS}, line {}: Phaselock cannot verify signatures by {}'s key of type {}; \
                 list an Ed25519 key in its place",
                it.line,
                it.name,
                it.public().split(' ').next().unwrap_or_default()
            );
            Diagnosis::new("keys", Health::Failure, detail)
        })
        .collect())
}

fn unguarded_work_trees(project: &Project) -> Result<Vec<Diagnosis>> {
    let inner = project
        .git()
        .top()
        .and_then(|top| project.root.strip_prefix(top).ok())
        .unwrap_or(Path::new(""));
    // `-z` would need git 2.36.
    let listing = project.git().text(&["worktree", "list", "--porcelain"])?;
    let roots = listing
        .lines()
        .filter_map(|line| line.strip_prefix("worktree "))
        .map(|top| Path::new(top).components().chain(inner.components()).collect::<PathBuf>());
    let unguarded = roots.filter(|root| {
        *root != project.root
            && root.exists()
            && !(root.join(CONFIG).exists() && hook_checks::is_wired(project, root))
    });
    let repair = "commit .phaselock and the hook settings and merge them there, or run \
        `phaselock init` in it";
    Ok(unguarded
        .map(|root| {
            Diagnosis::new(
                "worktree",
                Health::Failure,
                format!("{} is unguarded; {repair}", root.display()),
            )
        })
        .collect())
}

/// Checks the config, the hooks, the model, the index, the linters, the keys and the work trees.
pub fn examine(project: &Project) -> Result<Vec<Diagnosis>> {
    // Most other checks run git, and would fail with errors that hide the cause.
    if let Some(failure) = git_version::diagnose(project.git()) {
        return Ok(vec![failure]);
    }
    let fault = project.fault.clone().or_else(|| {
        lint::linters(project).and(access::current(project)).err().map(|error| error.to_string())
    });
    let mut found =
        vec![fault.clone().map_or(Diagnosis::new("config", Health::Ok, "it is valid"), |fault| {
            Diagnosis::new("config", Health::Failure, fault)
        })];
    found.extend(
        hook_checks::warnings(project)
            .into_iter()
            .map(|warning| Diagnosis::new("hooks", Health::Failure, warning)),
    );
    Host::wired()
        .for_each(|(host, wiring)| hook_checks::try_hooks(project, host, wiring, &mut found));
    found.extend(kept_binary::diagnose(&project.environment));
    found.extend(skill::diagnose(&project.root));
    let model = project.home().model();
    found.push(match writ::Encoder::open(&model).and_then(|encoder| encoder.verify()) {
        Ok(()) => Diagnosis::new("model", Health::Ok, "it is whole"),
        Err(_) if !model.exists() => Diagnosis::new(
            "model",
            Health::Warning,
            "it is not installed, so retrieval is lexical; run `phaselock init`",
        ),
        Err(error) => {
            Diagnosis::new("model", Health::Failure, format!("{error}; run `phaselock init`"))
        }
    });
    if fault.is_none() {
        let stale = |fault| {
            Diagnosis::new(
                "index",
                Health::Warning,
                format!("{fault}; run `phaselock rules index`"),
            )
        };
        found.push(
            index::fault(project)
                .map_or(Diagnosis::new("index", Health::Ok, "it is current"), stale),
        );
        found.extend(
            audit::faults_of_files(project)
                .iter()
                .take(10)
                .map(|problem| Diagnosis::new("rules", Health::Failure, problem.to_string())),
        );
        found.extend(name_container(project));
        found.extend(missing_pack(project));
        try_linters(project, &mut found)?;
        found.push(name_formatters(project)?);
    }
    found.extend(ignored_files(project)?);
    found.push(try_keys(project)?);
    found.extend(unverifiable_keys(project)?);
    found.extend(unguarded_work_trees(project)?);
    Ok(found)
}
