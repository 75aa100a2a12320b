//! The next thing that waits for a person.

use std::{borrow::Cow, collections::BTreeMap};

use phaselock_slice::{Plan, Progress, Tier};
use serde::Serialize;

use super::{
    file_diff::{self, FileDiff},
    handoff,
    looks::{self, LastLook},
    queue, reject, takeover,
    view::{self, Review},
};
use crate::{
    access,
    error::{Result, refuse},
    layout::{gate_path, plan_path},
    plan::{
        candidate::{self, Candidate},
        drafts,
        progress::SliceStatus,
        signing::{self, PLAN_GATE},
    },
    project::Project,
    rules::propose,
    state::{ActivePlan, State, Stray, plan::Request},
    text::{digest, json, list, slug},
    tree::{objects, version},
};

/// Something to show to a person, and then to pass to [`Engine::approve`](crate::Engine::approve).
#[derive(Clone, Debug)]
pub struct Pending {
    pub(crate) subject: Subject,
    pub(crate) digest: String,
    pub(crate) obstacle: Option<String>,
    pub(crate) warning: Option<String>,
}

impl Pending {
    pub(crate) fn new(digest: String, subject: Subject) -> Self {
        Self { subject, digest, obstacle: None, warning: None }
    }

    /// What the person must see.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Names all that is shown. A decision made elsewhere, as in a page, quotes it.
    pub fn digest(&self) -> String {
        let section = if let Subject::Plan(view) = &self.subject { &view.section } else { &None };
        digest(json(&(&self.digest, section, &self.obstacle)))
    }

    /// Why it cannot be approved as it stands, if so. It can still be sent back.
    pub fn obstacle(&self) -> Option<&str> {
        self.obstacle.as_deref()
    }

    /// Why CI would not count an approval of it, if so. It can still be approved.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// How many halts are left that the agent could go past, once this is approved.
    pub fn halts_ahead(&self) -> usize {
        let slices = match &self.subject {
            Subject::Plan(plan)
                if plan.section.as_ref().is_none_or(|(_, at, count)| at == count) =>
            {
                &plan.slices
            }
            Subject::Slice(review) => &review.slices,
            _ => return 0,
        };
        let is_to_come =
            |slice: &&SliceStatus| matches!(slice.progress, Progress::Pending | Progress::Open);
        slices.iter().filter(is_to_come).count().saturating_sub(1)
    }

    /// Whether it is the diff of an exploration, which can be discarded.
    pub fn is_exploration(&self) -> bool {
        matches!(&self.subject, Subject::Slice(review) if review.tier == Some(Tier::Explore))
    }

    /// What differs from an earlier showing of the same thing.
    pub fn changes_since(&self, earlier: &Self) -> Vec<FileDiff> {
        looks::between(&earlier.files(), &self.files())
    }

    /// The files that are shown. A plan or a rule counts as one new file.
    pub fn files(&self) -> Cow<'_, [FileDiff]> {
        match &self.subject {
            Subject::Plan(plan) => vec![file_diff::of_texts(&plan.path, "", &plan.source)].into(),
            Subject::Rule { path, text } => vec![file_diff::of_texts(path, "", text)].into(),
            Subject::Slice(review) | Subject::Diff(review) | Subject::Strays(review) => {
                review.files.as_slice().into()
            }
            Subject::Request(_) => Cow::default(),
        }
    }
}

/// Equal if they show the same.
impl PartialEq for Pending {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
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
    /// Changes outside the plan. Approving keeps them, and rejecting undoes them.
    Strays(Review),
    /// The agent asks for more files in the open slice.
    Request(Request),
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
    /// Its file, relative to the root.
    pub path: String,
    /// The whole text of that file, which is what gets signed.
    pub source: String,
    /// The same as `changes`, with the two whole texts.
    #[serde(skip)]
    pub since_approved: Option<FileDiff>,
    /// The active plan that approving this one parks.
    pub parks: Option<String>,
    /// The exploration whose changes this plan takes over.
    pub takes_over: Option<String>,
    /// What has changed since the person sent the plan back, if they did.
    pub last_look: Option<LastLook>,
}

pub fn of_plan(project: &Project, state: &State, name: &str) -> Result<Pending> {
    let candidate = candidate::load(project, state, name)?;
    let Candidate { text, plan, schedule, approved_before, .. } = &candidate;
    let other = state.active().map(|active| active.name.clone()).filter(|other| other != name);
    let takes_over = takeover::of(project, state, plan)?.is_some();
    let (tier, slices) = (plan.tier(), SliceStatus::all(schedule, false));
    let path = plan_path(name);
    let as_file = [file_diff::of_texts(&path, "", text)];
    let mut view = PlanView {
        last_look: looks::last(project, &state.decisions, &looks::key(name, None), &as_file),
        path,
        source: text.clone(),
        since_approved: None,
        parks: other.clone().filter(|_| !takes_over),
        takes_over: other.filter(|_| takes_over),
        name: name.to_owned(),
        tier,
        section: None,
        text: plan.body().trim().to_owned(),
        changes: None,
        slices,
    };
    if tier == Tier::Complex && approved_before.as_ref().is_none_or(|(_, before)| *before != tier) {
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
    } else if let Some(old) = approved_before
        .as_ref()
        .and_then(|(digest, _)| objects::load(project, digest).ok())
        .filter(|old| old != text.as_bytes())
    {
        let change = file_diff::of_texts(&view.path, &String::from_utf8_lossy(&old), text);
        (view.changes, view.since_approved) = (Some(change.diff.clone()), Some(change));
    }
    Ok(Pending::new(digest(text), Subject::Plan(view)))
}

pub const OUTDATED: &str = "files changed after `slice done`, so its evidence is void";

/// The plan that interrupts the active one, unless a slice was handed in after it was written.
pub fn interruption(project: &Project, state: &State) -> Option<String> {
    let record = state.active().and_then(|active| active.work.handoff.as_ref());
    let time_of = |file: std::path::PathBuf| file.metadata().and_then(|it| it.modified()).ok();
    let handed_in = record.and_then(|id| time_of(objects::path(project, id)));
    drafts::interrupting(project, state)
        .next()
        .filter(|name| time_of(project.plan_file(name)) >= handed_in)
}

/// The id of the slice that is next to be reviewed.
pub fn first_in_line(active: &ActivePlan) -> Option<&String> {
    let in_review = active.schedule.current().filter(|_| active.schedule.in_review());
    active.schedule.first_queued().or(in_review).map(|slice| &slice.id)
}

/// The slice that a queued or halted one must wait for, since slices are reviewed in order.
pub fn comes_before<'a>(active: &'a ActivePlan, id: &str) -> Option<&'a String> {
    let mut slices = active.schedule.slices();
    let first = slices.find(|(_, progress)| *progress != Progress::Done)?;
    Some(&first.0.id).filter(|first| *first != id)
}

/// A slice that is queued or in review, even if it cannot be approved as it stands. Nothing is
/// written.
pub fn of_slice(
    project: &Project,
    state: &State,
    active: &ActivePlan,
    id: &str,
) -> Result<Pending> {
    let work = active.work_of(id);
    let Some(handoff) = handoff::load(project, &work.handoff).filter(|it| it.slice.id == id) else {
        return refuse("the record of the slice in review is lost; run `phaselock approve`");
    };
    let review = view::of_handoff(project, state, &handoff)?;
    let turn = comes_before(active, id).map(|first| format!("slice `{first}` comes first"));
    let is_outdated = review.evidence.problems.iter().any(|problem| problem == OUTDATED);
    let obstacle = turn.or(hold_in_the_way(state)).or(is_outdated.then(|| OUTDATED.into()));
    Ok(Pending { obstacle, ..Pending::new(review.digest(active), Subject::Slice(review)) })
}

fn hold_in_the_way(state: &State) -> Option<String> {
    let files = Some(list(state.decisions.hold.keys())).filter(|files| !files.is_empty())?;
    Some(format!("a hold stands on {files}; run `phaselock restore` or `phaselock accept` first"))
}

/// The slice in review. One whose evidence is void goes back to the agent.
fn slice_to_approve(
    project: &Project,
    state: &State,
    active: &ActivePlan,
    id: &str,
) -> Result<Pending> {
    let is_sound = match active.schedule.first_queued() {
        Some(_) => queue::frozen(project, active, id).is_some(),
        None => {
            handoff::load(project, &active.work.handoff).is_some()
                && !handoff::is_outdated(project, active)?
        }
    };
    if let Some(hold) = hold_in_the_way(state) {
        return refuse(hold);
    } else if is_sound {
        return of_slice(project, state, active, id);
    }
    reject::reopen_outdated(project)?;
    refuse(format!("{OUTDATED}; the slice is open again, until `phaselock slice done` passes"))
}

pub fn of_request(request: &Request) -> Pending {
    Pending::new(digest(json(request)), Subject::Request(request.clone()))
}

pub fn of_rule(path: String, text: String) -> Pending {
    Pending::new(digest(&text), Subject::Rule { path, text })
}

/// Held or unknown changes, to keep or to undo.
pub fn of_strays(
    project: &Project,
    title: &str,
    strays: &BTreeMap<String, Stray>,
) -> Result<Pending> {
    let files = view::stray_diffs(project, strays.iter())?;
    // A file of secrets is shown without its values, so its version is named too.
    let others = files.iter().filter(|file| file.path != crate::layout::STATE);
    let versions: Vec<_> = others.map(|file| version::peek(project, &file.path)).collect();
    let review = Review { title: title.into(), state: "in_review", files, ..Review::default() };
    Ok(Pending::new(digest(json(&(&review.files, versions))), Subject::Strays(review)))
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
        (Some(active), Some(given)) if active.name != given => Some(given),
        // An interruption is more urgent than the work that it interrupts.
        (Some(_), None) if let Some(other) = interruption(project, state) => Some(other),
        (Some(active), given) if access.lapse.is_some() => {
            let is_rejected = drafts::has_ended(project, &active.name, &state.decisions);
            given.or_else(|| (!is_rejected).then(|| active.name.clone()))
        }
        (Some(active), _) if let Some(request) = &active.work.request => {
            return Ok(Some(of_request(request)));
        }
        (Some(active), _) if let Some(id) = first_in_line(active) => {
            return slice_to_approve(project, state, active, id).map(Some);
        }
        (Some(_), _) => None,
        (None, given) => {
            given.or_else(|| drafts::waiting(project, &state.decisions, usize::MAX).next())
        }
    };
    if name.is_none()
        && let Some((path, text)) = propose::waiting(project).next()
    {
        return Ok(Some(of_rule(path, text)));
    }
    let may_offer = offers_dormant && state.active().is_none();
    let name = name.or_else(|| {
        may_offer.then(|| {
            drafts::newest_undecided(project, &state.decisions)
                .or_else(|| dormant_plan(project, state))
        })?
    });
    name.map(|name| of_plan(project, state, &name)).transpose()
}
