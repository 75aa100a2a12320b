//! Runs the linters and the rules' checks on files, and leaves out findings that are not new.

pub mod checks;
mod earlier;
pub mod format;
pub mod report;
mod shop;
mod shop_files;
mod syntax;
mod timing;

use std::collections::BTreeSet;

use checks::Thoroughness;
use earlier::Earlier;
use phaselock_gate::Class;
use phaselock_lint::{
    Job, Linters, Run, Stage, is_linter_config, loosened, only_new, suppressions,
};
use report::Report;

use crate::{
    error::{Error, Result, invalid},
    layout::{CONFIG, is_under},
    magento,
    project::{
        Project,
        classes::{classify, is_protected},
        local,
    },
    state::{State, store},
    sys::files,
    tree::{compare, snapshot::Snapshot},
};

pub fn linters(project: &Project) -> Result<Linters> {
    Linters::new(&project.root, &project.local("cache"), project.config.linters.clone())
        .map_err(Error::within(CONFIG))
}

/// The findings that the work has introduced in these files, and that are due at this stage.
pub fn new_in_work(
    project: &Project,
    state: &State,
    paths: &[String],
    stage: Stage,
) -> Result<Report> {
    let (active, decisions) = (state.active(), &state.decisions);
    let mut earlier = before_work(project, state)?;
    earlier.owed =
        active.filter(|_| stage == Stage::SliceDone).map_or(&[], |active| &active.work.owed);
    let paths: BTreeSet<_> =
        paths.iter().chain(earlier.owed.iter().map(|finding| &finding.path)).cloned().collect();
    let mut report = run(project, &Vec::from_iter(paths), stage, Some(&earlier))?;
    let upcoming =
        active.map(|active| timing::upcoming(&active.schedule, stage)).unwrap_or_default();
    (report.findings, report.deferred) =
        report.findings.into_iter().partition(|finding| timing::is_due(finding, stage, &upcoming));
    report.waive(&decisions.waivers);
    Ok(report)
}

/// The file's text before the work, if it had any.
pub fn text_before_work(project: &Project, state: &State, path: &str) -> Result<Option<String>> {
    before_work(project, state)?.text(path)
}

fn before_work<'a>(project: &'a Project, state: &State) -> Result<Earlier<'a>> {
    let of_slice = state.active().map(|active| &active.work.baseline);
    of_slice
        .or(state.decisions.baseline.as_ref())
        .map_or_else(|| earlier_at(project, "HEAD"), |id| Ok(Earlier::saved(project, id)))
}

fn earlier_at<'a>(project: &'a Project, revision: &str) -> Result<Earlier<'a>> {
    let commit = project.git().commit(revision);
    let snapshot = if revision == "HEAD" {
        commit.map(Snapshot::of_commit).unwrap_or_default()
    } else {
        Snapshot::of_commit(commit?)
    };
    Ok(Earlier::of(project, snapshot))
}

fn run(
    project: &Project,
    paths: &[String],
    stage: Stage,
    earlier: Option<&Earlier>,
) -> Result<Report> {
    local::prepare(project)?;
    let paths: Vec<_> = paths
        .iter()
        .filter(|path| !is_protected(path) && classify(path) != Class::Draft)
        .cloned()
        .collect();
    let linters = linters(project)?.following_callers(earlier.is_some());
    let jobs = linters.jobs(&paths, stage);
    let thoroughness =
        if stage == Stage::Write { Thoroughness::Quick } else { Thoroughness::Rebuild };
    // The rules' checks and the shop's run in threads while the linters are being waited for.
    let (mut runs, own, in_shop) = std::thread::scope(|scope| {
        let own = scope.spawn(|| own_findings(project, &paths, thoroughness, earlier));
        let check_shop = || shop::findings(project, &paths, stage, earlier);
        let in_shop = project.config.is_magento().then(|| scope.spawn(check_shop));
        (Job::run_all(&jobs), joined(own), in_shop.map(joined))
    });
    let mut report = own?;
    report.findings.extend(syntax::errors(project, &paths, (&jobs, &runs), earlier)?);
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
                .filter(|finding| paths.contains(&finding.path) || is_linter_config(&finding.path))
                .collect(),
        });
    }
    if let Some(in_shop) = in_shop {
        report.findings.retain(|finding| !magento::is_about_a_generated_class(finding));
        report.findings.extend(in_shop?);
    }
    report.runs.extend(runs);
    report.runs.dedup();
    report.findings.sort();
    report.findings.dedup();
    Ok(report)
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs the rules' checks. Given an earlier version, also reports new suppression comments and
/// loosened linter settings.
fn own_findings(
    project: &Project,
    paths: &[String],
    thoroughness: Thoroughness,
    earlier: Option<&Earlier>,
) -> Result<Report> {
    let (mut report, mut checks) = (Report::default(), checks::open(project, thoroughness));
    report.findings = shop_files::findings(project, paths, thoroughness, earlier)?;
    for path in paths {
        let is_of_interest = phaselock_lint::language_of(path).is_some()
            || is_linter_config(path)
            || checks.may_concern(path)?;
        let source = is_of_interest.then(|| files::read_source(&project.root.join(path))).flatten();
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
                let may_reuse = matches!(thoroughness, Thoroughness::Quick);
                let old = earlier
                    .checked(path, may_reuse, || checks.run(path, before, &mut Vec::new()))?;
                found = only_new(found, &[old, suppressions(path, before)].concat());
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

/// Lints files and folders, or the whole project. With `base`, a git revision, only what
/// changed since is linted, and only new findings are reported.
pub fn on_request(project: &Project, wanted: &[String], base: Option<&str>) -> Result<Report> {
    let earlier = base.map(|base| earlier_at(project, base)).transpose()?;

    if let Some(missing) = wanted.iter().find(|path| !project.root.join(path).exists()) {
        return invalid(format!("{missing} does not exist"));
    }
    let mut files = match &earlier {
        Some(earlier) => compare::changes_since(project, earlier.snapshot()?)?
            .into_iter()
            .map(|change| change.path)
            .collect(),
        None if !wanted.is_empty()
            && wanted.iter().all(|path| project.root.join(path).is_file()) =>
        {
            wanted.to_vec()
        }
        None => project.git().files()?,
    };
    files.retain(|file| wanted.is_empty() || wanted.iter().any(|path| is_under(file, path)));
    let mut report = run(project, &files, Stage::SliceDone, earlier.as_ref())?;
    for path in wanted.iter().filter(|path| !files.iter().any(|file| is_under(file, path))) {
        if !project.git().ignored([path.as_str()].into_iter())?.is_empty() {
            let reason = format!("{path} was skipped, because git ignores it; name its files");
            report.runs.push(Run::skipped("phaselock", reason));
        }
    }
    let waivers = store::read(project).map(|state| state.decisions.waivers).unwrap_or_default();
    report.waive(&waivers);
    report.runs.retain(|run| waivers.iter().all(|waiver| waiver.id != run.tool));
    Ok(report)
}
