//! The rules' checks, on the content that a write would produce.

use std::path::Path;

use phaselock_gate::{Class, Denial};
use phaselock_lint::{Severity, only_new};

use super::{
    call::{self, Hook},
    writes::Passage,
};
use crate::{
    access::Access,
    host::Edit,
    lint::checks::{self, Thoroughness},
    project::{Project, classes::classify},
    rules::{book, prompts},
    sys::files,
    text::clip,
};

const MOST_CITED: usize = 5;

/// A `deny` that cannot be read denies every write. Any other check that cannot run is reported
/// after the write, and blocks `slice done`.
pub fn check(hook: &Hook, project: &Project, access: &Access, file: &Path, edit: &Edit) -> Passage {
    let (path, mut checks) = (project.relative(file), checks::open(project, Thoroughness::Quick));
    if access.writable.paused || classify(&path) == Class::Draft || !checks.may_concern(&path)? {
        return Ok(());
    }
    let is_waived = |id: &str| access.state.decisions.waivers.iter().any(|waiver| waiver.id == id);
    if let Some((id, fault)) = checks.lost_denials(&path)?.iter().find(|(id, _)| !is_waived(id)) {
        let reason = format!("a rule that denies some writes cannot be read. {fault}.");
        let next = format!(
            "ask the person to repair that file, or to run `phaselock waive {id} REASON`, and stop."
        );
        return Err(Denial::new("unreadable-rule", reason, next).into());
    }
    let Some(content) =
        edit.outcome(|source| files::read_source(&call::locate(hook, source, true)))
    else {
        return Ok(());
    };
    let mut found = checks.run_denying(&path, &content)?;
    found.retain(|finding| finding.severity == Severity::Error && !is_waived(&finding.rule));
    if found.is_empty() {
        return Ok(());
    }
    let source = if let Edit::Replace { source: Some(source), .. } = edit {
        &call::locate(hook, source, true)
    } else {
        file
    };
    let found = only_new(
        found,
        &checks.run_denying(&path, &files::read_source(source).unwrap_or_default())?,
    );
    let Some(first) = found.first() else { return Ok(()) };
    prompts::note_needed_rules(
        project,
        &hook.event.conversation,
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
    let rule = book::load(project, false).rules.into_iter().find(|rule| rule.id == first.rule);
    let mut next =
        format!("write it as the rule says. {}", rule.as_ref().map_or("", |rule| &rule.statement));
    next.extend(
        rule.iter()
            .flat_map(|rule| rule.good_examples())
            .take(1)
            .map(|example| format!("\nGood example:\n{}", clip(&example.code, 1500))),
    );
    Err(Denial::new(&first.rule, reason, next).into())
}
