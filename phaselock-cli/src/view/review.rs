//! What a person reads before deciding, in the terminal.

use console::style;
use phaselock_core::{Evidence, FileDiff, Pending, PlanView, Review, Subject};
use phaselock_lint::{Finding, Outcome, Severity};

use super::{graph, lines, one_line, safe};

fn heading(text: &str) -> String {
    format!("\n\n{}\n", style(one_line(text)).bold().underlined())
}

/// Puts a bar before each line of the agent's text, so that it cannot pass for Phaselock's own.
fn quoted(text: &str) -> String {
    lines(safe(text).lines(), |line| {
        format!(
            "{} {}",
            style("│").dim(),
            if line.starts_with('#') { style(line).bold() } else { style(line) }
        )
    })
}

/// `earlier` are the lines that were there before the slice opened.
fn diff(text: &str, earlier: &[usize]) -> String {
    lines(safe(text).lines().enumerate(), |(number, line)| {
        let is_earlier = earlier.binary_search(&number).is_ok();
        let line = match line.as_bytes().first() {
            Some(b'+') => style(line).green(),
            Some(b'-') => style(line).red(),
            Some(b'@') => style(line).cyan(),
            _ => style(line),
        };
        match earlier {
            [] => line.to_string(),
            _ => format!("{} {line}", style(if is_earlier { "*" } else { " " }).yellow()),
        }
    })
}

pub fn finding(finding: &Finding) -> String {
    let (word, coloured) = if finding.severity == Severity::Error {
        (" error:", style(" error:").red())
    } else {
        (" warning:", style(" warning:").yellow())
    };
    one_line(&finding.to_string()).replacen(word, &coloured.to_string(), 1)
}

/// Lines added and removed.
pub fn counts(file: &FileDiff) -> [usize; 2] {
    ['+', '-'].map(|sign| file.diff.lines().filter(|line| line.starts_with(sign)).count())
}

pub fn remarks(file: &FileDiff) -> String {
    let earlier = (!file.earlier.is_empty()).then_some("lines marked * are from before this slice");
    let remarks = [
        Some(file.change),
        (!file.planned).then_some("not in the plan"),
        earlier,
        file.note.as_deref(),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// One line for each result of the tools, with a flag that is true if it is good news.
pub fn verdicts(evidence: &Evidence) -> Vec<(bool, String)> {
    let mut verdicts: Vec<_> =
        evidence.problems.iter().map(|problem| (false, problem.clone())).collect();
    let ran = evidence
        .runs
        .iter()
        .filter(|run| matches!(run.outcome, Outcome::Clean | Outcome::Findings))
        .map(|run| run.tool.as_str());
    let tools = std::collections::BTreeSet::from_iter(ran)
        .into_iter()
        .chain(["the rules' checks"])
        .collect::<Vec<_>>()
        .join(", ");
    let suppressions =
        evidence.findings.iter().filter(|finding| finding.rule == "suppression").count();
    verdicts.push(match evidence.findings.len() {
        0 => (true, format!("No new findings from {tools}")),
        count => (false, format!("New findings: {count} (checked by {tools})")),
    });
    verdicts
        .extend((suppressions > 0).then(|| (false, format!("New suppressions: {suppressions}"))));
    verdicts.extend(evidence.runs.iter().filter_map(|run| Some((false, run.trouble()?))).filter(
        |(_, trouble)| !evidence.problems.iter().any(|problem| problem.starts_with(trouble)),
    ));
    verdicts.extend(
        evidence
            .test
            .iter()
            .filter(|test| test.passed)
            .map(|test| (true, format!("`{}` passed", test.command))),
    );
    verdicts.extend(
        evidence
            .waivers
            .iter()
            .map(|waiver| (false, format!("Waived {}: {}", waiver.id, waiver.reason))),
    );
    verdicts.extend(evidence.notes.iter().map(|note| (false, note.clone())));
    verdicts.extend((!evidence.outside.is_empty()).then(|| {
        (
            false,
            format!(
                "Changed outside the slice, and not part of this review: {}",
                evidence.outside.join(", ")
            ),
        )
    }));
    verdicts
}

fn verdict_lines(verdicts: Vec<(bool, String)>) -> String {
    lines(verdicts, |(is_good, words)| {
        format!(
            "{} {}",
            if is_good { style("✓").green() } else { style("!").yellow().bold() },
            one_line(&words)
        )
    })
}

fn evidence(evidence: &Evidence) -> String {
    let output = evidence.test.iter().filter(|test| !test.output.is_empty()).map(|test| {
        format!("{}\n{}", one_line(&format!("$ {}", test.command)), quoted(&test.output))
    });
    lines(
        output
            .chain(evidence.findings.iter().map(finding))
            .chain([verdict_lines(verdicts(evidence))]),
        |part| part,
    )
}

pub fn handed_in(outcome: &Evidence) -> String {
    format!("{}\n{}", evidence(outcome), one_line(&outcome.next))
}

/// The summary comes last, so that it is on the screen when the question is asked.
pub fn review(review: &Review) -> String {
    let is_slice = !review.slice.is_empty();
    let title = if is_slice {
        format!(
            "Slice `{}` of the plan `{}` ({})",
            review.slice,
            review.plan,
            review.state.replace('_', " ")
        )
    } else {
        review.title.clone()
    };
    let mut text = style(one_line(&title)).bold().to_string();
    text.extend(is_slice.then(|| format!("\n{}", quoted(&review.intent))));
    for file in &review.files {
        text += &(heading(&format!("{} ({})", file.path, remarks(file)))
            + &diff(&file.diff, &file.earlier));
    }
    for file in &review.unknown {
        let title = format!("Not part of this review, and perhaps your own: {}", file.path);
        text +=
            &(heading(&title) + file.note.as_deref().unwrap_or_default() + &diff(&file.diff, &[]));
        text += "\n`phaselock accept FILE` keeps it, and `phaselock restore FILE` undoes it.";
    }
    text.extend(
        (review.slices.len() > 1).then(|| heading("Slices") + &graph(&review.slices, false)),
    );
    text += &heading("Files");
    text += &lines(&review.files, |file| {
        let [added, removed] = counts(file);
        format!(
            "{} {}  {}  {}",
            style(format!("{:>5}", format!("+{added}"))).green(),
            style(format!("{:<4}", format!("-{removed}"))).red(),
            one_line(&file.path),
            style(remarks(file)).dim()
        )
    });
    text.extend(review.untouched.iter().map(|file| {
        format!("\n{:12}{}  {}", "", one_line(file.as_str()), style("planned, not changed").dim())
    }));
    text.extend(
        review.evidence.remark.iter().map(|remark| heading("Last time") + &one_line(remark)),
    );
    match is_slice {
        true => text + &heading("Evidence") + &evidence(&review.evidence),
        false => {
            text + "\n"
                + &verdict_lines(
                    review.evidence.problems.iter().map(|note| (false, note.clone())).collect(),
                )
        }
    }
}

fn plan(plan: &PlanView) -> String {
    let part = plan.section.as_ref().map_or(String::new(), |(name, number, count)| {
        format!(", section {number} of {count}: {name}")
    });
    let title = style(one_line(&format!("Plan `{}` ({}){part}", plan.name, plan.tier))).bold();
    match &plan.changes {
        Some(changes) => format!(
            "{title} has changed since you approved it:\n{}{}{}",
            diff(changes, &[]),
            heading("Slices"),
            graph(&plan.slices, false)
        ),
        None => format!(
            "{title}\n{}{}{}",
            quoted(&plan.text),
            heading("Slices, and the files that each opens"),
            graph(&plan.slices, true)
        ),
    }
}

pub fn pending(pending: &Pending) -> String {
    match pending.subject() {
        Subject::Plan(view) => plan(view),
        Subject::Slice(slice) | Subject::Diff(slice) => review(slice),
        Subject::Rule { path, text, .. } => format!(
            "{}\n{}",
            style(one_line(&format!("Proposed rule {path}"))).bold(),
            quoted(text)
        ),
        other => safe(&format!("{other:#?}")),
    }
}
