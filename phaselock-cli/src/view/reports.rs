//! The terminal output of `status`, `log`, `doctor`, `plan check` and `restore`.

use console::style;
use phaselock_core::{Diagnosis, Entry, Health, PlanCheck, Restored, Status};

use super::{graph, lines, one_line, safe};

pub fn status(status: &Status) -> String {
    let state = match status.state {
        "locked" if status.paused_until.is_some() => "paused".into(),
        state if status.paused_until.is_some() => format!("paused, and otherwise {state}"),
        "locked" if !status.grants.is_empty() => "locked, except for the allowed files".into(),
        state => state.to_owned(),
    };
    let state = style(state.replace('_', " ")).bold();
    let state = match status.state {
        "open" => state.green(),
        "broken" => state.red(),
        "locked" => state,
        _ => state.yellow(),
    };
    let mut rows = vec![("State", state.to_string())];
    let mut add =
        |label, text: &str| rows.extend((!text.is_empty()).then(|| (label, one_line(text))));
    add("Plan", status.plan.as_deref().unwrap_or_default());
    let current = status.slices.iter().find(|slice| Some(&slice.slice.id) == status.slice.as_ref());
    add(
        "Slice",
        &current.map_or(String::new(), |current| {
            format!("{}: {}", current.slice.id, super::graph::files(current))
        }),
    );
    add("Queued", &status.queued.join(", "));
    add(
        "Ahead",
        &match status.ahead {
            Some(0) => String::new(),
            Some(halts) => format!("the agent may go past {}", super::counted(halts, "more halt")),
            None => "the agent may go past every halt".into(),
        },
    );
    add("Hold", &status.hold.join(", "));
    add("Unknown", &status.unknown.join(", "));
    add("Changes", &unreviewed(status));
    add("Allowed", &status.grants.join(", "));
    add(
        "Paused",
        &status.paused_until.as_ref().map_or(String::new(), |time| format!("until {time}")),
    );
    status
        .waivers
        .iter()
        .for_each(|waiver| add("Waived", &format!("{}: {}", waiver.id, waiver.reason)));
    add("Remark", status.remark.as_deref().unwrap_or_default());
    add(
        "Rules",
        if status.retrieval == "hybrid" {
            "hybrid retrieval"
        } else {
            "lexical retrieval: the model is not installed (`phaselock init` downloads it)"
        },
    );
    add("Next", &format!("the {}: {}", status.actor, status.next));
    let mut text =
        lines(rows, |(label, value)| format!("{} {value}", style(format!("{label:<8}")).dim()));
    if status.slices.len() > 1 {
        text += &format!("\n\n{}", graph(&status.slices, false));
    }
    text.extend(
        status
            .warnings
            .iter()
            .map(|warning| format!("\n{} {}", style("warning:").yellow(), safe(warning))),
    );
    text
}

fn unreviewed(status: &Status) -> String {
    match (status.unreviewed, &status.base) {
        (None, _) => String::new(),
        (Some(count @ 1..), Some(base)) => format!(
            "{} unreviewed since {base} (`phaselock approve --diff {base}` shows them)",
            super::counted(count, "file")
        ),
        (Some(count), _) => format!("{} unreviewed", super::counted(count, "file")),
    }
}

pub fn plan_check(check: &PlanCheck) -> String {
    match &check.problems[..] {
        [] => {
            one_line(&format!("{} passes. A person can now run `phaselock approve`.", check.path))
        }
        problems => lines(problems, |problem| {
            one_line(&format!("{}:{}: {}", check.path, problem.line, problem.message))
        }),
    }
}

pub fn log(entries: &[Entry]) -> String {
    lines(entries, |entry| {
        format!(
            "{}  {}  {}",
            style(one_line(&entry.time)).dim(),
            style(format!("{:<10}", one_line(&entry.decision))).bold(),
            one_line(&entry.reason)
        )
    })
}

pub fn restored(outcome: &Restored) -> String {
    let restored = outcome.restored.iter().map(|path| format!("restored {path}"));
    let refused = outcome.refused.iter().map(|reason| format!("still held: {reason}"));
    let kept =
        outcome.kept_in.iter().map(|folder| format!("What was replaced is kept in {folder}."));
    Some(lines(restored.chain(refused).chain(kept), |line| one_line(&line)))
        .filter(|text| !text.is_empty())
        .unwrap_or("Nothing is held.".into())
}

pub fn diagnoses(checks: &[Diagnosis]) -> String {
    lines(checks, |check| {
        let mark = match check.health {
            Health::Ok => style("ok  ").green(),
            Health::Warning => style("warn").yellow(),
            _ => style("FAIL").red(),
        };
        format!("{mark}  {}", one_line(&format!("{}: {}", check.name, check.detail)))
    })
}

pub fn plans(plans: &[phaselock_core::ListedPlan]) -> String {
    if plans.is_empty() {
        return "There is no plan; `phaselock plan new NAME` starts one.".into();
    }
    lines(plans, |plan| {
        let mut row =
            format!("{:<10}{}  {}/{} slices", plan.state, plan.name, plan.done, plan.slices);
        row.extend(plan.slice.iter().map(|slice| format!(", at `{slice}`")));
        row.extend(plan.branch.iter().map(|branch| format!(", on {branch}")));
        one_line(&row)
    })
}

pub fn summary(summary: &phaselock_core::Summary) -> String {
    let Some(since) = &summary.since else { return "Nothing has been logged yet.".into() };
    let with_parts = |parts: &std::collections::BTreeMap<String, usize>| {
        let named: Vec<_> = parts.iter().map(|(name, count)| format!("{name} {count}")).collect();
        let detail =
            if named.is_empty() { String::new() } else { format!(" ({})", named.join(", ")) };
        format!("{}{detail}", parts.values().sum::<usize>())
    };
    let waiting = std::time::Duration::from_secs(summary.seconds_waiting);
    let rows = [
        ("Since", since.clone()),
        ("Decisions", with_parts(&summary.decisions_by_kind)),
        ("Time spent waiting", humantime::format_duration(waiting).to_string()),
        ("Denials", with_parts(&summary.denials)),
        ("Findings fixed before review", summary.findings_fixed.to_string()),
        ("Holds", summary.holds.to_string()),
        ("Pauses", summary.pauses.to_string()),
    ];
    lines(rows, |(label, value)| {
        format!("{} {}", style(format!("{label:<28}")).dim(), one_line(&value))
    })
}
