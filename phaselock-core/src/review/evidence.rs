//! `slice done`: tools gather the evidence, and the agent's opinion counts for nothing.

use std::{collections::BTreeSet, process::Command, time::Duration};

use phaselock_gate::{Action, Class, Phase, decide, shell::Analysis};
use phaselock_lint::{Finding, Run, Severity, Stage};
use phaselock_slice::{Pattern, Slice, Tier};

use super::{
    approve::{self, Audience},
    handoff::{self, Evidence, Handoff, TestRun},
    queue, secrets, test_output,
};
use crate::{
    access::{self, Access, desks},
    error::{Error, Result, refuse},
    ledger::{
        commands::{self, Starting},
        comparison::Aftermath,
        early,
        exploration::{self, PAST_THE_BOUND},
        kept, submodules,
        work::{self, SinceOpened},
    },
    lint,
    project::{Project, classes::classify},
    state::{
        ActivePlan, State,
        command::{Kind, Occasion, Writable},
        journal, store,
        tally::{self, Mark},
    },
    text::list,
    tree::{
        compare, objects,
        snapshot::{self, Snapshot},
    },
};

/// The slice as it stands, linted and not tested.
pub fn gather(
    project: &Project,
    access: &Access,
    active: &ActivePlan,
    stage: Stage,
) -> Result<Handoff> {
    let Some(slice) = active.schedule.current().cloned() else {
        return refuse("no slice is open");
    };
    let SinceOpened { own: changes, outside } = work::since_opened(project, active)?;
    let (share, _) = queue::share(project, &access.state, active, &changes)?;
    let mut handoff = Handoff {
        plan: active.name.clone(),
        plan_digest: active.digest.clone(),
        share: Some(share),
        slice,
        changes,
        evidence: Evidence::default(),
        owed: Vec::new(),
        coloured_output: String::new(),
    };
    let mut report = lint::new_in_work(project, &access.state, &handoff.paths(), stage)?;
    withhold_secrets(project, &mut report.findings)?;
    let ignored = ignored_files(project, &handoff.slice)?;
    let note = |path| {
        format!("git ignores {path}, so it is not part of this review, and will not be committed")
    };
    handoff.owed = report.deferred;
    handoff.evidence = Evidence {
        findings: report.findings,
        runs: report.runs,
        outside,
        waivers: access.state.decisions.waivers.clone(),
        remark: access.state.decisions.remark.clone().map(|(_, remark)| remark),
        notes: ignored.iter().map(note).collect(),
        ..Evidence::default()
    };
    Ok(handoff)
}

fn withhold_secrets(project: &Project, findings: &mut [Finding]) -> Result<()> {
    let paths = findings.iter().map(|finding| finding.path.as_str());
    let is_secret =
        |path: &&str| classify(path) == Class::Sensitive && secrets::may_hold_secrets(path);
    let ignored = project.git().ignored(paths.filter(is_secret))?;
    findings
        .iter_mut()
        .filter(|finding| ignored.contains(&finding.path))
        .for_each(secrets::withhold);
    Ok(())
}

/// The slice's own files that git ignores and no snapshot watches: those that it names, and the
/// folders that its wildcards lie in.
fn ignored_files(project: &Project, slice: &Slice) -> Result<BTreeSet<String>> {
    let place = |file: &Pattern| {
        let fixed = file.as_str().split('/').take_while(|part| !part.contains(['*', '?', '{']));
        Vec::from_iter(fixed).join("/")
    };
    let places: Vec<_> = slice.files.iter().map(place).collect();
    let is_unwatched = |path: &&str| {
        !path.is_empty() && classify(path) == Class::Ordinary && project.file(path).exists()
    };
    project.git().ignored(places.iter().map(String::as_str).filter(is_unwatched))
}

fn shortcomings(project: &Project, active: &ActivePlan, handoff: &Handoff) -> Vec<String> {
    let (Handoff { slice, evidence, .. }, paths) = (handoff, handoff.paths());
    // A later slice may have removed a file that a reopened one wrote.
    let first_round = handoff::load(project, &active.work.reopened_from).map(|it| it.paths());
    let is_missing = |path: &&str| {
        project.file(path).symlink_metadata().is_err()
            && paths.iter().chain(first_round.iter().flatten()).all(|changed| changed != path)
    };
    let named = slice.files.iter().filter(|file| !file.is_wildcard()).map(|file| file.as_str());
    let mut problems: Vec<_> = named
        .filter(is_missing)
        .map(|path| {
            format!("{path} is named in the slice and does not exist; write it, or amend the plan")
        })
        .collect();
    // No snapshot shows a change to a file that git ignores, so such a slice may have done its
    // work.
    if paths.is_empty()
        && first_round.is_none()
        && ignored_files(project, slice).is_ok_and(|ignored| ignored.is_empty())
    {
        problems.push("nothing in the slice has changed".into());
    }
    let changed = Vec::from_iter(handoff.changes.iter().map(|change| change.path.clone()));
    problems.extend(submodules::with_uncommitted(project, &changed).iter().map(|folder| {
        format!(
            "the submodule {folder} has uncommitted changes, and a review signs its commit; commit \
             them inside it first"
        )
    }));
    let errors =
        evidence.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    if errors > 0 {
        problems.push(format!(
            "{errors} new lint error{}; fix the code",
            if errors == 1 { " remains" } else { "s remain" }
        ));
    }
    let blocking = evidence
        .runs
        .iter()
        .filter(|run| run.blocks() && evidence.waivers.iter().all(|waiver| waiver.id != run.tool));
    problems.extend(blocking.filter_map(|run| {
        Some(format!(
            "{}; a person can repair it, or run `phaselock waive {} REASON`",
            run.trouble()?,
            run.tool
        ))
    }));
    problems
}

/// Runs `act` between two snapshots, as any command of the agent's is: a test or a formatter's
/// settings are code. Gives the snapshot from before, and what the comparison found.
fn watched<T>(
    project: &Project,
    writable: &Writable,
    text: &str,
    act: impl FnOnce() -> T,
) -> Result<(T, Snapshot, Aftermath)> {
    let (call, analysis) = (format!("verify-{}", std::process::id()), Analysis::default());
    let folder = &project.root;
    let command = Starting {
        call: &call,
        conversation: &call,
        kind: Kind::SliceCheck,
        text,
        analysis: &analysis,
        folder,
    };
    let before = commands::begin(project, writable, &command)?;
    let outcome = act();
    Ok((outcome, before, commands::end(project, &call, text)?))
}

fn is_held(project: &Project) -> Result<bool> {
    Ok(!store::current(project)?.decisions.hold.is_empty())
}

/// Runs the project's formatters on the slice's files, and keeps a copy of what they change.
/// Gives each formatter's outcome, and notes for the agent on any stray change that they made.
fn format(
    project: &Project,
    state: &State,
    active: &ActivePlan,
) -> Result<(Vec<Run>, Vec<String>)> {
    let changes = work::since_opened(project, active)?.own;
    let (share, _) = queue::share(project, state, active, &changes)?;
    let paths: Vec<_> = share.signed.into_iter().map(|change| change.path).collect();
    if !lint::format::concerns(project, &paths) {
        return Ok((Vec::new(), Vec::new()));
    }
    // A file that joined the slice is not the agent's to write, but a formatter may tidy it.
    let writable = Writable {
        granted: paths.iter().map(|path| Pattern::new(path)).collect(),
        ..Writable::of(active)
    };
    let run = || lint::format::run(project, &paths);
    let (runs, before, aftermath) = watched(project, &writable, "the project's formatters", run)?;
    let changed = compare::changes(
        project,
        &before,
        &snapshot::take(project)?,
        aftermath.written.into_iter().collect(),
    )?;
    if !changed.is_empty() {
        let (names, folder) = (
            list(changed.iter().map(|change| &change.path)),
            kept::earlier_versions(project, &changed),
        );
        journal::log(project, "format", &format!("{names}; as they were before, in {folder}"));
        store::update(project, |state| {
            changed
                .iter()
                .for_each(|change| state.account_for(&change.path, change.after.as_ref()));
            Ok(())
        })?;
    }
    Ok((runs?, aftermath.notes))
}

fn run_test(
    project: &Project,
    access: &Access,
    command: &str,
    problems: &mut Vec<String>,
    notes: &mut Vec<String>,
) -> Result<TestRun> {
    let limit = project.config.plan.verify_timeout;
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1\n{command}")]).current_dir(&project.root);
    let run = || phaselock_lint::process::run(&mut shell, None, Duration::from_secs(limit));
    let (output, _, aftermath) = watched(project, &access.writable, command, run)?;
    let advice =
        " If the verify command wrote them, git must ignore them or the slice must name them.";
    if is_held(project)? { &mut *problems } else { notes }
        .extend(aftermath.notes.into_iter().map(|note| note + advice));
    let output = output.map_err(Error::within("sh"))?;
    match output.code {
        Some(0) => {}
        _ if output.timed_out => problems.push(format!("`{command}` timed out after {limit} s")),
        _ => problems.push(format!("`{command}` failed")),
    }
    let (plain, coloured) = test_output::tidy(&(output.stdout + &output.stderr));
    Ok(TestRun {
        command: command.to_owned(),
        passed: output.code == Some(0),
        coloured: if coloured == plain { String::new() } else { coloured },
        output: plain,
    })
}

fn hand_in(project: &Project, before: &ActivePlan, handoff: &Handoff) -> Result<String> {
    store::update(project, |state| {
        let is_clear = state.decisions.hold.is_empty();
        let is_same = |now: &&mut ActivePlan| {
            is_clear && (&now.digest, &now.work.baseline) == (&before.digest, &before.work.baseline)
        };
        let Some(active) = state.active_mut().filter(is_same) else {
            return refuse("the plan's state changed meanwhile; see `phaselock status`");
        };
        if work::since_opened(project, active)?.own != handoff.changes {
            return refuse(
                "the slice's files changed while it was being checked; run `phaselock slice \
                 done` again",
            );
        }
        if !active.schedule.in_review() {
            active.schedule.submit().map_err(Error::within(&before.name))?;
        }
        (active.work.handoff, active.work.request) =
            (Some(objects::save_record(project, handoff)?), None);
        queue::withdraw_overtaken(project, active, handoff)?;
        state.decisions.remark = None;
        let next = after_handing_in(project, state, handoff)?;
        early::sweep(project, state);
        Ok(next)
    })
}

/// Closes a patch, queues the slice, or halts. Gives what to tell the agent.
fn after_handing_in(project: &Project, state: &mut State, handoff: &Handoff) -> Result<String> {
    let Some(active) = state.active_mut() else { return refuse("no plan is active") };
    let slice = &handoff.slice.id;
    tally::mark(project, Mark::HandedIn(tally::keys(&handoff.evidence.findings)));
    if active.tier == Tier::Patch {
        active.schedule.approve().map_err(Error::within(&handoff.plan))?;
        state.decisions.handoff = active.work.handoff.take();
        let next = approve::go_on(project, state, Audience::Agent);
        let hint =
            if state.active().is_none() { " `phaselock review` shows its diff." } else { "" };
        return Ok(next + hint);
    } else if queue::run_past(project, active, handoff)? {
        let next = approve::go_on(project, state, Audience::Agent);
        return Ok(format!(
            "Slice `{slice}` passed, and is queued for review; do not wait for it. {next}"
        ));
    }
    tally::mark(project, Mark::Halted);
    let file = queue::reason_to_halt(project, handoff).filter(|_| active.ahead.halts_left > 0);
    let why = file.map_or(String::new(), |file| format!(" A slice with {file} always halts."));
    Ok(format!(
        "Slice `{slice}` is in review, and every write is denied.{why} {}",
        desks::how_to_halt(project.home())
    ))
}

/// Checks the open slice and, if nothing is wrong, halts it for review. A patch closes.
/// Gives `None` if no slice is open.
pub fn slice_done(project: &Project) -> Result<Option<Evidence>> {
    commands::catch_up(project, &store::current(project)?, Occasion::Publishing, "")?;
    let access = access::current(project)?;
    let active = match (&access.facts.phase, access.state.active()) {
        (Phase::Open(_), Some(active)) => active,
        (Phase::InReview(_), Some(active)) if handoff::is_outdated(project, active)? => active,
        _ => return Ok(None),
    };
    let mut unpaused = access.facts.clone();
    unpaused.paused = false;
    decide(Action::Publish, &unpaused).map_err(|denial| Error::Refused(denial.to_string()))?;
    let (formatted, notes) = format(project, &access.state, active)?;
    let mut handoff = gather(project, &access, active, Stage::SliceDone)?;
    handoff.evidence.runs.extend(formatted);
    let mut problems = shortcomings(project, active, &handoff);
    let excess = exploration::present_excess(project, &access.state)?;
    problems.extend(excess.map(|excess| format!("{excess}; {PAST_THE_BOUND}")));
    if is_held(project)? { &mut problems } else { &mut handoff.evidence.notes }.extend(notes);
    if let Some(command) = handoff.slice.verify.as_ref().filter(|_| problems.is_empty()) {
        let notes = &mut handoff.evidence.notes;
        let test = run_test(project, &access, command, &mut problems, notes)?;
        (handoff.coloured_output, handoff.evidence.test) = (test.coloured.clone(), Some(test));
    }
    for command in queue::later_checks(active) {
        if problems.is_empty() {
            let test =
                run_test(project, &access, &command, &mut problems, &mut handoff.evidence.notes)?;
            handoff.evidence.test = if test.passed { handoff.evidence.test } else { Some(test) };
        }
    }
    let next = match problems.is_empty() {
        true => hand_in(project, active, &handoff)?,
        false => format!(
            "Slice `{}` is not done. Put that right, then run `phaselock slice done` again.",
            handoff.slice.id
        ),
    };
    journal::log(
        project,
        if problems.is_empty() { "done" } else { "not-done" },
        &format!("slice `{}` {}", handoff.slice.id, problems.join("; ")),
    );
    Ok(Some(Evidence { problems, next, ..handoff.evidence }))
}
