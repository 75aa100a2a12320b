//! Asks the gate about each file that a call would write, in whichever project it lies.

use std::path::{Path, PathBuf};

use phaselock_gate::{
    Action, Class, Denial, Facts, Route, Target, decide,
    path::{lies_in, resolve},
};

use super::call::{self, Hook};
use crate::{
    access::{self, Access, targets},
    error::{Error, Result},
    host::settings,
    project::{Project, discovery},
    rules::index,
    state::{command::Occasion, journal},
    sys::ignore_files,
    text::list,
    tree::routine,
};

/// A denial looks at this many of the newest plans, to tell waiting from locked.
const RECENT_PLANS: usize = 3;

/// Why a call does not go ahead.
pub enum Halt {
    Denied(Denial),
    Failed(Error),
}

impl From<Denial> for Halt {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Passage = std::result::Result<(), Halt>;

/// The projects that one call concerns, each loaded once.
#[derive(Default)]
pub struct Guarded(pub Vec<(Project, Access)>);

impl Guarded {
    pub fn at(&mut self, hook: &Hook, path: &Path) -> Result<Option<usize>> {
        let Some(root) = discovery::root_of(hook.environment, path) else { return Ok(None) };
        if let Some(known) = self.0.iter().position(|(project, _)| project.root == root) {
            return Ok(Some(known));
        }
        let project = discovery::load(hook.environment, root);
        let access = call::access(hook, &project, Occasion::NextCall)?;
        if access.state.is_new && project.fault.is_none() {
            index::rebuild_later(&project);
        }
        self.0.push((project, access));
        Ok(Some(self.0.len() - 1))
    }
}

pub fn log_passed(
    hook: &Hook,
    files: &[(PathBuf, Route)],
    owners: &[Option<usize>],
    guarded: &Guarded,
) {
    for (n, (project, access)) in guarded.0.iter().enumerate() {
        let own: Vec<_> = files
            .iter()
            .zip(owners)
            .filter(|(_, owner)| **owner == Some(n))
            .map(|((file, _), _)| project.relative(file))
            .collect();
        let why = match &access.writable.slice {
            _ if access.writable.paused => "the gate is paused".into(),
            Some(slice) => format!("slice `{slice}` is open"),
            None => "it needs no plan, or a person allowed it".into(),
        };
        if !own.is_empty() {
            journal::log_call(
                project,
                "pass",
                &format!("{}: {why}", list(&own)),
                hook.event.call.as_deref().unwrap_or_default(),
            );
        }
    }
}

/// Denies the call unless every file may be written. Gives each file's project, as its position
/// in `guarded`.
pub fn judge(
    hook: &Hook,
    files: &[(PathBuf, Route)],
    guarded: &mut Guarded,
) -> std::result::Result<Vec<Option<usize>>, Halt> {
    let owners =
        files.iter().map(|(file, _)| guarded.at(hook, file)).collect::<Result<Vec<_>>>()?;
    for ((file, route), owner) in files.iter().zip(&owners) {
        if (owner.is_none() || file.starts_with(&hook.environment.home))
            && is_protected_outside(hook, file)
        {
            let mut target = Target::new(file.to_string_lossy(), *route);
            target.class = Class::Protected;
            decide(Action::Write(&target), &Facts::default())?;
        }
    }
    for (n, (project, access)) in guarded.0.iter_mut().enumerate() {
        let own = files.iter().zip(&owners).filter(|(_, owner)| **owner == Some(n));
        let targets = own
            .map(|((file, route), _)| {
                targets::target(project, &access.writable, &project.relative(file), *route)
            })
            .collect();
        judge_targets(project, access, targets)?;
    }
    Ok(owners)
}

/// The per-user folder, and the user-level files that could switch a project's guard off.
fn is_protected_outside(hook: &Hook, file: &Path) -> bool {
    let environment = &hook.environment;
    let names = settings::in_user_home().chain([".gitconfig", ".config/git", ".claude/plugins"]);
    let settings = names.map(|name| environment.user_home.join(name));
    let Some(project) = call::home_project(hook) else {
        return file.starts_with(resolve(&environment.home, true));
    };
    let mut protected = settings
        .chain([environment.home.clone()])
        .chain(project.git().common_folder())
        .chain(project.git().top().map(|top| top.join(".git")));
    protected.any(|path| lies_in(file, &resolve(&path, true)))
}

/// A file in a nested repository may also be ignored by the outer one, which only git can tell.
fn may_be_ignored(project: &Project, path: &str) -> bool {
    ignore_files::may_ignore(&project.file(path), &project.environment.user_home)
        || !project.git().repository_of(path).is_empty()
}

/// Git is asked only where its answer could change the verdict.
fn judge_targets(project: &Project, access: &mut Access, mut targets: Vec<Target>) -> Passage {
    let verdict = |target: &Target, facts: &Facts| {
        decide(Action::Write(target), facts).map_err(|denial| denial.rule)
    };
    let turns_on = |target: &Target, change: fn(&mut Target)| {
        let mut other = target.clone();
        change(&mut other);
        verdict(&other, &access.facts) != verdict(target, &access.facts)
    };
    let doubtful: Vec<_> = targets
        .iter()
        .filter(|target| turns_on(target, |other| other.ignored = true))
        .filter(|target| target.route != Route::Tool || may_be_ignored(project, &target.path))
        .map(|target| target.path.as_str())
        .collect();
    let ignored = if doubtful.is_empty() {
        Default::default()
    } else {
        project.git().ignored(doubtful.into_iter())?
    };
    let may_conflict =
        targets.iter().any(|target| turns_on(target, |other| other.conflicted = true))
            && project.git().may_have_conflicts();
    let conflicted = if may_conflict { project.git().conflicted()? } else { Default::default() };
    for target in &mut targets {
        let is_litter = target.route == Route::Removal && routine::is_litter(&target.path);
        (target.ignored, target.conflicted) =
            (is_litter || ignored.contains(&target.path), conflicted.contains(&target.path));
        if verdict(target, &access.facts).is_err() {
            access::notice_waiting_plan(project, access, RECENT_PLANS);
            decide(Action::Write(target), &access.facts)?;
        }
    }
    Ok(())
}
