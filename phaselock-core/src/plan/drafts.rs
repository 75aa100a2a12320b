//! The plan files of a work tree: reading them, checking them, and finding those that wait.

use std::{
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use phaselock_gate::Statement;
use phaselock_slice::{Pattern, Plan, Problem, Surroundings, Tier};
use serde::Serialize;

use super::{
    managed, meaning,
    signing::{self, PLAN_GATE},
};
use crate::{
    config::Config,
    error::{Result, invalid, refuse},
    layout::{PLANS, gate_path, plan_path},
    magento,
    project::{Project, classes::is_protected},
    state::{Decisions, State, store},
    sys::files,
    text::digest,
    tree::objects,
};

/// The outcome of checking a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanCheck {
    /// The plan's name.
    pub plan: String,
    /// The plan's file, relative to the root.
    pub path: String,
    /// What is wrong with the plan. If this is empty, the plan can be approved.
    pub problems: Vec<Problem>,
}

fn name_of(path: &Path) -> Option<String> {
    Some(
        path.file_name()?
            .to_str()?
            .strip_suffix(".md")
            .filter(|name| !name.starts_with('.') && !name.is_empty())?
            .to_owned(),
    )
}

/// A plan's text, in the normalised form that approvals sign.
pub fn text(project: &Project, name: &str) -> Result<String> {
    match files::read_text(&project.plan_file(name))? {
        Some(text) => Ok(Plan::normalise(&text)),
        None => invalid(format!("{} does not exist", plan_path(name))),
    }
}

/// The digest of a plan's text, for a decision to name. A copy is saved under it, by which the plan
/// is recognised after it has been reformatted.
pub fn save_copy(project: &Project, name: &str) -> Option<String> {
    let text = text(project, name).ok()?;
    // A plan must be closable on a full disk, so the digest is given even if no copy is saved.
    Some(objects::save(project, text.as_bytes()).unwrap_or_else(|_| digest(&text)))
}

/// Whether the plan was finished, rejected or closed, and still says what it did then.
pub fn has_ended(project: &Project, name: &str, decisions: &Decisions) -> bool {
    decisions.ended.get(name).is_some_and(|ended| {
        text(project, name).is_ok_and(|text| meaning::is_same(project, ended, &text))
    })
}

/// The names of the plans, with the most recently changed first.
pub fn names(project: &Project) -> impl Iterator<Item = String> + use<> {
    files::newest_first(&project.root.join(PLANS)).into_iter().filter_map(|path| name_of(&path))
}

/// The name of the plan that a command means. `given` is a name or a path; without it, the active
/// plan is chosen, or else the newest.
pub fn chosen(project: &Project, given: Option<&str>) -> Result<String> {
    let given = given.map(|given| name_of(given.as_ref()).unwrap_or_else(|| given.to_owned()));
    match given
        .or(store::current(project)?.active().map(|active| active.name.clone()))
        .or_else(|| names(project).next())
    {
        Some(name) if name.contains(['/', '\\']) || name.starts_with('.') => {
            invalid(format!("`{name}` is not a plan in {PLANS}"))
        }
        Some(name) => Ok(name),
        None => refuse("there is no plan; start one with `phaselock plan new NAME`"),
    }
}

/// Checks a plan's text against the project's `files`. An empty list saves starting git, and skips
/// only the checks of a slice's size.
pub fn problems(project: &Project, text: &str, files: Vec<String>) -> Vec<Problem> {
    let mut surroundings = Surroundings::default();
    (surroundings.files, surroundings.is_protected) = (files, is_protected);
    (surroundings.most_files, surroundings.tiers) =
        (project.config.plan.max_files, tiers(&project.config));
    let plan = match Plan::parse(text) {
        Ok(plan) => plan,
        Err(problem) => return vec![problem],
    };
    let listed = plan.slices().iter().flat_map(|slice| &slice.files);
    surroundings.refused =
        listed.filter_map(|file| Some((file.clone(), managed::fault(project, file)?))).collect();
    plan.check(&surroundings)
}

pub fn check(project: &Project, name: &str) -> Result<PlanCheck> {
    let problems = problems(project, &text(project, name)?, project.git().files()?);
    Ok(PlanCheck { plan: name.to_owned(), path: plan_path(name), problems })
}

/// Whether the plan passes a quick check, and was not rejected or closed as it stands.
pub fn can_be_approved(project: &Project, name: &str, decisions: &Decisions) -> bool {
    !has_ended(project, name, decisions)
        && text(project, name).is_ok_and(|text| problems(project, &text, Vec::new()).is_empty())
}

/// Whether a gate file, valid or not, is about the plan as it stands.
fn has_gate(project: &Project, name: &str) -> bool {
    let gate = files::read_source(&project.root.join(gate_path(name, PLAN_GATE)));
    let gate = gate.and_then(|text| Statement::read_unverified(&text));
    let (Some(gate), Ok(text)) = (gate, text(project, name)) else { return false };
    let current = digest(&text);
    let says_the_same = |plan: Plan| meaning::is_about_plan(project, &gate, &current, &plan);
    gate.digest == current || Plan::parse(&text).is_ok_and(says_the_same)
}

/// Whether no one has approved, rejected or closed the plan as it stands.
fn is_undecided(project: &Project, name: &str, decisions: &Decisions) -> bool {
    decisions.plans.iter().all(|plan| plan.name != name)
        && !has_ended(project, name, decisions)
        && !has_gate(project, name)
}

/// Those of the `most` newest plans that wait for a first approval.
pub fn waiting<'a>(
    project: &'a Project,
    decisions: &'a Decisions,
    most: usize,
) -> impl Iterator<Item = String> + 'a {
    names(project).take(most).filter(|name| {
        is_undecided(project, name, decisions) && can_be_approved(project, name, decisions)
    })
}

/// `time` is in milliseconds.
pub fn was_written_since(project: &Project, name: &str, time: u64) -> bool {
    let written = project.plan_file(name).metadata().and_then(|found| found.modified());
    written.is_ok_and(|written| written >= UNIX_EPOCH + Duration::from_millis(time))
}

/// The plans that wait and were written after the active one was approved. An older draft is no
/// interruption, but one that was passed over.
pub fn interrupting<'a>(
    project: &'a Project,
    state: &'a State,
) -> impl Iterator<Item = String> + 'a {
    let since = state.active().map_or(0, |active| active.approved_at);
    names(project).take_while(move |name| was_written_since(project, name, since)).filter(|name| {
        is_undecided(project, name, &state.decisions)
            && can_be_approved(project, name, &state.decisions)
    })
}

/// A waiting plan that already has a gate file, such as a complex plan with one section approved.
pub fn partly_approved(project: &Project, decisions: &Decisions) -> Option<String> {
    waiting(project, decisions, usize::MAX)
        .find(|name| signing::opening_gates(name).any(|gate| project.root.join(gate).exists()))
}

/// The newest plan, if nobody has approved, rejected or closed it.
pub fn newest_undecided(project: &Project, decisions: &Decisions) -> Option<String> {
    names(project).next().filter(|name| is_undecided(project, name, decisions))
}

/// The paths that need a plan of at least some tier.
pub fn tiers(config: &Config) -> Vec<(Pattern, Tier)> {
    let own = config.tiers.iter();
    let own = own.flat_map(|(tier, paths)| paths.iter().map(|path| (path.clone(), *tier)));
    let magento = magento::COMPLEX_PATHS.iter().filter(|_| config.is_magento());
    own.chain(magento.map(|path| (Pattern::new(path), Tier::Complex))).collect()
}
