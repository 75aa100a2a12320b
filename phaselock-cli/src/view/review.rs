//! What a person reads before deciding, in the terminal.

use console::style;
use phaselock_core::{
    Evidence, FileDiff, LastLook, Pending, PlanView, Review, RuleToJudge, Subject, TestRun,
};
use phaselock_lint::{Finding, Outcome, Severity};

use super::{
    diff::{comment, diff},
    graph, lines, one_line, safe,
};

/// How much of a plan or a slice is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    SinceLastLook,
}

impl Extent {
    pub fn at_first(pending: &Pending) -> Self {
        let has_been_seen = match pending.subject() {
            Subject::Plan(plan) => plan.last_look.is_some() && plan.section.is_none(),
            Subject::Slice(review) => review.last_look.is_some(),
            _ => false,
        };
        if has_been_seen { Self::SinceLastLook } else { Self::Whole }
    }
}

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

fn file_with_comments(file: &FileDiff, look: Option<&LastLook>) -> String {
    let comments = look.iter().flat_map(|look| &look.comments).filter(|it| it.path == file.path);
    let title = heading(&format!("{} ({})", file.path, remarks(file)));
    let Some(original) = &file.overrides else {
        return title + &diff(&file.diff, &file.earlier, comments.collect());
    };
    let lead = style(one_line(&comparison(original))).dim();
    if file.change == "added" {
        let whole = style("You sign the whole file, which `phaselock review --whole` shows.").dim();
        format!("{title}{lead}\n{whole}\n{}", diff(&original.diff, &[], comments.collect()))
    } else {
        let own = diff(&file.diff, &file.earlier, comments.collect());
        format!("{title}{own}\n{lead}\n{}", diff(&original.diff, &[], Vec::new()))
    }
}

/// Introduces the diff of an override against the file that it overrides.
pub fn comparison(original: &FileDiff) -> String {
    match original.diff.is_empty() {
        true => format!("It is an unchanged copy of {}.", original.path),
        false => format!("How it differs from {}:", original.path),
    }
}

fn since_last_look(look: &LastLook) -> String {
    let mut text = match look.files.is_empty() {
        true => "\n\nNothing has changed since you last looked.",
        false => "\n\nOnly what has changed since you last looked is shown.",
    }
    .to_owned();
    text.extend(look.files.iter().map(|file| file_with_comments(file, Some(look))));
    let unmet =
        look.comments.iter().filter(|it| look.files.iter().all(|file| file.path != it.path));
    match lines(unmet, comment) {
        unmet if unmet.is_empty() => text,
        unmet => text + &heading("Comments on files that have not changed") + &unmet,
    }
}

/// The engine has left no code in the coloured output but those for colours.
fn test_output(test: &TestRun) -> String {
    if test.coloured.is_empty() || !console::colors_enabled() {
        return quoted(&test.output);
    }
    let mut reader = anstream::adapter::WinconBytes::new();
    lines(test.coloured.lines(), |line| {
        let pieces = reader.extract_next(line.as_bytes());
        let pieces = pieces.map(|(colour, text)| format!("{colour}{}{colour:#}", safe(&text)));
        format!("{} {}", style("│").dim(), String::from_iter(pieces))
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
    let overrides = file.overrides.as_ref().map(|original| format!("overrides {}", original.path));
    let patches =
        (!file.patches.is_empty()).then(|| format!("patches {}", file.patches.join(", ")));
    let remarks = [
        Some(file.change),
        (!file.planned).then_some("not in the plan"),
        earlier,
        file.note.as_deref(),
        overrides.as_deref(),
        patches.as_deref(),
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
    let output =
        evidence.test.iter().filter(|test| !test.output.is_empty()).map(|test| {
            format!("{}\n{}", one_line(&format!("$ {}", test.command)), test_output(test))
        });
    lines(
        output
            .chain(evidence.findings.iter().map(finding))
            .chain([verdict_lines(verdicts(evidence))]),
        |part| part,
    )
}

/// Where in the diff a rule bears.
pub fn place_of(rule: &RuleToJudge) -> String {
    rule.cue.as_ref().map_or(rule.path.clone(), |cue| format!("`{cue}` in {}", rule.path))
}

fn to_judge(rules: &[RuleToJudge]) -> String {
    let entry = |rule: &RuleToJudge| {
        let title = one_line(&format!("[{}] {}", rule.id, rule.title));
        format!("? {title}\n  {}", style(one_line(&place_of(rule))).dim())
    };
    heading("Rules for you to judge") + &lines(rules, entry)
}

pub fn handed_in(outcome: &Evidence) -> String {
    format!("{}\n{}", evidence(outcome), one_line(&outcome.next))
}

pub fn review(review: &Review) -> String {
    review_to(Extent::Whole, review)
}

/// The summary comes last, so that it is on the screen when the question is asked.
fn review_to(extent: Extent, review: &Review) -> String {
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
    match (extent, review.last_look.as_ref()) {
        (Extent::SinceLastLook, Some(look)) => text += &since_last_look(look),
        (_, look) => {
            text.extend(is_slice.then(|| format!("\n{}", quoted(&review.intent))));
            text.extend(review.files.iter().map(|file| file_with_comments(file, look)));
        }
    }
    for file in &review.unknown {
        let title = format!("Not part of this review, and perhaps your own: {}", file.path);
        text += &(heading(&title)
            + file.note.as_deref().unwrap_or_default()
            + &diff(&file.diff, &[], Vec::new()));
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
    text.extend(review.evidence.remark.iter().map(|remark| heading("Last time") + &quoted(remark)));
    text.extend((!review.to_judge.is_empty()).then(|| to_judge(&review.to_judge)));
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

fn plan(extent: Extent, plan: &PlanView) -> String {
    let part = plan.section.as_ref().map_or(String::new(), |(name, number, count)| {
        format!(", section {number} of {count}: {name}")
    });
    let title = style(one_line(&format!("Plan `{}` ({}){part}", plan.name, plan.tier))).bold();
    if let Some(look) = plan.last_look.as_ref().filter(|_| extent == Extent::SinceLastLook) {
        return format!(
            "{title}{}{}{}",
            since_last_look(look),
            heading("Slices, and the files that each opens"),
            graph(&plan.slices, true)
        );
    }
    match &plan.changes {
        Some(changes) => format!(
            "{title} has changed since you approved it:\n{}{}{}",
            diff(changes, &[], Vec::new()),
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

/// What approving this plan does to the active one.
pub fn effect(plan: &PlanView) -> Option<String> {
    let parks = plan.parks.as_ref().map(|other| {
        format!("This parks the plan `{other}`, which comes back when this one ends.")
    });
    parks.or(plan
        .takes_over
        .as_ref()
        .map(|other| format!("This takes over the changes of the exploration `{other}`.")))
}

pub fn pending(pending: &Pending, extent: Extent) -> String {
    match pending.subject() {
        Subject::Plan(view) => {
            plan(extent, view)
                + &String::from_iter(effect(view).map(|it| format!("\n\n{}", one_line(&it))))
        }
        Subject::Slice(slice) | Subject::Diff(slice) | Subject::Strays(slice) => {
            review_to(extent, slice)
        }
        Subject::Rule { path, text, .. } => format!(
            "{}\n{}",
            style(one_line(&format!("Proposed rule {path}"))).bold(),
            quoted(text)
        ),
        Subject::Request(request) => format!(
            "{}\n{}\n{}",
            style(one_line(&format!("The agent asks for more files in slice `{}`", request.slice)))
                .bold(),
            lines(&request.files, |file| format!("    {}", one_line(file))),
            quoted(&request.reason)
        ),
        other => safe(&format!("{other:#?}")),
    }
}
