//! The next thing that waits for a person.

use phaselock_slice::{Plan, Progress, Schedule, Slice, Tier};
use serde::Serialize;

use super::{PLAN_GATE, Review, diff, gate_path, plan_path};
use crate::{
    Engine, SliceStatus,
    error::{Error, Result, refuse},
    project::Project,
    state::{Active, State},
    text::{digest, list, slug},
};

/// Something to show to a person, and then to pass to [`Engine::approve`].
#[derive(Clone, Debug)]
pub struct Pending {
    pub(super) subject: Subject,
    pub(super) digest: String,
}

impl Pending {
    /// What the person must see.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }
}

/// Equal if they show the same.
impl PartialEq for Pending {
    fn eq(&self, other: &Self) -> bool {
        let section = |pending: &Self| {
            if let Subject::Plan(view) = &pending.subject { view.section.clone() } else { None }
        };
        self.digest == other.digest && section(self) == section(other)
    }
}

/// The kinds of thing that wait.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Subject {
    /// A plan, a section of one, or a change to one.
    Plan(PlanView),
    /// A finished slice.
    Slice(Review),
    /// Changes that no signed review covers.
    Diff(Review),
    /// A proposed rule.
    #[non_exhaustive]
    Rule {
        /// Its file, relative to the root.
        path: String,
        /// Its Markdown.
        text: String,
    },
}

/// A plan as a person sees it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanView {
    /// Its name.
    pub name: String,
    /// Its tier.
    pub tier: Tier,
    /// For a complex plan: the section at hand, its number and the count.
    pub section: Option<(String, usize, usize)>,
    /// The Markdown to read.
    pub text: String,
    /// For a plan that was approved before: what changed, as a unified diff.
    pub changes: Option<String>,
    /// Its slices, in order.
    pub slices: Vec<SliceStatus>,
}

/// A plan that passed its check, and how it would go on.
pub(super) struct Candidate {
    pub text: String,
    pub plan: Plan,
    pub schedule: Schedule,
    pub earlier: Option<Active>,
}

impl Candidate {
    pub fn section_digest(&self, section: &str) -> String {
        digest(self.plan.section(section).map_or("", |section| &section.text))
    }
}

impl Project<'_> {
    pub(super) fn candidate(&self, state: &State, name: &str) -> Result<Candidate> {
        let text = self.plan_text(name)?;
        let problems = self.problems(&text, self.git().files()?);
        if !problems.is_empty() {
            let lines: String = problems
                .iter()
                .map(|problem| {
                    format!("\n{}:{}: {}", plan_path(name), problem.line, problem.message)
                })
                .collect();
            return refuse(format!(
                "the plan `{name}` cannot be approved until it passes its check:{lines}"
            ));
        }
        let plan = Plan::parse(&text).map_err(Error::within(plan_path(name)))?;
        let earlier = state
            .decisions
            .plans
            .iter()
            .chain(&state.decisions.revoked)
            .find(|earlier| earlier.name == name)
            .cloned();
        let is_redone = |old: &Slice| {
            plan.slices().iter().any(|new| new.id == old.id && new.files != old.files)
        };
        let finished = earlier
            .iter()
            .flat_map(|earlier| earlier.schedule.slices())
            .filter(|(_, progress)| *progress == Progress::Done);
        if let Some((slice, _)) = finished.into_iter().find(|(slice, _)| is_redone(slice)) {
            return refuse(format!(
                "slice `{}` is finished, so changing its files opens nothing; put them in a slice with a new id",
                slice.id
            ));
        }
        let mut schedule = self.schedule(
            name,
            &plan,
            &digest(&text),
            earlier.as_ref().map(|earlier| earlier.schedule.clone()),
        )?;
        if earlier.is_none() && schedule.current().is_none() {
            schedule = Schedule::new(&plan).map_err(Error::within(plan_path(name)))?;
        }
        Ok(Candidate { text, plan, schedule, earlier })
    }

    fn pending_plan(&self, state: &State, name: &str) -> Result<Pending> {
        let candidate = self.candidate(state, name)?;
        let Candidate { text, plan, schedule, earlier } = &candidate;
        let (tier, slices) = (plan.tier(), SliceStatus::all(schedule, false));
        let mut view = PlanView {
            name: name.to_owned(),
            tier,
            section: None,
            text: plan.body().trim().to_owned(),
            changes: None,
            slices,
        };
        if tier == Tier::Complex && earlier.as_ref().is_none_or(|earlier| earlier.tier != tier) {
            let sections = tier.sections();
            let is_approved = |section: &&str| {
                self.valid_gate(name, &slug(section))
                    .is_some_and(|gate| gate.digest == candidate.section_digest(section))
            };
            let done = sections[..sections.len() - 1]
                .iter()
                .take_while(|section| is_approved(section))
                .count();
            view.section = Some((sections[done].to_owned(), done + 1, sections.len()));
            let text_of =
                |section: &str| plan.section(section).map_or("", |section| section.text.trim());
            // The last approval opens the first slice, so it shows all that the others did not.
            view.text = match done + 1 == sections.len() {
                true => sections[..done].iter().fold(view.text, |text, section| {
                    text.replacen(text_of(section), "(approved)", 1)
                }),
                false => format!(
                    "# {}\n\n## {}\n{}",
                    plan.title(),
                    sections[done],
                    text_of(sections[done])
                ),
            };
        } else if let Some(old) = earlier
            .as_ref()
            .and_then(|earlier| self.saved(&earlier.digest).ok())
            .filter(|old| old != text.as_bytes())
        {
            view.changes = Some(diff::unified(&old, text.as_bytes()));
        }
        Ok(Pending { subject: Subject::Plan(view), digest: digest(text) })
    }

    fn pending_slice(&self, state: &State, active: &Active) -> Result<Pending> {
        if !state.decisions.hold.is_empty() {
            let files = list(state.decisions.hold.keys());
            return refuse(format!(
                "a hold stands on {files}; run `phaselock restore` or `phaselock accept` first"
            ));
        }
        let is_void = self.is_void(active)?;
        match self.handoff(&active.handoff).filter(|_| !is_void) {
            Some(handoff) => Ok(Pending {
                subject: Subject::Slice(self.review(&handoff, Some(active))?),
                digest: handoff.digest(),
            }),
            None => {
                self.reopen("Files changed after `slice done`, so its evidence is void. The slice is open again.")?;
                refuse(
                    "files changed after `slice done`, so its evidence is void; the slice is open again, until `phaselock slice done` passes",
                )
            }
        }
    }

    /// One that was revoked here, or approved elsewhere and not finished.
    fn dormant_plan(&self, state: &State) -> Option<String> {
        let is_unfinished = |name: &String| {
            let is_approved = !state.decisions.ended.contains_key(name)
                && self.root.join(gate_path(name, PLAN_GATE)).exists();
            let plan = self
                .plan_text(name)
                .ok()
                .and_then(|text| Plan::parse(&text).ok())
                .filter(|plan| plan.tier() != Tier::Patch);
            let is_open =
                |id: &str| !self.root.join(gate_path(name, &super::review::gate_name(id))).exists();
            is_approved
                && plan.is_some_and(|plan| plan.slices().iter().any(|slice| is_open(&slice.id)))
        };
        let revoked = state
            .decisions
            .revoked
            .iter()
            .map(|plan| plan.name.clone())
            .find(|name| self.plan_file(name).exists());
        revoked.or_else(|| self.plan_names().find(is_unfinished))
    }

    fn pending(&self, plan: Option<&str>, offers_dormant: bool) -> Result<Option<Pending>> {
        let standing = self.standing()?;
        let (state, given) =
            (&standing.state, plan.map(|plan| self.chosen_plan(Some(plan))).transpose()?);
        let name = match (state.active(), given) {
            (Some(active), Some(given)) if active.name != given => {
                return refuse(format!(
                    "the plan `{}` is active; finish it, or run `phaselock plan close`",
                    active.name
                ));
            }
            (Some(active), given) if standing.lapse.is_some() => {
                let is_rejected =
                    state.decisions.ended.get(&active.name).is_some_and(|ended| {
                        Some(ended) == self.plan_digest(&active.name).as_ref()
                    });
                given.or_else(|| (!is_rejected).then(|| active.name.clone()))
            }
            (Some(active), _) if active.schedule.in_review() => {
                return self.pending_slice(state, active).map(Some);
            }
            (Some(_), _) => None,
            (None, given) => given.or_else(|| self.new_plans(&state.decisions, usize::MAX).next()),
        };
        if name.is_none()
            && let Some((path, text)) = self.pending_proposal()
        {
            return Ok(Some(Pending {
                digest: digest(&text),
                subject: Subject::Rule { path, text },
            }));
        }
        let may_offer = offers_dormant && state.active().is_none();
        let name = name.or_else(|| {
            may_offer.then(|| self.draft(&state.decisions).or_else(|| self.dormant_plan(state)))?
        });
        name.map(|name| self.pending_plan(state, &name)).transpose()
    }
}

impl Engine {
    /// What `approve` would show: the named plan or the next thing that waits, or else a plan
    /// that was revoked, or begun elsewhere.
    pub fn pending(&self, plan: Option<&str>) -> Result<Option<Pending>> {
        self.project()?.pending(plan, true)
    }

    /// Only what the agent is waiting for.
    pub fn waiting(&self) -> Result<Option<Pending>> {
        self.project()?.pending(None, false)
    }
}
