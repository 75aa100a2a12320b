//! The next thing that waits for a person.

use phaselock_slice::{Plan, Tier};
use serde::Serialize;

use super::{
    approve, handoff,
    view::{self, Review},
};
use crate::{
    access,
    error::{Result, refuse},
    layout::gate_path,
    plan::{
        candidate::{self, Candidate},
        drafts,
        progress::SliceStatus,
        signing::{self, PLAN_GATE},
    },
    project::Project,
    rules::propose,
    state::{ActivePlan, State},
    text::{digest, list, slug},
    tree::{diff, objects},
};

/// Something to show to a person, and then to pass to [`Engine::approve`](crate::Engine::approve).
#[derive(Clone, Debug)]
pub struct Pending {
    pub(crate) subject: Subject,
    pub(crate) digest: String,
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

fn pending_plan(project: &Project, state: &State, name: &str) -> Result<Pending> {
    let candidate = candidate::load(project, state, name)?;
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
            signing::valid_gate(project, name, &slug(section))
                .is_some_and(|gate| candidate.is_approved_by(&gate, section))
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
            true => sections[..done]
                .iter()
                .fold(view.text, |text, section| text.replacen(text_of(section), "(approved)", 1)),
            false => {
                format!("# {}\n\n## {}\n{}", plan.title(), sections[done], text_of(sections[done]))
            }
        };
    } else if let Some(old) = earlier
        .as_ref()
        .and_then(|earlier| objects::load(project, &earlier.digest).ok())
        .filter(|old| old != text.as_bytes())
    {
        view.changes = Some(diff::unified(&old, text.as_bytes()));
    }
    Ok(Pending { subject: Subject::Plan(view), digest: digest(text) })
}

fn pending_slice(project: &Project, state: &State, active: &ActivePlan) -> Result<Pending> {
    if !state.decisions.hold.is_empty() {
        let files = list(state.decisions.hold.keys());
        return refuse(format!(
            "a hold stands on {files}; run `phaselock restore` or `phaselock accept` first"
        ));
    }
    let is_outdated = handoff::is_outdated(project, active)?;
    match handoff::load(project, &active.handoff).filter(|_| !is_outdated) {
        Some(handoff) => {
            let review = view::of_handoff(project, state, &handoff)?;
            Ok(Pending { digest: review.digest(active), subject: Subject::Slice(review) })
        }
        None => {
            approve::reopen(
                project,
                "Files changed after `slice done`, so its evidence is void. The slice is open \
                 again.",
            )?;
            refuse(
                "files changed after `slice done`, so its evidence is void; the slice is open \
                 again, until `phaselock slice done` passes",
            )
        }
    }
}

/// A plan that could be taken up again: it was revoked here, or approved elsewhere and not
/// finished.
fn dormant_plan(project: &Project, state: &State) -> Option<String> {
    let is_unfinished = |name: &String| {
        let is_approved = !state.decisions.ended.contains_key(name)
            && project.root.join(gate_path(name, PLAN_GATE)).exists();
        let plan = drafts::text(project, name)
            .ok()
            .and_then(|text| Plan::parse(&text).ok())
            .filter(|plan| plan.tier() != Tier::Patch);
        let is_open =
            |id: &str| !project.root.join(gate_path(name, &signing::slice_gate(id))).exists();
        is_approved && plan.is_some_and(|plan| plan.slices().iter().any(|slice| is_open(&slice.id)))
    };
    let revoked = state
        .decisions
        .revoked
        .iter()
        .map(|plan| plan.name.clone())
        .find(|name| project.plan_file(name).exists());
    revoked.or_else(|| drafts::names(project).find(is_unfinished))
}

pub fn next(
    project: &Project,
    plan: Option<&str>,
    offers_dormant: bool,
) -> Result<Option<Pending>> {
    let access = access::current(project)?;
    let (state, given) =
        (&access.state, plan.map(|plan| drafts::chosen(project, Some(plan))).transpose()?);
    let name = match (state.active(), given) {
        (Some(active), Some(given)) if active.name != given => {
            return refuse(format!(
                "the plan `{}` is active; finish it, or run `phaselock plan close`",
                active.name
            ));
        }
        (Some(active), given) if access.lapse.is_some() => {
            let is_rejected = drafts::has_ended(project, &active.name, &state.decisions);
            given.or_else(|| (!is_rejected).then(|| active.name.clone()))
        }
        (Some(active), _) if active.schedule.in_review() => {
            return pending_slice(project, state, active).map(Some);
        }
        (Some(_), _) => None,
        (None, given) => {
            given.or_else(|| drafts::waiting(project, &state.decisions, usize::MAX).next())
        }
    };
    if name.is_none()
        && let Some((path, text)) = propose::first_waiting(project)
    {
        return Ok(Some(Pending { digest: digest(&text), subject: Subject::Rule { path, text } }));
    }
    let may_offer = offers_dormant && state.active().is_none();
    let name = name.or_else(|| {
        may_offer.then(|| {
            drafts::newest_undecided(project, &state.decisions)
                .or_else(|| dormant_plan(project, state))
        })?
    });
    name.map(|name| pending_plan(project, state, &name)).transpose()
}
