//! Linters, checks and suppressions over a project's files, less what was there before.

mod checks;
mod earlier;
mod timing;

use std::{collections::BTreeSet, path::PathBuf};

pub use checks::{Thoroughness, checks_of};
use earlier::Earlier;
use phaselock_gate::{Class, classify};
use phaselock_lint::{
    Finding, Job, Linters, Run, Severity, Stage, is_linter_config, loosened, only_new, suppressions,
};
use serde::Serialize;

use crate::{
    Engine, Waiver,
    config::CONFIG,
    error::{Error, Result, invalid},
    project::{Project, is_under},
    standing::Standing,
    store,
    tree::Snapshot,
};

/// What the linters and the rules' checks found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Errors first.
    pub findings: Vec<Finding>,
    /// How each linter ended.
    pub runs: Vec<Run>,
    #[serde(skip)]
    pub(crate) deferred: Vec<Finding>,
}

impl Report {
    fn waive(&mut self, waivers: &[Waiver]) {
        let is_waived = |id: &str| waivers.iter().any(|waiver| waiver.id == id);
        // The signs of silenced linters always reach the reviewer.
        self.findings.retain(|finding| {
            finding.rule == "suppression"
                || !(is_waived(&finding.rule)
                    || (finding.tool != "phaselock" && is_waived(&finding.tool)))
        });
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }
}

impl Project<'_> {
    pub fn linters(&self) -> Result<Linters> {
        Linters::new(&self.root, &self.local("cache"), self.config.linters.clone())
            .map_err(Error::within(CONFIG))
    }

    /// The findings that the work has introduced in these files, and that are due at this stage.
    pub fn lint_work(&self, standing: &Standing, paths: &[String], stage: Stage) -> Result<Report> {
        let (active, decisions) = (standing.state.active(), &standing.state.decisions);
        let baseline = active.map(|active| &active.baseline).or(decisions.baseline.as_ref());
        let mut earlier =
            baseline.map_or_else(|| self.earlier_at("HEAD"), |id| Ok(Earlier::saved(self, id)))?;
        earlier.owed =
            active.filter(|_| stage == Stage::SliceDone).map_or(&[], |active| &active.owed);
        let paths: BTreeSet<_> =
            paths.iter().chain(earlier.owed.iter().map(|finding| &finding.path)).cloned().collect();
        let mut report = self.lint(&Vec::from_iter(paths), stage, Some(&earlier))?;
        let upcoming =
            active.map(|active| timing::upcoming(&active.schedule, stage)).unwrap_or_default();
        (report.findings, report.deferred) = report
            .findings
            .into_iter()
            .partition(|finding| timing::is_due(finding, stage, &upcoming));
        report.waive(&decisions.waivers);
        Ok(report)
    }

    fn earlier_at(&self, revision: &str) -> Result<Earlier<'_>> {
        let commit = self.git().commit(revision);
        let snapshot = if revision == "HEAD" {
            commit.map(Snapshot::of_commit).unwrap_or_default()
        } else {
            Snapshot::of_commit(commit?)
        };
        Ok(Earlier::of(self, snapshot))
    }

    fn lint(&self, paths: &[String], stage: Stage, earlier: Option<&Earlier>) -> Result<Report> {
        self.prepare_local()?;
        let paths: Vec<_> = paths
            .iter()
            .filter(|path| !crate::standing::is_protected(path) && classify(path) != Class::Draft)
            .cloned()
            .collect();
        let linters = self.linters()?;
        let jobs = linters.jobs(&paths, stage);
        let thoroughness =
            if stage == Stage::Write { Thoroughness::Quick } else { Thoroughness::Rebuild };
        // The linters are other processes, so the checks cost nothing beside them.
        let (mut runs, own) = std::thread::scope(|scope| {
            let own = scope.spawn(|| self.own_findings(&paths, thoroughness, earlier));
            (
                Job::run_all(&jobs),
                own.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let mut report = own?;
        for (job, run) in jobs.iter().zip(&mut runs) {
            let found = std::mem::take(&mut run.findings);
            // A whole-project tool stops at a syntax error, wherever that is.
            let obstacle = found
                .iter()
                .find(|finding| finding.is_syntax_error() && !paths.contains(&finding.path));
            report.runs.extend(obstacle.map(|finding| {
                Run::failed(&run.tool, format!("a syntax error elsewhere stops it ({finding})"))
            }));
            report.findings.extend(match earlier {
                Some(earlier) => earlier.new_findings(job, found, stage == Stage::Write)?,
                None => found
                    .into_iter()
                    .filter(|finding| {
                        paths.contains(&finding.path) || is_linter_config(&finding.path)
                    })
                    .collect(),
            });
        }
        if self.config.is_magento() {
            report.findings.retain(|finding| !crate::magento::is_about_a_generated_class(finding));
            if stage == Stage::SliceDone {
                report.findings.extend(self.findings_across_files(&paths, earlier)?);
            }
        }
        report.runs.extend(runs);
        report.runs.dedup();
        report.findings.sort();
        report.findings.dedup();
        Ok(report)
    }

    fn findings_across_files(
        &self,
        paths: &[String],
        earlier: Option<&Earlier>,
    ) -> Result<Vec<Finding>> {
        let now = |path: &str| store::read_source(&self.root.join(path));
        let mut found = crate::magento::check(self, paths, &now)?;
        found.retain(|finding| !self.is_off(&finding.rule));
        let Some(earlier) = earlier.filter(|_| !found.is_empty()) else { return Ok(found) };
        let before = |path: &str| {
            if paths.iter().any(|changed| changed == path) {
                earlier.text(path).ok()?
            } else {
                now(path)
            }
        };
        Ok(earlier.only_new(found, crate::magento::check(self, paths, &before)?))
    }

    /// The rules' checks and, where there is something to compare with, silenced linters.
    fn own_findings(
        &self,
        paths: &[String],
        thoroughness: Thoroughness,
        earlier: Option<&Earlier>,
    ) -> Result<Report> {
        let (mut report, mut checks) = (Report::default(), self.checks(thoroughness));
        for path in paths {
            let is_of_interest = phaselock_lint::language_of(path).is_some()
                || is_linter_config(path)
                || checks.may_concern(path)?;
            let source =
                is_of_interest.then(|| store::read_source(&self.root.join(path))).flatten();
            let Some(source) = source else {
                if let Some(earlier) = earlier.filter(|_| is_linter_config(path)) {
                    report.findings.extend(loosened(
                        path,
                        &earlier.text(path)?.unwrap_or_default(),
                        "",
                    ));
                }
                continue;
            };
            let mut found = checks.run(path, &source, &mut report.runs)?;
            if let Some(earlier) = earlier {
                found.extend(suppressions(path, &source));
                let before = if found.is_empty() && !is_linter_config(path) {
                    None
                } else {
                    earlier.text(path)?
                };
                if let Some(before) = &before {
                    found = only_new(
                        found,
                        &[checks.run(path, before, &mut Vec::new())?, suppressions(path, before)]
                            .concat(),
                    );
                }
                found.extend(
                    is_linter_config(path)
                        .then(|| loosened(path, &before.unwrap_or_default(), &source))
                        .flatten(),
                );
            }
            report.findings.extend(found);
        }
        Ok(report)
    }
}

impl Engine {
    /// Lints files and folders, or the whole project. With `base`, a git revision, only what
    /// changed since is linted, and only new findings are reported.
    pub fn lint(&self, paths: &[PathBuf], base: Option<&str>) -> Result<Report> {
        let project = self.project()?;
        let earlier = base.map(|base| project.earlier_at(base)).transpose()?;
        let wanted = paths.iter().map(|path| project.argument(path)).collect::<Result<Vec<_>>>()?;
        if let Some(missing) = wanted.iter().find(|path| !project.root.join(path).exists()) {
            return invalid(format!("{missing} does not exist"));
        }
        let mut files = match &earlier {
            Some(earlier) => project
                .changes_since(earlier.snapshot()?)?
                .into_iter()
                .map(|change| change.path)
                .collect(),
            None if !wanted.is_empty()
                && wanted.iter().all(|path| project.root.join(path).is_file()) =>
            {
                wanted.clone()
            }
            None => project.git().files()?,
        };
        files.retain(|file| wanted.is_empty() || wanted.iter().any(|path| is_under(file, path)));
        let mut report = project.lint(&files, Stage::SliceDone, earlier.as_ref())?;
        let waivers = project.state().map(|state| state.decisions.waivers).unwrap_or_default();
        report.waive(&waivers);
        report.runs.retain(|run| waivers.iter().all(|waiver| waiver.id != run.tool));
        Ok(report)
    }
}
