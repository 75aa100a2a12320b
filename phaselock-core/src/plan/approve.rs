//! A person's yes and no.

use std::collections::BTreeMap;

use phaselock_gate::Phase;
use phaselock_slice::Tier;

use super::{PLAN_GATE, Pending, PlanView, Review, Subject, gate_path, review};
use crate::{
    Engine,
    error::{Error, Result, invalid, refuse},
    project::Project,
    state::{Active, State},
    store,
    text::{digest, slug},
};

const MOST_ENDED: usize = 32;

fn changed_meanwhile<T>() -> Result<T> {
    refuse(
        "it changed while you were reading, so nothing was approved; run `phaselock approve` again",
    )
}

impl Project<'_> {
    fn approve_plan(&self, view: &PlanView, seen: &str) -> Result<String> {
        let name = &view.name;
        let candidate = self.candidate(&self.current_state()?, name)?;
        if digest(&candidate.text) != seen {
            return changed_meanwhile();
        }
        // Signing may wait for a touch, so it comes before the lock.
        let sign_section = |section: &str| {
            self.sign(name, &slug(section), &candidate.section_digest(section), Vec::new())
        };
        if let Some((section, ..)) =
            view.section.as_ref().filter(|(_, number, count)| number < count)
        {
            let gate = sign_section(section)?;
            self.grant_files(vec![(gate_path(name, &slug(section)), Some(gate))])?;
            return Ok(format!(
                "Approved the section \"{section}\" of `{name}`. Run `phaselock approve` for the next one."
            ));
        }
        let mut gates = BTreeMap::new();
        for section in view.tier.sections().iter().filter(|_| view.tier == Tier::Complex) {
            let is_valid = self
                .valid_gate(name, &slug(section))
                .is_some_and(|gate| gate.digest == candidate.section_digest(section));
            let existing = store::read_source(&self.root.join(gate_path(name, &slug(section))))
                .filter(|_| is_valid);
            gates.insert(
                slug(section),
                existing.map_or_else(
                    || sign_section(section),
                    |text| Ok(phaselock_slice::Plan::normalise(&text)),
                )?,
            );
        }
        gates.insert(PLAN_GATE.into(), self.sign(name, PLAN_GATE, seen, Vec::new())?);
        self.grant(|state, writes| {
            let candidate = self.candidate(state, name)?;
            if digest(&candidate.text) != seen
                || state.active().is_some_and(|active| active.name != *name)
            {
                return changed_meanwhile();
            }
            let (earlier, schedule) = (candidate.earlier.as_ref(), candidate.schedule);
            let baseline = earlier
                .map(|earlier| earlier.baseline.clone())
                .filter(|id| self.saved_snapshot(id).is_ok());
            let active = Active {
                name: name.clone(),
                digest: self.save(candidate.text.as_bytes())?,
                tier: view.tier,
                gates: gates.iter().map(|(gate, text)| (gate.clone(), digest(text))).collect(),
                signers: digest(self.local_signers()?),
                branch: state.branch.clone(),
                other_branches: self.git().branches()?,
                baseline: baseline.map_or_else(|| self.new_baseline(), Ok)?,
                joined: earlier.map(|earlier| earlier.joined.clone()).unwrap_or_default(),
                accepted: earlier.map(|earlier| earlier.accepted.clone()).unwrap_or_default(),
                owed: earlier.map(|earlier| earlier.owed.clone()).unwrap_or_default(),
                handoff: earlier
                    .and_then(|earlier| earlier.handoff.clone())
                    .filter(|_| schedule.in_review()),
                schedule,
            };
            writes
                .extend(gates.into_iter().map(|(gate, text)| (gate_path(name, &gate), Some(text))));
            let decisions = &mut state.decisions;
            decisions.plans.retain(|plan| plan.name != *name);
            decisions.plans.push(active);
            decisions.ended.remove(name);
            (decisions.revoked, decisions.remark) = (None, None);
            Ok(format!("Approved the plan `{name}`. {}", self.go_on(state)))
        })
    }

    fn approve_slice(&self, shown: &Review, seen: &str) -> Result<String> {
        let (plan, slice) = (&shown.plan, &shown.slice);
        let state = self.current_state()?;
        let Some((active, handoff)) =
            state.active().and_then(|active| Some((active, self.handoff(&active.handoff)?)))
        else {
            return changed_meanwhile();
        };
        // An earlier review under this name is still evidence.
        let names = std::iter::once(review::gate_name(slice))
            .chain((2..).map(|n| format!("{}~{n}", review::gate_name(slice))));
        let gate = names
            .into_iter()
            .find(|gate| !self.root.join(gate_path(plan, gate)).exists())
            .unwrap_or_default();
        let text = self.sign(
            plan,
            &gate,
            &format!("{}:{seen}", active.digest),
            self.signed_changes(&handoff.changes)?,
        )?;
        self.grant(|state, writes| {
            let is_clear = state.decisions.hold.is_empty();
            let Some(now) =
                state.active_mut().filter(|now| is_clear && now.handoff == active.handoff)
            else {
                return changed_meanwhile();
            };
            if handoff.digest() != seen || self.lapse(now).is_some() || self.is_void(now)? {
                return changed_meanwhile();
            }
            now.schedule.approve().map_err(Error::within(plan))?;
            now.accepted.clear();
            now.gates.insert(gate.clone(), digest(&text));
            (now.baseline, now.joined, now.owed) =
                (self.new_baseline()?, Default::default(), handoff.owed);
            (state.decisions.handoff, state.decisions.remark) = (now.handoff.take(), None);
            writes.push((gate_path(plan, &gate), Some(text)));
            Ok(format!("Approved slice `{slice}`. {}", self.go_on(state)))
        })
    }

    /// Closes the active plan if no slice is left, and says what comes next.
    pub(super) fn go_on(&self, state: &mut State) -> String {
        let Some(active) = state.active() else { return String::new() };
        let (name, digest) = (active.name.clone(), active.digest.clone());
        match active.schedule.current() {
            Some(slice) if active.schedule.in_review() => {
                return format!("Slice `{}` still waits for review.", slice.id);
            }
            Some(slice) => {
                return format!("Slice `{}` is open; tell the agent to go on.", slice.id);
            }
            None => {}
        }
        if state.decisions.ended.len() > MOST_ENDED {
            state.decisions.ended.retain(|name, _| {
                self.plan_file(name).exists()
                    && !self.root.join(gate_path(name, PLAN_GATE)).exists()
            });
        }
        state.decisions.end_plan(&name, Some(digest));
        format!("The plan `{name}` is finished and closed.")
    }

    pub(super) fn reopen(&self, remark: &str) -> Result<()> {
        self.grant(|state, _| {
            let Some(active) = state.active_mut() else { return refuse("no plan is active") };
            active.schedule.reject().map_err(|error| Error::Refused(error.to_string()))?;
            active.handoff = None;
            state.decisions.tell(remark.to_owned());
            Ok(())
        })
    }
}

impl Engine {
    /// Signs what the person was shown, unless it has changed since. Says what was recorded.
    pub fn approve(&self, pending: &Pending) -> Result<String> {
        let project = self.project()?;
        project.require_terminal()?;
        let outcome = match &pending.subject {
            Subject::Plan(view) => project.approve_plan(view, &pending.digest)?,
            Subject::Slice(review) => project.approve_slice(review, &pending.digest)?,
            Subject::Diff(review) => {
                let gate = project.sign_diff(&pending.digest, review.signed.clone())?;
                project.grant_files(vec![gate])?;
                "Signed the changes. Commit .phaselock/gates with them.".into()
            }
            Subject::Rule { path, text } => {
                let adopted = project.place_for_proposal(text)?;
                let change = crate::tree::Change {
                    path: adopted.clone(),
                    before: None,
                    after: Some(crate::tree::Version {
                        digest: project.save(text.as_bytes())?,
                        mode: crate::tree::Mode::Plain,
                        permissions: None,
                    }),
                };
                let gate =
                    project.sign_diff(&pending.digest, project.signed_changes(&[change])?)?;
                project.grant_files(vec![
                    (adopted.clone(), Some(text.clone())),
                    gate,
                    (path.clone(), None),
                ])?;
                format!("The rule is in force, in {adopted}.")
            }
        };
        project.log("approve", &outcome);
        Ok(outcome)
    }

    /// Sends back what waits. The reason reaches the agent at its next event.
    pub fn reject(&self, reason: &str) -> Result<String> {
        if reason.trim().is_empty() {
            return invalid("give a reason; it is what the agent works from");
        }
        let project = self.project()?;
        let mut standing = project.standing()?;
        project.notice_waiting_plan(&mut standing, usize::MAX);
        let remark = |what: &str| format!("The person rejected {what}. Their reason: {reason}");
        let outcome = match (&standing.facts.phase, project.pending_proposal()) {
            (Phase::InReview(slice), _) => {
                project.reopen(&remark(&format!("slice `{slice}`, which is open again")))?;
                format!("Rejected slice `{slice}`; it is open again.")
            }
            (Phase::Waiting(name), _) => {
                let digest = project.plan_digest(name).unwrap_or_default();
                project.restrict(&[], |decisions| {
                    decisions.ended.insert(name.clone(), digest.clone());
                    decisions.tell(remark(&format!(
                        "the plan `{name}`, which waits again once it is changed"
                    )));
                })?;
                format!("Rejected the plan `{name}`.")
            }
            (_, Some((path, text))) => {
                store::write(
                    &project.local("replaced").join(path.rsplit('/').next().unwrap_or_default()),
                    text,
                )?;
                project.restrict(std::slice::from_ref(&path), |decisions| {
                    decisions.tell(remark(&format!("the proposed rule {path}")))
                })?;
                format!("Rejected the rule {path}.")
            }
            _ => return refuse("nothing waits for a decision"),
        };
        project.log("reject", &format!("{outcome} {reason}"));
        Ok(outcome)
    }
}
