//! One slice, as a reviewer sees it.

use phaselock_gate::SignedChange;
use phaselock_lint::Stage;
use phaselock_slice::{Pattern, Plan};
use serde::Serialize;

use super::{Evidence, FileDiff, evidence::Handoff};
use crate::{
    Engine, SliceStatus,
    error::{Result, refuse},
    project::Project,
    state::Active,
    tree::Version,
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
    pub(super) signed: Vec<SignedChange>,
}

pub(super) fn gate_name(slice: &str) -> String {
    format!("slice-{slice}")
}

impl Project<'_> {
    pub(super) fn review(&self, handoff: &Handoff, active: Option<&Active>) -> Result<Review> {
        let Handoff { slice, changes, .. } = handoff;
        let plan = self
            .saved(&handoff.plan_digest)
            .ok()
            .and_then(|text| Plan::parse(&String::from_utf8_lossy(&text)).ok());
        let side = |version: &Option<Version>| {
            version
                .as_ref()
                .map(|version| (version.mode.in_git(), self.content(Some(version)).ok()))
        };
        let is_planned = |path: &str| slice.files.iter().any(|file| file.matches(path));
        let mut evidence = handoff.evidence.clone();
        if let Some(active) = active.filter(|active| active.schedule.in_review()) {
            evidence.outside = self.work_so_far(active)?.1;
            evidence.problems.extend(
                self.is_void(active)?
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
            slices: active
                .map(|active| SliceStatus::all(&active.schedule, true))
                .unwrap_or_default(),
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
}

impl Engine {
    /// The slice in review, or the open one so far, or the last that was finished.
    pub fn review(&self) -> Result<Review> {
        let project = self.project()?;
        let standing = project.standing()?;
        let handoff = match standing.state.active() {
            Some(active) => Some(
                project
                    .handoff(&active.handoff)
                    .map_or_else(|| project.gather(&standing, active, Stage::Write), Ok)?,
            ),
            None => project.handoff(&standing.state.decisions.handoff),
        };
        handoff.map_or_else(
            || refuse("there is no slice to review"),
            |handoff| project.review(&handoff, standing.state.active()),
        )
    }
}
