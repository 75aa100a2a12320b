//! `slice done`: tools gather the evidence, and the agent's opinion is none.

use std::{process::Command, time::Duration};

use phaselock_gate::{Action, Class, Phase, classify, decide, shell::Analysis};
use phaselock_lint::{Finding, Run, Severity, Stage, process};
use phaselock_slice::{Slice, Tier};
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Waiver,
    error::{Error, Result, refuse},
    project::{GATES, Project, is_under},
    standing::{Opening, Standing},
    state::Active,
    text::{clip, digest, json, list},
    tree::Change,
};

const LONGEST_TEST_OUTPUT: usize = 4000;

/// What `slice done` found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// Why the slice is not done. With none, it was handed in.
    pub problems: Vec<String>,
    /// Findings that the slice introduced.
    pub findings: Vec<Finding>,
    /// How each linter ended.
    pub runs: Vec<Run>,
    /// The slice's `verify` command, if it ran.
    pub test: Option<TestRun>,
    /// Files outside the slice that changed since it opened. They do not block.
    pub outside: Vec<String>,
    /// What was set aside.
    pub waivers: Vec<Waiver>,
    /// What the person said when they last sent this slice back.
    #[serde(default)]
    pub remark: Option<String>,
    /// What happens next.
    pub next: String,
}

/// A run of a slice's `verify` command.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestRun {
    /// The command.
    pub command: String,
    /// Whether it exited with success in time.
    pub passed: bool,
    /// The end of what it printed.
    pub output: String,
}

/// The record of a slice that was handed in.
#[derive(Serialize, Deserialize)]
pub struct Handoff {
    pub plan: String,
    /// The name of the plan's saved text.
    pub plan_digest: String,
    pub slice: Slice,
    pub changes: Vec<Change>,
    pub evidence: Evidence,
    pub owed: Vec<Finding>,
}

impl Handoff {
    pub fn digest(&self) -> String {
        digest(json(self))
    }

    pub fn brief(&self) -> String {
        let files = list(self.changes.iter().map(|change| &change.path));
        let test = self
            .evidence
            .test
            .as_ref()
            .map_or(String::new(), |test| format!("; `{}` passed", clip(&test.command, 200)));
        format!(
            "The previous slice, `{}`, changed {files}{test}; it left {} warnings.",
            self.slice.id,
            self.evidence.findings.len()
        )
    }
}

impl Project<'_> {
    pub fn handoff(&self, id: &Option<String>) -> Option<Handoff> {
        self.saved_record(id.as_ref()?).ok()
    }

    /// The changes since the slice opened: its own, and the names of the others.
    pub fn work_so_far(&self, active: &Active) -> Result<(Vec<Change>, Vec<String>)> {
        let opening = Opening::of(active);
        let mut changes = self.changes_since(&self.saved_snapshot(&active.baseline)?)?;
        let keys = self.engine.home().keys();
        changes.retain(|change| {
            classify(&change.path) != Class::Draft
                && !is_under(&change.path, GATES)
                && !self.root.join(&change.path).starts_with(&keys)
        });
        let (own, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| {
            active.joined.contains(&change.path) || self.opens(&opening, &change.path)
        });
        Ok((own, others.into_iter().map(|change| change.path).collect()))
    }

    /// Whether the slice's files changed after it was handed in.
    pub fn is_void(&self, active: &Active) -> Result<bool> {
        self.handoff(&active.handoff)
            .map_or(Ok(false), |handoff| Ok(self.work_so_far(active)?.0 != handoff.changes))
    }

    /// The slice as it stands, linted and not tested.
    pub(super) fn gather(
        &self,
        standing: &Standing,
        active: &Active,
        stage: Stage,
    ) -> Result<Handoff> {
        let Some(slice) = active.schedule.current().cloned() else {
            return refuse("no slice is open");
        };
        let (changes, outside) = self.work_so_far(active)?;
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let report = self.lint_work(standing, &paths, stage)?;
        let waivers = standing.state.decisions.waivers.clone();
        let evidence = Evidence {
            findings: report.findings,
            runs: report.runs,
            outside,
            waivers,
            remark: standing.state.decisions.remark.clone().map(|(_, remark)| remark),
            ..Evidence::default()
        };
        Ok(Handoff {
            plan: active.name.clone(),
            plan_digest: active.digest.clone(),
            slice,
            changes,
            evidence,
            owed: report.deferred,
        })
    }

    fn shortcomings(&self, handoff: &Handoff) -> Vec<String> {
        let Handoff { slice, changes, evidence, .. } = handoff;
        let is_missing = |path: &&str| {
            self.root.join(path).symlink_metadata().is_err()
                && changes.iter().all(|change| change.path != *path)
        };
        let named = slice.files.iter().filter(|file| !file.is_wildcard()).map(|file| file.as_str());
        let mut problems: Vec<_> = named
            .filter(is_missing)
            .map(|path| {
                format!(
                    "{path} is named in the slice and does not exist; write it, or amend the plan"
                )
            })
            .collect();
        // No snapshot shows a change to a file that git ignores.
        let has_ignored = || {
            self.git()
                .ignored(
                    slice.files.iter().filter(|file| !file.is_wildcard()).map(|file| file.as_str()),
                )
                .is_ok_and(|ignored| ignored.iter().any(|path| classify(path) == Class::Ordinary))
        };
        if changes.is_empty() && !has_ignored() {
            problems.push("nothing in the slice has changed".into());
        }
        let errors =
            evidence.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        if errors > 0 {
            problems.push(format!(
                "{errors} new lint error{}; fix the code",
                if errors == 1 { " remains" } else { "s remain" }
            ));
        }
        let blocking = evidence.runs.iter().filter(|run| {
            run.blocks() && evidence.waivers.iter().all(|waiver| waiver.id != run.tool)
        });
        problems.extend(blocking.filter_map(|run| {
            Some(format!(
                "{}; a person can repair it, or run `phaselock waive {} REASON`",
                run.trouble()?,
                run.tool
            ))
        }));
        problems
    }

    /// The command runs the agent's code, so it is watched like any other.
    fn run_test(
        &self,
        standing: &Standing,
        command: &str,
        problems: &mut Vec<String>,
    ) -> Result<TestRun> {
        let call = format!("verify-{}", std::process::id());
        self.begin_command(standing, &call, &call, command, &Analysis::default())?;
        let limit = self.config.plan.verify_timeout;
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1\n{command}")]).current_dir(&self.root);
        let output = process::run(&mut shell, None, Duration::from_secs(limit));
        let advice =
            " If the verify command wrote them, git must ignore them or the slice must name them.";
        problems
            .extend(self.end_command(&call, command)?.notes.into_iter().map(|note| note + advice));
        let output = output.map_err(Error::within("sh"))?;
        match output.code {
            Some(0) => {}
            _ if output.timed_out => {
                problems.push(format!("`{command}` timed out after {limit} s"))
            }
            _ => problems.push(format!("`{command}` failed")),
        }
        let text = output.stdout + &output.stderr;
        let start = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_TEST_OUTPUT));
        Ok(TestRun {
            command: command.to_owned(),
            passed: output.code == Some(0),
            output: text[start..].trim().to_owned(),
        })
    }

    fn hand_in(&self, before: &Active, handoff: &Handoff) -> Result<String> {
        self.update(|state| {
            let is_clear = state.decisions.hold.is_empty();
            let is_same = |now: &&mut Active| is_clear && (&now.digest, &now.baseline) == (&before.digest, &before.baseline);
            let Some(active) = state.active_mut().filter(is_same) else { return refuse("the plan's state changed meanwhile; see `phaselock status`") };
            if self.work_so_far(active)?.0 != handoff.changes {
                return refuse("the slice's files changed while it was being checked; run `phaselock slice done` again");
            }
            if !active.schedule.in_review() {
                active.schedule.submit().map_err(Error::within(&before.name))?;
            }
            active.handoff = Some(self.save_record(handoff)?);
            let mut next = format!("Slice `{}` is in review, and every write is denied. Ask the person to run `phaselock approve`, and stop.", handoff.slice.id);
            if active.tier == Tier::Patch {
                active.schedule.approve().map_err(Error::within(&before.name))?;
                state.decisions.handoff = active.handoff.take();
                next = format!("{} `phaselock review` shows its diff.", self.go_on(state));
            }
            state.decisions.remark = None;
            self.collect_garbage(state);
            Ok(next)
        })
    }
}

impl Engine {
    /// Checks the open slice and, if nothing is wrong, halts it for review. A patch closes.
    pub fn slice_done(&self) -> Result<Evidence> {
        let project = self.project()?;
        let standing = project.standing()?;
        let active = match (&standing.facts.phase, standing.state.active()) {
            (Phase::Open(_), Some(active)) => active,
            (Phase::InReview(_), Some(active)) if project.is_void(active)? => active,
            _ => return refuse(format!("no slice is open. {}", project.situation(&standing))),
        };
        let mut unpaused = standing.facts.clone();
        unpaused.paused = false;
        decide(Action::Publish, &unpaused).map_err(|denial| Error::Refused(denial.to_string()))?;
        let mut handoff = project.gather(&standing, active, Stage::SliceDone)?;
        let mut problems = project.shortcomings(&handoff);
        if let Some(command) = handoff.slice.verify.as_ref().filter(|_| problems.is_empty()) {
            handoff.evidence.test = Some(project.run_test(&standing, command, &mut problems)?);
        }
        let next = match problems.is_empty() {
            true => project.hand_in(active, &handoff)?,
            false => format!(
                "Slice `{}` is not done. Put that right, then run `phaselock slice done` again.",
                handoff.slice.id
            ),
        };
        project.log(
            if problems.is_empty() { "done" } else { "not-done" },
            &format!("slice `{}` {}", handoff.slice.id, problems.join("; ")),
        );
        Ok(Evidence { problems, next, ..handoff.evidence })
    }
}
