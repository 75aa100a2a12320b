//! What the agent learns after a tool has run.

use std::collections::BTreeMap;

use phaselock_gate::{Class, classify};
use phaselock_lint::Stage;

use super::{Edit, Hook, Tool, Verdict, context::News};
use crate::{
    error::Result,
    project::{PLANS, Project},
    standing::Standing,
    text::clip,
    watch::Aftermath,
};

/// More files than this, from one command, wait for `slice done`.
const MOST_LINTED_AT_ONCE: usize = 100;

impl Hook<'_> {
    pub(super) fn after(&self) -> Result<Verdict> {
        let mut by_root = BTreeMap::<_, Aftermath>::new();
        match &self.event.tool {
            Tool::Files(edits) => {
                for file in edits
                    .iter()
                    .filter(|file| !matches!(file.edit, Edit::Remove))
                    .map(|file| self.locate(&file.path, true))
                {
                    let Some(root) = self.engine.root_at(&file) else { continue };
                    by_root
                        .entry(root.to_owned())
                        .or_default()
                        .written
                        .push(crate::text::slashed(file.strip_prefix(root).unwrap_or(&file)));
                }
            }
            Tool::Shell { .. } | Tool::Opaque { .. } => {
                let Ok(command) = self.command() else { return Ok(Verdict::None) };
                let call = self.call_key(command.text);
                for root in command.places.iter().filter_map(|place| self.engine.root_at(place)) {
                    let project = Project::load(self.engine, root);
                    if !by_root.contains_key(root)
                        && (!command.analysis.only_reads()
                            || project.state()?.running.contains_key(&call))
                    {
                        by_root.insert(root.to_owned(), project.end_command(&call, command.text)?);
                    }
                }
            }
            Tool::PlanAccepted(text) => {
                if let Some(project) = self.home_project().filter(|project| project.fault.is_none())
                {
                    let path = project.save_draft(text)?;
                    let notes = vec![format!(
                        "Phaselock kept the accepted plan as the draft {path}. It opens nothing until the person runs `phaselock approve`."
                    )];
                    by_root.insert(project.root, Aftermath { notes, written: vec![path] });
                }
            }
            Tool::Read(_) | Tool::Inert => {}
        }
        if by_root.is_empty() {
            by_root.extend(self.folders().find_map(|folder| {
                Some((self.engine.root_at(&folder)?.to_owned(), Aftermath::default()))
            }));
        }
        let mut texts = Vec::new();
        let room = super::LONGEST_CONTEXT / by_root.len().max(1);
        for (root, aftermath) in by_root {
            let project = Project::load(self.engine, &root);
            let standing = project.standing()?;
            let news = project.news_of(&standing, aftermath);
            texts.extend(self.tell(&project, standing, news, room)?);
        }
        Ok(if texts.is_empty() { Verdict::None } else { Verdict::Context(texts.join("\n")) })
    }
}

impl Project<'_> {
    fn news_of(&self, standing: &Standing, Aftermath { written, mut notes }: Aftermath) -> News {
        if let Some(fault) =
            self.fault.as_ref().filter(|_| !notes.is_empty() || !written.is_empty())
        {
            notes.push(format!("Phaselock is broken, and denies every write: {fault}."));
        }
        let (drafts, mut files): (Vec<_>, Vec<_>) =
            written.into_iter().partition(|path| classify(path) == Class::Draft);
        notes.extend(drafts.iter().filter_map(|path| self.note_on_plan(path, standing)));
        if files.len() > MOST_LINTED_AT_ONCE {
            notes.push(format!("Phaselock linted the first {MOST_LINTED_AT_ONCE} of {} changed files; `phaselock slice done` checks all.", files.len()));
            files.truncate(MOST_LINTED_AT_ONCE);
        }
        let report = (!files.is_empty() && self.fault.is_none())
            .then(|| self.lint_work(standing, &files, Stage::Write));
        let report = report.transpose().unwrap_or_else(|error| {
            notes.push(format!("Phaselock could not lint: {error}."));
            None
        });
        News { notes, files, report: report.unwrap_or_default() }
    }

    fn note_on_plan(&self, path: &str, standing: &Standing) -> Option<String> {
        let name = path.strip_prefix(PLANS)?.strip_prefix('/')?.strip_suffix(".md")?;
        let check = self.check_plan(name).ok().filter(|_| {
            standing
                .state
                .active()
                .is_none_or(|active| active.name != name || standing.lapse.is_some())
        })?;
        let problems: String = check
            .problems
            .iter()
            .map(|problem| format!("\n{path}:{}: {}", problem.line, problem.message))
            .collect();
        Some(match problems.as_str() {
            "" => format!(
                "Phaselock: the plan `{name}` passes its check, and waits for the person to run `phaselock approve`."
            ),
            problems => clip(
                &format!("Phaselock: the plan `{name}` cannot be approved yet:{problems}"),
                3000,
            ),
        })
    }
}
