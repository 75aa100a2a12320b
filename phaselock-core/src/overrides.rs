//! A person's ways around the plan: explicit, expiring where they grant, and logged.

use std::time::Duration;

use phaselock_slice::Pattern;
use serde::{Deserialize, Serialize};

use crate::{
    Engine,
    error::{Result, invalid, refuse},
    project::Project,
    standing::is_protected,
    state::{Decisions, Grant},
    text::{now, timestamp},
};

const LONGEST_GRANT: Duration = Duration::from_secs(30 * 24 * 3600);

/// A check, a linter's code or a linter that a person has set aside until the plan ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiver {
    /// A rule's id, a linter's code or a linter's name.
    pub id: String,
    /// The person's reason.
    pub reason: String,
}

impl Project<'_> {
    /// Gives the time at which it ends.
    fn open_for(&self, length: Duration, open: impl FnOnce(&mut Decisions, u64)) -> Result<String> {
        if length.is_zero() || length > LONGEST_GRANT {
            return invalid("give a time above zero and of at most 30 days, such as 30m");
        }
        self.require_terminal()?;
        self.grant(|state, _| {
            let (decisions, time) = (&mut state.decisions, now());
            decisions.grants.retain(|grant| grant.until > time);
            if decisions.grants.is_empty() && decisions.paused_until <= time {
                decisions.baseline = Some(self.new_baseline()?);
            }
            let until = time + length.as_millis() as u64;
            open(decisions, until);
            Ok(timestamp(until))
        })
    }
}

impl Engine {
    /// Opens globs, which start at the working folder, without a plan, and gives the time at which that ends.
    pub fn allow(&self, globs: &[String], length: Duration) -> Result<String> {
        let project = self.project()?;
        let (root, here) =
            (format!("{}/", project.root.display()), project.argument(".".as_ref())?);
        let from_root = |glob: &String| match glob.strip_prefix(&root) {
            None if !here.is_empty() && !glob.starts_with('/') => {
                Pattern::new(&format!("{here}/{glob}"))
            }
            inside => Pattern::new(inside.unwrap_or(glob)),
        };
        let files: Vec<_> = globs.iter().map(from_root).collect();
        let as_folder = |file: Pattern| {
            if project.root.join(file.as_str()).is_dir() {
                Pattern::new(&format!("{file}/"))
            } else {
                file
            }
        };
        for file in &files {
            if let Some(fault) = file.fault().or_else(|| {
                is_protected(file.as_str()).then(|| "is protected, and nothing opens it".into())
            }) {
                return invalid(format!("`{file}` {fault}"));
            }
        }
        let files = files.into_iter().map(as_folder).collect();
        let until = project
            .open_for(length, |decisions, until| decisions.grants.push(Grant { files, until }))?;
        project.log("allow", &format!("{} until {until}", globs.join(", ")));
        Ok(until)
    }

    /// Opens all but the protected paths, and gives the time at which that ends.
    pub fn pause(&self, length: Duration) -> Result<String> {
        let project = self.project()?;
        let until = project.open_for(length, |decisions, until| decisions.paused_until = until)?;
        project.log("pause", &format!("until {until}"));
        Ok(until)
    }

    /// Ends a pause.
    pub fn resume(&self) -> Result<()> {
        let project = self.project()?;
        project.restrict(&[], |decisions| decisions.paused_until = 0)?;
        project.log("resume", "the gate is in force");
        Ok(())
    }

    /// Sets aside a rule's check, a linter's code or a linter, until the plan ends.
    pub fn waive(&self, id: &str, reason: &str) -> Result<()> {
        if reason.trim().is_empty() {
            return invalid("give a reason; it shows at review");
        }
        let project = self.project()?;
        project.require_terminal()?;
        project.grant(|state, _| {
            state.decisions.waivers.retain(|waiver| waiver.id != id);
            state.decisions.waivers.push(Waiver { id: id.to_owned(), reason: reason.to_owned() });
            Ok(())
        })?;
        project.log("waive", &format!("{id}: {reason}"));
        Ok(())
    }

    /// Withdraws the active plan's approval and every grant, pause and waiver. Signed reviews
    /// stay. Gives the plan's name, if one was active.
    pub fn revoke(&self) -> Result<Option<String>> {
        let project = self.any_project()?;
        let standing = project.standing()?;
        let name = standing.state.active().map(|active| active.name.clone());
        let name = name.or_else(|| project.partly_approved_plan(&standing.state.decisions));
        if name.is_none()
            && standing.opening.granted.is_empty()
            && !standing.opening.paused
            && standing.state.decisions.waivers.is_empty()
        {
            return refuse("nothing is approved or granted on this branch");
        }
        let digest = name.as_ref().and_then(|name| project.plan_digest(name));
        let gates: Vec<_> = name.iter().flat_map(|name| crate::plan::opening_gates(name)).collect();
        project.restrict(&gates, |decisions| {
            (decisions.grants, decisions.paused_until, decisions.waivers) = Default::default();
            if let Some(name) = &name {
                decisions.revoked = decisions.plans.iter().find(|plan| plan.name == *name).cloned();
                decisions.end_plan(name, digest.clone());
            }
            decisions.tell(
                "The person revoked their approval. Nothing is writable until they approve again."
                    .into(),
            );
        })?;
        project.log("revoke", name.as_deref().unwrap_or("grants"));
        Ok(name)
    }
}
