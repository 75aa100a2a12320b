//! What the agent learns after a tool has run.

use std::collections::BTreeMap;

use phaselock_gate::Class;
use phaselock_lint::Stage;

use super::{
    call::{self, Hook},
    command_checks,
    context::{self, News},
    shell,
};
use crate::{
    access::{Access, desks},
    error::Result,
    host::{Edit, FileEdit, LONGEST_CONTEXT, Tool, Verdict},
    layout::PLANS,
    ledger::{
        commands,
        comparison::Aftermath,
        exploration::{self, PAST_THE_BOUND},
    },
    lint,
    plan::{drafts, import},
    project::{Project, classes::classify, discovery},
    rules::sources,
    state::{
        command::Occasion,
        store,
        tally::{self, Mark},
    },
    text::{clip, slashed},
};

/// If one command changes more files than this, the rest are linted only at `slice done`.
const MOST_LINTED_AT_ONCE: usize = 100;

pub fn answer(hook: &Hook) -> Result<Verdict> {
    let (mut by_root, mut has_waited) = (BTreeMap::<_, Aftermath>::new(), false);
    let (mut has_handed_in, mut programs) = (false, Vec::new());
    match &hook.event.tool {
        Tool::Files(edits) => {
            finish_edits(hook, edits)?;
            for file in edits
                .iter()
                .filter(|file| !matches!(file.edit, Edit::Remove))
                .map(|file| call::locate(hook, &file.path, true))
            {
                let Some(root) = discovery::root_of(hook.environment, &file) else { continue };
                by_root
                    .entry(root.to_owned())
                    .or_default()
                    .written
                    .push(slashed(file.strip_prefix(root).unwrap_or(&file)));
            }
        }
        Tool::Shell { .. } | Tool::Opaque { .. } => {
            let Ok(command) = shell::parse(hook) else { return Ok(Verdict::None) };
            let call = call::key(hook, command.text);
            let calls = || command.analysis.phaselock.iter().filter_map(|words| words.first());
            has_waited = calls().next_back().is_some_and(|word| word == "wait");
            has_handed_in = calls().any(|word| word == "slice");
            for root in command
                .places
                .iter()
                .chain(&command.nearby)
                .filter_map(|place| discovery::root_of(hook.environment, place))
            {
                let project = discovery::load(hook.environment, root);
                if !by_root.contains_key(root)
                    && (!command.analysis.only_reads()
                        || store::read(&project)?.running.contains_key(&call))
                {
                    by_root.insert(root.to_owned(), commands::end(&project, &call, command.text)?);
                }
            }
            if !command.analysis.only_reads() {
                programs = command.analysis.calls;
            }
        }
        Tool::PlanAccepted(text) => {
            if let Some(project) =
                call::home_project(hook).filter(|project| project.fault.is_none())
            {
                let path = import::save_draft(&project, text)?;
                let notes = vec![format!(
                    "Phaselock kept the accepted plan as the draft {path}. It opens nothing \
                     until the person runs `phaselock approve`."
                )];
                by_root.insert(project.root, Aftermath { notes, written: vec![path] });
            }
        }
        Tool::Read(_) | Tool::Inert => {}
    }
    if by_root.is_empty() {
        by_root.extend(call::folders(hook).find_map(|folder| {
            Some((discovery::root_of(hook.environment, &folder)?.to_owned(), Aftermath::default()))
        }));
    }
    let mut texts = Vec::new();
    let room = LONGEST_CONTEXT / by_root.len().max(1);
    for (root, mut aftermath) in by_root {
        let project = discovery::load(hook.environment, &root);
        let access = call::access(hook, &project, Occasion::NextCall)?;
        aftermath.notes.extend(command_checks::warnings(&project, &access, &programs)?);
        let may_have_opened = (has_waited || has_handed_in) && access.writable.slice.is_some();
        let news = News { has_waited, may_have_opened, ..news_of(&project, &access, aftermath) };
        texts.extend(context::tell(hook, &project, access, news, room)?);
    }
    Ok(if texts.is_empty() { Verdict::None } else { Verdict::Context(texts.join("\n")) })
}

fn finish_edits(hook: &Hook, edits: &[FileEdit]) -> Result<()> {
    for edit in edits {
        let file = call::locate(hook, &edit.path, !matches!(edit.edit, Edit::Remove));
        let Some(project) = discovery::project_at(hook.environment, &file) else { continue };
        let path = project.relative(&file);
        if exploration::active(&store::read(&project)?).is_some() {
            exploration::after_write(&project, &path)?;
        }
        if sources::edits::are_kept(&project, &path) {
            sources::edits::finish(&project, &path)?;
        }
    }
    Ok(())
}

fn news_of(
    project: &Project,
    access: &Access,
    Aftermath { written, mut notes }: Aftermath,
) -> News {
    if let Some(fault) = project.fault.as_ref().filter(|_| !notes.is_empty() || !written.is_empty())
    {
        notes.push(format!("Phaselock is broken, and denies every write: {fault}."));
    }
    let (drafts, mut files): (Vec<_>, Vec<_>) =
        written.into_iter().partition(|path| classify(path) == Class::Draft);
    notes.extend(drafts.iter().filter_map(|path| note_on_plan(project, path, access)));
    if !files.is_empty()
        && let Ok(Some(excess)) = exploration::present_excess(project, &access.state)
    {
        notes.push(format!("Phaselock: {excess}. Next step: {PAST_THE_BOUND}"));
    }
    if files.len() > MOST_LINTED_AT_ONCE {
        notes.push(format!(
            "Phaselock linted the first {MOST_LINTED_AT_ONCE} of {} changed \
         files; `phaselock slice done` checks all.",
            files.len()
        ));
        files.truncate(MOST_LINTED_AT_ONCE);
    }
    let report = (!files.is_empty() && project.fault.is_none())
        .then(|| lint::new_in_work(project, &access.state, &files, Stage::Write));
    let report = report.transpose().unwrap_or_else(|error| {
        notes.push(format!("Phaselock could not lint: {error}."));
        None
    });
    let (report, has_planned) = (report.unwrap_or_default(), !drafts.is_empty());
    if !report.findings.is_empty() {
        tally::mark(project, Mark::Found(tally::keys(&report.findings)));
    }
    News { notes, files, report, has_planned, ..News::default() }
}

fn note_on_plan(project: &Project, path: &str, access: &Access) -> Option<String> {
    let name = path.strip_prefix(PLANS)?.strip_prefix('/')?.strip_suffix(".md")?;
    let check = drafts::check(project, name).ok().filter(|_| {
        access.state.active().is_none_or(|active| active.name != name || access.lapse.is_some())
    })?;
    let problems: String = check
        .problems
        .iter()
        .map(|problem| format!("\n{path}:{}: {}", problem.line, problem.message))
        .collect();
    if problems.is_empty() {
        tally::mark(project, Mark::Halted);
    }
    Some(match problems.as_str() {
        "" => format!(
            "Phaselock: the plan `{name}` passes its check, and waits. {}",
            desks::how_to_halt(project.home())
        ),
        problems => {
            clip(&format!("Phaselock: the plan `{name}` cannot be approved yet:{problems}"), 3000)
        }
    })
}
