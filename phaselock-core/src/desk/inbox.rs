//! What waits for a person, in all of their work trees.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use phaselock_gate::{Phase, path::resolve};
use phaselock_slice::{Plan, Progress};
use serde::Serialize;

use crate::{
    access::{self, Access},
    error::{Result, refuse},
    layout::{CONFIG, STATE},
    plan::drafts,
    project::{Project, discovery, environment::Environment},
    review::{
        key_warning, leftovers,
        pending::{self, Pending},
    },
    rules::propose,
    state::{ActivePlan, plan::Request},
    sys::{
        clock::{now, timestamp},
        files,
        git::Git,
    },
    text::{clip, json, list, short_digest, slashed},
    tree::objects,
};

const HOLD: &str = "Changed without approval";
const STRAY: &str = "Changed outside the plan, perhaps by you";

/// What there is to decide.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Inbox {
    /// What waits for a decision, the oldest first.
    pub waiting: Vec<Waiting>,
    /// Changes that no review covers yet, and that hold nobody up.
    pub unreviewed: Vec<Waiting>,
    /// Work trees that could not be read, each with the reason.
    pub faults: Vec<String>,
}

/// One thing to decide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// Names it for as long as it waits, and again in its next round.
    pub id: String,
    /// The work tree's path.
    pub project: String,
    /// The branch that is checked out there.
    pub branch: Option<String>,
    /// What it is.
    pub kind: Kind,
    /// The plan that it is, or belongs to.
    pub plan: Option<String>,
    /// The slice that it is.
    pub slice: Option<String>,
    /// For a slice: the earlier one that must be decided first.
    pub after: Option<String>,
    /// A few words that say what it is about.
    pub title: String,
    /// Since when it waits, in RFC 3339.
    pub since: String,
    #[serde(skip)]
    pub(super) root: PathBuf,
    #[serde(skip)]
    since_in_milliseconds: u64,
}

/// The kinds of thing in an [`Inbox`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A plan, a section of one, or a change to one.
    Plan,
    /// A slice that was handed in.
    Slice,
    /// Changes that are taken as the agent's, and that no plan opened.
    Hold,
    /// The agent asks for more files in the open slice.
    Request,
    /// A proposed rule.
    Rule,
    /// Changes outside the plan that may be anyone's.
    Stray,
    /// What a finished patch, a pause or a person's own edits left unreviewed.
    Changes,
}

/// This user's guarded work trees, the one around `folder`, and those linked to them.
pub fn roots(environment: &Environment, folder: &Path) -> BTreeSet<PathBuf> {
    let here = discovery::root_of(environment, &resolve(folder, true)).map(Path::to_owned);
    let mut roots: BTreeSet<_> = environment.home_folder().projects().chain(here).collect();
    roots.extend(Vec::from_iter(roots.iter().flat_map(|root| linked_to(root))));
    roots.retain(|root| root.join(CONFIG).exists());
    roots
}

/// A new work tree has called no hook yet, so only git knows of it.
fn linked_to(root: &Path) -> Vec<PathBuf> {
    let records = files::entries(&root.join(".git/worktrees")).into_iter();
    let top = |record: PathBuf| {
        let link = files::read_source(&record.join("gitdir"))?;
        Some(resolve(record.join(link.trim()).parent()?, true))
    };
    records.filter_map(top).collect()
}

pub fn joined(trees: impl Iterator<Item = Inbox>) -> Inbox {
    let mut all = Inbox::default();
    for tree in trees {
        all.waiting.extend(tree.waiting);
        all.unreviewed.extend(tree.unreviewed);
        all.faults.extend(tree.faults);
    }
    all.waiting.sort_by_key(|item| item.since_in_milliseconds);
    all
}

pub fn of_tree(project: &Project) -> Inbox {
    let mut inbox = Inbox::default();
    let fault =
        project.fault.clone().or_else(|| Some(fill(project, &mut inbox).err()?.to_string()));
    inbox.faults.extend(fault.map(|fault| format!("{}: {fault}", project.root.display())));
    inbox
}

/// `name` tells it from others of its kind, and `file` is the one whose last change began the wait.
fn item(project: &Project, kind: Kind, name: &str, title: &str, file: &Path) -> Waiting {
    let time = file.metadata().and_then(|found| found.modified()).ok();
    let since = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let since = since.map_or_else(now, |time| time.as_millis() as u64);
    let path = slashed(&project.root);
    Waiting {
        id: short_digest(json(&(&path, kind, name))),
        project: path,
        branch: Git::at(&project.root).branch(),
        kind,
        plan: None,
        slice: None,
        after: None,
        title: clip(title, 200),
        since: timestamp(since),
        root: project.root.clone(),
        since_in_milliseconds: since,
    }
}

fn title_of(project: &Project, plan: &str) -> String {
    let parsed = drafts::text(project, plan).ok().and_then(|text| Plan::parse(&text).ok());
    let title = parsed.map(|plan| plan.title().to_owned()).filter(|title| !title.is_empty());
    title.unwrap_or_else(|| plan.to_owned())
}

/// The plans that could be approved as they stand.
pub fn waiting_plans(project: &Project, access: &Access) -> Vec<String> {
    let mut names: Vec<_> = match (&access.facts.phase, access.state.active()) {
        (Phase::Waiting(name), Some(_)) => vec![name.clone()],
        _ => Vec::new(),
    };
    names.extend(drafts::interrupting(project, &access.state));
    names.retain(|name| drafts::check(project, name).is_ok_and(|check| check.problems.is_empty()));
    names
}

fn slices_to_review(active: &ActivePlan) -> impl Iterator<Item = &String> {
    let waits = |progress: &Progress| matches!(progress, Progress::Queued | Progress::InReview);
    active
        .schedule
        .slices()
        .filter(move |(_, progress)| waits(progress))
        .map(|(slice, _)| &slice.id)
}

fn fill(project: &Project, inbox: &mut Inbox) -> Result<()> {
    let access = access::current(project)?;
    let (decisions, active) = (&access.state.decisions, access.state.active());
    let (plan, state_file) = (active.map(|plan| plan.name.clone()), project.root.join(STATE));
    for name in waiting_plans(project, &access) {
        let title = title_of(project, &name);
        let item = item(project, Kind::Plan, &name, &title, &project.plan_file(&name));
        inbox.waiting.push(Waiting { plan: Some(name), ..item });
    }
    if let Some(active) = access.approved_plan() {
        let title = title_of(project, &active.name);
        for slice in slices_to_review(active) {
            let handoff = active.work_of(slice).handoff.as_deref();
            let record = objects::path(project, handoff.unwrap_or_default());
            let item =
                item(project, Kind::Slice, &format!("{}/{slice}", active.name), &title, &record);
            let after = pending::comes_before(active, slice).cloned();
            inbox.waiting.push(Waiting {
                plan: plan.clone(),
                slice: Some(slice.clone()),
                after,
                ..item
            });
        }
        if let Some(Request { slice, files, .. }) = &active.work.request {
            let item = item(project, Kind::Request, slice, &list(files), &state_file);
            inbox.waiting.push(Waiting { plan: plan.clone(), slice: Some(slice.clone()), ..item });
        }
    }
    for (kind, strays, items) in [
        (Kind::Hold, &decisions.hold, &mut inbox.waiting),
        (Kind::Stray, &decisions.unknown, &mut inbox.unreviewed),
    ] {
        let Some(first) = strays.keys().next().map(|path| project.file(path)) else { continue };
        let file = if first.exists() { &first } else { &state_file };
        let item = item(project, kind, "", &list(strays.keys()), file);
        items.push(Waiting { plan: plan.clone(), ..item });
    }
    for (path, _) in propose::waiting(project) {
        inbox.waiting.push(item(project, Kind::Rule, &path, &path, &project.file(&path)));
    }
    let paths = leftovers::paths(project, &access.state)?;
    if !paths.is_empty() {
        inbox.unreviewed.push(item(project, Kind::Changes, "", &list(&paths), &state_file));
    }
    Ok(())
}

/// The thing itself, as it stands now.
pub fn pending(project: &Project, item: &Waiting) -> Result<Pending> {
    let access = access::current(project)?;
    let (state, decisions) = (&access.state, &access.state.decisions);
    let is_meant =
        |active: &&ActivePlan| access.lapse.is_none() && Some(&active.name) == item.plan.as_ref();
    let active = state.active().filter(is_meant);
    let found = match item.kind {
        _ if project.fault.is_some() => None,
        Kind::Plan => {
            let mut names = waiting_plans(project, &access).into_iter();
            let name = names.find(|name| Some(name) == item.plan.as_ref());
            name.map(|name| pending::of_plan(project, state, &name))
        }
        Kind::Slice => active.and_then(|active| {
            let id = slices_to_review(active).find(|id| Some(*id) == item.slice.as_ref())?;
            Some(pending::of_slice(project, state, active, id))
        }),
        Kind::Request => {
            active.and_then(|active| active.work.request.as_ref()).map(pending::of_request).map(Ok)
        }
        Kind::Hold => {
            (!decisions.hold.is_empty()).then(|| pending::of_strays(project, HOLD, &decisions.hold))
        }
        Kind::Stray => (!decisions.unknown.is_empty())
            .then(|| pending::of_strays(project, STRAY, &decisions.unknown)),
        Kind::Rule => propose::waiting(project)
            .find(|(path, _)| clip(path, 200) == item.title)
            .map(|(path, text)| Ok(pending::of_rule(path, text))),
        Kind::Changes => leftovers::pending(project, state).transpose(),
    };
    let found = found.unwrap_or_else(|| refuse("it no longer waits for a decision"))?;
    Ok(key_warning::added_to(project, found))
}
