//! The rules' checks, on the content that a write would produce.

use std::path::Path;

use phaselock_gate::{Class, Denial, classify};
use phaselock_lint::{Severity, only_new};

use super::{Edit, Hook, before::Passage};
use crate::{lint::Thoroughness, project::Project, standing::Standing, store, text::clip};

const MOST_CITED: usize = 5;

impl Hook<'_> {
    /// A check that cannot run is reported after the write, and blocks `slice done`.
    pub(super) fn precheck(
        &self,
        project: &Project,
        standing: &Standing,
        file: &Path,
        edit: &Edit,
    ) -> Passage {
        let (path, mut checks) = (project.relative(file), project.checks(Thoroughness::Quick));
        if standing.opening.paused
            || classify(&path) == Class::Draft
            || !checks.may_concern(&path)?
        {
            return Ok(());
        }
        let Some(content) = edit.outcome(|source| store::read_source(&self.locate(source, true)))
        else {
            return Ok(());
        };
        let mut found = checks.run_denying(&path, &content)?;
        found.retain(|finding| {
            finding.severity == Severity::Error
                && standing.state.decisions.waivers.iter().all(|waiver| waiver.id != finding.rule)
        });
        if found.is_empty() {
            return Ok(());
        }
        let source = if let Edit::Replace { source: Some(source), .. } = edit {
            &self.locate(source, true)
        } else {
            file
        };
        let found = only_new(
            found,
            &checks.run_denying(&path, &store::read_source(source).unwrap_or_default())?,
        );
        let Some(first) = found.first() else { return Ok(()) };
        project.note_needed_rules(
            &self.event.conversation,
            found.iter().map(|finding| finding.rule.clone()).collect(),
        );
        let cite = |finding: &phaselock_lint::Finding| {
            format!(
                "[{}] {path}, line {}: {} (`{}`).",
                finding.rule,
                finding.line,
                finding.message.trim_end_matches('.'),
                clip(&finding.anchor[1], 120)
            )
        };
        let reason = format!(
            "this write breaks a rule. {}",
            found.iter().take(MOST_CITED).map(cite).collect::<Vec<_>>().join(" ")
        );
        let rule = project.rule_book(false).rules.into_iter().find(|rule| rule.id == first.rule);
        let mut next = format!(
            "write it as the rule says. {}",
            rule.as_ref().map_or("", |rule| &rule.statement)
        );
        next.extend(
            rule.iter()
                .flat_map(|rule| rule.good_examples())
                .take(1)
                .map(|example| format!("\nGood example:\n{}", clip(&example.code, 1500))),
        );
        Err(Denial::new(&first.rule, reason, next).into())
    }
}
