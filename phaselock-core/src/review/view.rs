//! One slice, as a reviewer sees it.

use phaselock_gate::SignedChange;
use phaselock_lint::Stage;
use phaselock_slice::{Pattern, Plan, Tier};
use serde::Serialize;

use super::{
    evidence,
    file_diff::FileDiff,
    handoff::{self, Evidence, Handoff},
};
use crate::{
    access,
    error::{Error, Result, refuse},
    layout::plan_path,
    ledger::work,
    plan::{
        drafts, meaning,
        progress::{self, SliceStatus},
    },
    project::Project,
    state::{ActivePlan, store},
    text::digest,
    tree::{
        objects,
        version::{self, Version},
    },
};

/// Everything that a person needs to judge a slice.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The plan's name.
    pub plan: String,
    /// The plan's title.
    pub title: String,
    /// The plan's Markdown.
    pub intent: String,
    /// The slice's id.
    pub slice: String,
    /// `open`, `in_review` or `finished`.
    pub state: &'static str,
    /// The plan's slices, while it is active.
    pub slices: Vec<SliceStatus>,
    /// The slice's patterns that no changed file matches.
    pub untouched: Vec<Pattern>,
    /// What changed.
    pub files: Vec<FileDiff>,
    /// What the tools found.
    #[serde(flatten)]
    pub evidence: Evidence,
    #[serde(skip)]
    pub(crate) signed: Vec<SignedChange>,
}

pub fn of_handoff(
    project: &Project,
    handoff: &Handoff,
    active: Option<&ActivePlan>,
) -> Result<Review> {
    let Handoff { slice, changes, .. } = handoff;
    let plan = objects::load(project, &handoff.plan_digest)
        .ok()
        .and_then(|text| Plan::parse(&String::from_utf8_lossy(&text)).ok());
    let side = |version: &Option<Version>| {
        version
            .as_ref()
            .map(|version| (version.mode.in_git(), version::content(project, Some(version)).ok()))
    };
    let is_planned = |path: &str| slice.files.iter().any(|file| file.matches(path));
    let mut evidence = handoff.evidence.clone();
    if let Some(active) = active.filter(|active| active.schedule.in_review()) {
        evidence.outside = work::so_far(project, active)?.1;
        evidence.problems.extend(
            handoff::is_outdated(project, active)?
                .then(|| "files changed after `slice done`, so this evidence is void".into()),
        );
    }
    Ok(Review {
        plan: handoff.plan.clone(),
        title: plan.as_ref().map_or("", Plan::title).to_owned(),
        intent: plan.as_ref().map_or("", Plan::body).trim().to_owned(),
        slice: slice.id.clone(),
        state: active.map_or("finished", |active| {
            if active.schedule.in_review() { "in_review" } else { "open" }
        }),
        slices: active.map(|active| SliceStatus::all(&active.schedule, true)).unwrap_or_default(),
        untouched: slice
            .files
            .iter()
            .filter(|file| changes.iter().all(|change| !file.matches(&change.path)))
            .cloned()
            .collect(),
        files: changes
            .iter()
            .map(|change| {
                FileDiff::new(
                    &change.path,
                    is_planned(&change.path),
                    side(&change.before),
                    side(&change.after),
                )
            })
            .collect(),
        evidence,
        signed: Vec::new(),
    })
}

/// The slice in review, or the open one so far, or the last that was finished.
pub fn current(project: &Project) -> Result<Review> {
    let access = access::current(project)?;
    let handoff = match access.state.active() {
        Some(active) => Some(
            handoff::load(project, &active.handoff)
                .map_or_else(|| evidence::gather(project, &access, active, Stage::Write), Ok)?,
        ),
        None => handoff::load(project, &access.state.decisions.handoff),
    };
    handoff.map_or_else(
        || refuse("there is no slice to review"),
        |handoff| of_handoff(project, &handoff, access.state.active()),
    )
}

/// A plan's slices in order, with their progress.
pub fn plan_graph(project: &Project, plan: Option<&str>) -> Result<Vec<SliceStatus>> {
    let (name, state) = (drafts::chosen(project, plan)?, store::current(project)?);
    let text = drafts::text(project, &name)?;
    let plan = Plan::parse(&text).map_err(Error::within(plan_path(&name)))?;
    let active = state.active().filter(|active| active.name == name);
    let mut schedule = progress::schedule(
        project,
        &name,
        &plan,
        &digest(&text),
        active.map(|active| active.schedule.clone()),
    )?;
    // A patch ends with no signed review.
    let is_finished = handoff::load(project, &state.decisions.handoff)
        .is_some_and(|last| meaning::is_same(project, &last.plan_digest, &text));
    if active.is_none() && is_finished && plan.tier() == Tier::Patch && schedule.submit().is_ok() {
        schedule.approve().map_err(Error::within(&name))?;
    }
    Ok(SliceStatus::all(&schedule, active.is_some()))
}
