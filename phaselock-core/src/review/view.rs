//! One slice, as a reviewer sees it.

use std::{collections::BTreeMap, path::Path};

use phaselock_gate::SignedChange;
use phaselock_lint::{Finding, Stage};
use phaselock_slice::{Pattern, Plan, Tier};
use serde::Serialize;
use writ::Rule;

use super::{
    evidence,
    file_diff::{self, AtOpening, FileDiff},
    handoff::{self, Evidence, Handoff},
    looks::{self, LastLook},
    queue, shop_files,
    to_judge::{self, RuleToJudge},
};
use crate::{
    access,
    error::{Error, Result, refuse},
    layout::plan_path,
    ledger::{
        blobs::Blobs,
        work::{self, Share},
    },
    plan::{
        drafts, meaning,
        progress::{self, SliceStatus},
    },
    project::{Project, classes::is_protected},
    rules::book,
    state::{ActivePlan, State, Stray, store},
    text::{digest, json},
    tree::{compare::Change, objects, version},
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
    /// The Markdown of the plan's section on invariants, if it has one.
    pub invariants: String,
    /// The plan's tier, while it is active.
    pub tier: Option<Tier>,
    /// The slice's id.
    pub slice: String,
    /// `open`, `in_review`, `queued` or `finished`.
    pub state: &'static str,
    /// The plan's slices, while it is active.
    pub slices: Vec<SliceStatus>,
    /// The slice's patterns that no changed file matches.
    pub untouched: Vec<Pattern>,
    /// What changed.
    pub files: Vec<FileDiff>,
    /// Changes outside the plan that may be anyone's. They are shown apart, and not signed.
    pub unknown: Vec<FileDiff>,
    /// What has changed since the person sent this slice back, if they did.
    pub last_look: Option<LastLook>,
    /// The rule behind each finding that has one, by the finding's `rule`.
    #[serde(skip)]
    pub rules: BTreeMap<String, Rule>,
    /// At most five rules that bear on the diff and have no check.
    pub to_judge: Vec<RuleToJudge>,
    /// What the tools found.
    #[serde(flatten)]
    pub evidence: Evidence,
    #[serde(skip)]
    pub(crate) signed: Vec<SignedChange>,
    /// For a review of all changes since a base: that base's commit.
    #[serde(skip)]
    pub(crate) base: Option<String>,
}

impl Review {
    /// Names what a person sees of a slice in review: its record, and the changes to be signed.
    pub(crate) fn digest(&self, active: &ActivePlan) -> String {
        digest(json(&(&active.work_of(&self.slice).handoff, &self.signed)))
    }
}

/// While the slice is the current one, what is unreviewed in it is asked of the ledger afresh, so
/// that a person signs what `verify` will look for. A queued or finished slice is shown as it
/// stood.
pub fn of_handoff(project: &Project, state: &State, handoff: &Handoff) -> Result<Review> {
    let Handoff { slice, changes, .. } = handoff;
    let active = state.active();
    let is_queued = active.is_some_and(|active| active.queued().any(|id| *id == slice.id));
    let (share, blobs) = match active.filter(|_| !is_queued) {
        Some(active) => queue::share(project, state, active, changes)?,
        None => (handoff.share.clone().unwrap_or_default(), Blobs::new(project)),
    };
    let mut files = files_of(project, &blobs, &share, changes)?;
    files
        .iter_mut()
        .for_each(|file| file.planned = slice.files.iter().any(|glob| glob.matches(&file.path)));
    shop_files::explain(project, &mut files);
    let mut evidence = handoff.evidence.clone();
    evidence.test.iter_mut().for_each(|test| test.coloured = handoff.coloured_output.clone());
    if let Some(active) = active.filter(|active| active.schedule.in_review() && !is_queued) {
        let now = work::since_opened(project, active)?;
        evidence.outside = now.outside;
        evidence.problems.extend((now.own != *changes).then(|| super::pending::OUTDATED.into()));
    }
    evidence.notes.extend(state.decisions.notices.iter().cloned());
    let plan = objects::load(project, &handoff.plan_digest)
        .ok()
        .and_then(|text| Plan::parse(&String::from_utf8_lossy(&text)).ok());
    let invariants = plan.as_ref().and_then(|plan| plan.section("Invariants"));
    let look = looks::key(&handoff.plan, Some(&slice.id));
    let is_untouched = |glob: &&Pattern| files.iter().all(|file| !glob.matches(&file.path));
    let rules = book::load(project, false).rules;
    Ok(Review {
        plan: handoff.plan.clone(),
        title: plan.as_ref().map_or("", Plan::title).to_owned(),
        intent: plan.as_ref().map_or("", Plan::body).trim().to_owned(),
        invariants: invariants.map_or("", |section| section.text.trim()).to_owned(),
        last_look: looks::last(project, &state.decisions, &look, &files),
        rules: rules_behind(&rules, &evidence.findings),
        to_judge: to_judge::choose(&rules, &files),
        slice: slice.id.clone(),
        tier: active.map(|active| active.tier),
        state: match active {
            None => "finished",
            Some(_) if is_queued => "queued",
            Some(active) if active.schedule.in_review() => "in_review",
            Some(_) => "open",
        },
        slices: active.map(|active| SliceStatus::all(&active.schedule, true)).unwrap_or_default(),
        untouched: slice.files.iter().filter(is_untouched).cloned().collect(),
        unknown: stray_diffs(
            project,
            state
                .decisions
                .unknown
                .iter()
                .filter(|(path, _)| files.iter().all(|file| file.path != **path)),
        )?,
        files,
        evidence,
        signed: share.signed,
        base: None,
    })
}

fn rules_behind(rules: &[Rule], findings: &[Finding]) -> BTreeMap<String, Rule> {
    let with_rule = |finding: &Finding| {
        // A rule may list a whole sniff, such as `Magento2.Security.XssTemplate`.
        let sniff = finding.rule.rsplit_once('.').map(|(sniff, _)| sniff);
        let is_listed = |code: &String| *code == finding.rule || Some(code.as_str()) == sniff;
        let is_behind = |rule: &&Rule| rule.id == finding.rule || rule.lint.iter().any(is_listed);
        Some((finding.rule.clone(), rules.iter().find(is_behind)?.clone()))
    };
    findings.iter().filter_map(with_rule).collect()
}

/// The signed changes, and those of the slice's others that git would not commit.
fn files_of(
    project: &Project,
    blobs: &Blobs,
    share: &Share,
    changes: &[Change],
) -> Result<Vec<FileDiff>> {
    let mut unsigned: BTreeMap<_, _> =
        changes.iter().map(|change| (&change.path, change)).collect();
    let versions = share.signed.iter().flat_map(|change| [&change.before, &change.after]);
    blobs.load(versions.flatten().map(String::as_str))?;
    let mut files = Vec::new();
    for change in &share.signed {
        let at_opening = match unsigned.remove(&change.path) {
            None => AtOpening::AsNow,
            Some(change) => version::content(project, change.before.as_ref())
                .map_or(AtOpening::Unknown, AtOpening::Was),
        };
        files.push(file_diff::of_signed(blobs, change, at_opening)?);
    }
    unsigned.retain(|path, _| !share.from_base.contains(*path));
    files.extend(unsigned_diffs(project, &Vec::from_iter(unsigned.into_values()))?);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn unsigned_diffs(project: &Project, changes: &[&Change]) -> Result<Vec<FileDiff>> {
    let paths = changes.iter().map(|change| &*change.path);
    let ignored = project.git().ignored(paths.filter(|path| !is_protected(path)))?;
    // Git does not see the settings in a user's home folder, and those can hold tokens too.
    let is_ignored = |path: &String| {
        ignored.contains(path) || Path::new(path).is_absolute() || path.ends_with(".local.json")
    };
    Ok(changes
        .iter()
        .map(|change| file_diff::of_snapshots(project, change, is_ignored(&change.path)))
        .collect())
}

/// Stray changes, each from how the file was before to how it is now.
pub fn stray_diffs<'s>(
    project: &Project,
    strays: impl Iterator<Item = (&'s String, &'s Stray)>,
) -> Result<Vec<FileDiff>> {
    let as_change = |(path, stray): (&String, &Stray)| {
        Ok(Change {
            path: path.clone(),
            before: stray.before.clone(),
            after: version::current(project, path)?,
        })
    };
    let changes = strays.map(as_change).collect::<Result<Vec<_>>>()?;
    let mut files = unsigned_diffs(project, &Vec::from_iter(&changes))?;
    files.iter_mut().for_each(|file| file.planned = false);
    Ok(files)
}

/// The slice that is next to be reviewed, or the open one so far, or the last that was finished.
pub fn current(project: &Project) -> Result<Review> {
    let access = access::current(project)?;
    let handoff = match access.state.active() {
        Some(active) => Some(
            active
                .schedule
                .first_queued()
                .and_then(|first| queue::frozen(project, active, &first.id))
                .or_else(|| handoff::load(project, &active.work.handoff))
                .map_or_else(|| evidence::gather(project, &access, active, Stage::Write), Ok)?,
        ),
        None => handoff::load(project, &access.state.decisions.handoff),
    };
    handoff.map_or_else(
        || refuse("there is no slice to review"),
        |handoff| of_handoff(project, &access.state, &handoff),
    )
}

/// A plan's slices in order, with their progress.
pub fn plan_graph(project: &Project, plan: Option<&str>) -> Result<Vec<SliceStatus>> {
    let (name, state) = (drafts::chosen(project, plan)?, store::current(project)?);
    let text = drafts::text(project, &name)?;
    let plan = Plan::parse(&text).map_err(Error::within(plan_path(&name)))?;
    let active = state.decisions.plans.iter().find(|active| active.name == name);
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
