//! The gate: what is decided before a tool runs.

use std::path::{Path, PathBuf};

use phaselock_gate::{
    Action, Class, Denial, Facts, HOOK_SETTINGS, Route, Target, decide, path::resolve,
};

use super::{Edit, FileEdit, Hook, LONGEST_CONTEXT, Tool, Verdict};
use crate::{
    error::{Error, Result},
    project::Project,
    standing::Standing,
    text::{clip, list},
};

/// A denial looks at this many of the newest plans, to tell waiting from locked.
const RECENT_PLANS: usize = 3;

/// Why a call does not go ahead.
pub(super) enum Halt {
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

pub(super) type Passage = std::result::Result<(), Halt>;

/// The projects that one call concerns, each loaded once.
#[derive(Default)]
pub(super) struct Guarded<'a>(pub Vec<(Project<'a>, Standing)>);

impl<'a> Guarded<'a> {
    pub fn at(&mut self, hook: &Hook<'a>, path: &Path) -> Result<Option<usize>> {
        let Some(root) = hook.engine.root_at(path) else { return Ok(None) };
        if let Some(known) = self.0.iter().position(|(project, _)| project.root == root) {
            return Ok(Some(known));
        }
        let project = Project::load(hook.engine, root);
        let standing = project.standing()?;
        if standing.state.is_new && project.fault.is_none() {
            project.rebuild_later();
        }
        self.0.push((project, standing));
        Ok(Some(self.0.len() - 1))
    }
}

impl<'a> Hook<'a> {
    pub(super) fn before(&self) -> Result<Verdict> {
        let mut guarded = Guarded::default();
        let passage = match &self.event.tool {
            Tool::Files(edits) => self.before_files(edits, &mut guarded),
            Tool::Shell { .. } | Tool::Opaque { .. } => self.before_command(&mut guarded),
            Tool::Read(paths) => self.before_read(paths),
            Tool::PlanAccepted(_) | Tool::Inert => Ok(()),
        };
        let mut denial = match passage {
            Ok(()) => return Ok(Verdict::None),
            Err(Halt::Failed(error)) => return Err(error),
            Err(Halt::Denied(denial)) => denial,
        };
        denial.reason = clip(&denial.reason, LONGEST_CONTEXT / 4);
        let mut text = clip(&denial.to_string(), LONGEST_CONTEXT / 2);
        if guarded.0.is_empty() {
            self.folders().try_for_each(|folder| guarded.at(self, &folder).map(drop))?;
        }
        if let Some((project, standing)) = guarded.0.first() {
            project.log_call(
                "deny",
                &format!("{}: {}", denial.rule, denial.reason),
                self.event.call.as_deref().unwrap_or_default(),
            );
            text.extend(
                standing.lapse.iter().map(|lapse| format!("\nThe approval has lapsed: {lapse}.")),
            );
            text.extend(
                self.overdue_news(project, &standing.state).map(|news| format!("\n\n{news}")),
            );
        }
        Ok(Verdict::Deny(clip(&text, LONGEST_CONTEXT)))
    }

    fn before_read(&self, paths: &[String]) -> Passage {
        let keys = resolve(&self.engine.home().keys(), true);
        let is_secret = |file: PathBuf| file.starts_with(&keys) || Some(&*file) == keys.parent();
        if paths.iter().any(|path| is_secret(self.locate(path, true))) {
            decide(Action::ReadKey, &Facts::default())?;
        }
        Ok(())
    }

    fn before_files(&self, edits: &[FileEdit], guarded: &mut Guarded<'a>) -> Passage {
        let files: Vec<_> = edits
            .iter()
            .map(|file| match file.edit {
                Edit::Remove => (self.locate(&file.path, false), Route::Removal),
                _ => (self.locate(&file.path, true), Route::Tool),
            })
            .collect();
        let owners = self.judge_writes(&files, guarded)?;
        for ((edit, (file, _)), owner) in edits.iter().zip(&files).zip(&owners) {
            if let Some((project, standing)) = owner.map(|owner| &guarded.0[owner]) {
                self.precheck(project, standing, file, &edit.edit)?;
            }
        }
        self.log_passed(&files, &owners, guarded);
        Ok(())
    }

    pub(super) fn log_passed(
        &self,
        files: &[(PathBuf, Route)],
        owners: &[Option<usize>],
        guarded: &Guarded,
    ) {
        for (n, (project, standing)) in guarded.0.iter().enumerate() {
            let own: Vec<_> = files
                .iter()
                .zip(owners)
                .filter(|(_, owner)| **owner == Some(n))
                .map(|((file, _), _)| project.relative(file))
                .collect();
            let why = match &standing.opening.slice {
                _ if standing.opening.paused => "the gate is paused".into(),
                Some(slice) => format!("slice `{slice}` is open"),
                None => "it needs no plan, or a person allowed it".into(),
            };
            if !own.is_empty() {
                project.log_call(
                    "pass",
                    &format!("{}: {why}", list(&own)),
                    self.event.call.as_deref().unwrap_or_default(),
                );
            }
        }
    }

    /// Gives each file's project, if all may be written.
    pub(super) fn judge_writes(
        &self,
        files: &[(PathBuf, Route)],
        guarded: &mut Guarded<'a>,
    ) -> std::result::Result<Vec<Option<usize>>, Halt> {
        let owners =
            files.iter().map(|(file, _)| guarded.at(self, file)).collect::<Result<Vec<_>>>()?;
        for ((file, route), owner) in files.iter().zip(&owners) {
            if (owner.is_none() || file.starts_with(&self.engine.environment.home))
                && self.is_protected_outside(file)
            {
                let mut target = Target::new(file.to_string_lossy(), *route);
                target.class = Class::Protected;
                decide(Action::Write(&target), &Facts::default())?;
            }
        }
        for (n, (project, standing)) in guarded.0.iter_mut().enumerate() {
            let own = files.iter().zip(&owners).filter(|(_, owner)| **owner == Some(n));
            let targets = own
                .map(|((file, route), _)| {
                    project.target(&standing.opening, &project.relative(file), *route)
                })
                .collect();
            project.judge_targets(standing, targets)?;
        }
        Ok(owners)
    }

    /// The per-user folder, and the user-level files that could switch a project's guard off.
    fn is_protected_outside(&self, file: &Path) -> bool {
        let environment = &self.engine.environment;
        let others = [
            ".gitconfig",
            ".config/git",
            ".config/devin",
            ".copilot/hooks",
            ".codeium/windsurf/hooks.json",
        ];
        let settings =
            HOOK_SETTINGS.iter().chain(&others).map(|name| environment.user_home.join(name));
        let Some(project) = self.home_project() else {
            return file.starts_with(resolve(&environment.home, true));
        };
        let mut protected = settings
            .chain([environment.home.clone()])
            .chain(project.git().common_folder())
            .chain(project.git().top().map(|top| top.join(".git")));
        protected.any(|path| file.starts_with(resolve(&path, true)))
    }
}

impl Project<'_> {
    /// Git is asked only where its answer could change the verdict.
    fn judge_targets(&self, standing: &mut Standing, mut targets: Vec<Target>) -> Passage {
        let verdict = |target: &Target, facts: &Facts| {
            decide(Action::Write(target), facts).map_err(|denial| denial.rule)
        };
        let turns_on = |target: &Target, change: fn(&mut Target)| {
            let mut other = target.clone();
            change(&mut other);
            verdict(&other, &standing.facts) != verdict(target, &standing.facts)
        };
        let doubtful: Vec<_> = targets
            .iter()
            .filter(|target| turns_on(target, |other| other.ignored = true))
            .map(|target| target.path.as_str())
            .collect();
        let ignored = if doubtful.is_empty() {
            Default::default()
        } else {
            self.git().ignored(doubtful.into_iter())?
        };
        let may_conflict =
            targets.iter().any(|target| turns_on(target, |other| other.conflicted = true))
                && self.git().may_have_conflicts();
        let conflicted = if may_conflict { self.git().conflicted()? } else { Default::default() };
        for target in &mut targets {
            let is_litter = target.route == Route::Removal && crate::tree::is_litter(&target.path);
            (target.ignored, target.conflicted) =
                (is_litter || ignored.contains(&target.path), conflicted.contains(&target.path));
            if verdict(target, &standing.facts).is_err() {
                self.notice_waiting_plan(standing, RECENT_PLANS);
                decide(Action::Write(target), &standing.facts)?;
            }
        }
        Ok(())
    }
}
