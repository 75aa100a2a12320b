//! Each command calls the engine, and shows what it returns.

pub mod approve;
pub mod eval;
mod magento;
mod rules;
mod setup;
mod sitting;
mod watch;

use std::{fmt, path::PathBuf, time::Duration};

use clap::CommandFactory;
use phaselock_core::{Comment, Engine, NewSigner, WaitOutcome};

use crate::{
    Outcome,
    arguments::{Cli, Command, Format, Json, Plan, Signers, Slice, VerifyFormat},
    terminal,
    view::{self, safe, say, show},
};

/// `wait` ended with no decision, which has an exit status of its own.
#[derive(Debug)]
pub struct TimeIsUp;

impl fmt::Display for TimeIsUp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the time is up")
    }
}

impl std::error::Error for TimeIsUp {}

pub fn run(engine: &Engine, command: Command) -> Outcome {
    if matches!(
        command,
        Command::Allow { .. }
            | Command::Pause { .. }
            | Command::Accept { .. }
            | Command::Waive { .. }
    ) {
        approve::wait_for_agent(engine)?;
    }
    let said = match command {
        Command::Init(options) => return setup::init(engine, options),
        Command::Uninstall { user, dry_run } => return setup::uninstall(engine, user, dry_run),
        Command::Doctor(json) => return setup::doctor(engine, json),
        Command::Approve { watch: true, .. } => return watch::run(engine),
        #[cfg(feature = "desk")]
        Command::Desk(serving) => return crate::desk::run(engine, serving.port, !serving.no_open),
        Command::Inbox(json) => return show(json, &engine.inbox(), view::inbox, true),
        Command::Wait { timeout, json } => return wait(engine, timeout, json),
        Command::Approve { plan, diff, ahead, .. } => {
            return approve::once(engine, plan.as_deref(), diff.as_deref(), ahead);
        }
        Command::Plan(command) => return plan(engine, command),
        Command::Rules(command) => return rules::run(engine, command),
        Command::Magento(command) => return magento::run(engine, command),
        Command::Eval(command) => return eval::run(engine, command),
        Command::Lint { paths, format, base, json } => {
            return lint(
                engine,
                &paths,
                base.as_deref(),
                if json.json { Format::Json } else { format },
            );
        }
        #[cfg(feature = "desk")]
        Command::Demo { desk: true, serving } => {
            return crate::demo::at_desk(serving.port, !serving.no_open);
        }
        Command::Demo { .. } => return crate::demo::run(),
        #[cfg(feature = "mcp")]
        Command::Mcp => return crate::mcp::serve(engine.clone()),
        Command::Hook { host, .. } => return Err(format!("there is no host `{host}`").into()),
        Command::Status { line: true, .. } => match engine.status_line()? {
            line if line.is_empty() => return Ok(true),
            line => view::one_line(&line),
        },
        Command::Status { json, .. } => return show(json, &engine.status()?, view::status, true),
        Command::Slice(Slice::Add { files, why }) => engine.request_files(&files, &why)?,
        Command::Slice(Slice::Done(json)) => {
            let evidence = engine.slice_done()?;
            return show(json, &evidence, view::handed_in, evidence.problems.is_empty());
        }
        Command::Review { html: None, whole, json: Json { json: false } } => {
            let mut review = engine.review()?;
            if whole {
                review.files.iter_mut().for_each(|file| file.overrides = None);
            }
            terminal::page(&view::review(&review));
            return Ok(true);
        }
        Command::Review { html: None, json, .. } => {
            return show(json, &engine.review()?, view::review, true);
        }
        Command::Review { html: Some(file), .. } => {
            let page = view::review_page(&engine.review()?);
            let file = file.unwrap_or(engine.root()?.join(".phaselock/local/review.html"));
            write_file(&file, &page)?;
            file.display().to_string()
        }
        Command::Verify { base, head, format, json } => {
            let format = if json.json { VerifyFormat::Json } else { format };
            return verify(engine, &base, head.as_deref(), format);
        }
        Command::Prune { base } => match engine.prune(&base)?.len() {
            0 => format!("There is nothing finished that {base} has."),
            count => format!(
                "Removed {}, which the history of {base} keeps. Commit that; it needs no review.",
                view::counted(count, "file")
            ),
        },
        Command::Log { summary: true, json, .. } => {
            return show(json, &engine.log_summary()?, view::summary, true);
        }
        Command::Log { count, json, .. } => {
            let entries = engine.log()?;
            let entries = &entries[entries.len().saturating_sub(count)..];
            return show(
                json,
                &serde_json::json!({"entries": entries}),
                |_| view::log(entries),
                true,
            );
        }
        Command::Restore { paths } => {
            let outcome = engine.restore(&paths)?;
            say(view::restored(&outcome));
            return Ok(outcome.refused.is_empty());
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "phaselock", &mut script);
            String::from_utf8(script)?
        }
        Command::Reject { reason } => engine.reject(&as_typed(&reason))?,
        Command::Revoke => engine.revoke()?.map_or("Revoked every grant.".into(), |plan| {
            format!("Revoked the plan `{plan}`, and every grant.")
        }),
        Command::Allow { globs, length } => {
            format!("Open until {}: {}", engine.allow(&globs, length)?, globs.join(", "))
        }
        Command::Pause { length } => {
            format!("Paused until {}; `phaselock resume` ends it sooner.", engine.pause(length)?)
        }
        Command::Resume => engine.resume().map(|()| "The gate is in force.".into())?,
        Command::Accept { paths } => format!("Accepted: {}", engine.accept(&paths)?.join(", ")),
        Command::Waive { id, reason } => engine
            .waive(&id, &reason.join(" "))
            .map(|()| format!("Waived {id} until the plan ends."))?,
        Command::Signers(Signers::Withdraw { who }) => format!(
            "Ended {} in .phaselock/signers. That holds once it is on the base branch.",
            view::counted(engine.withdraw_signer(&who)?, "key")
        ),
        Command::Signers(Signers::Add { key, name, other, commits, expires }) => {
            let mut signer = NewSigner::default();
            (signer.name, signer.expires) = (name, expires);
            (signer.is_own, signer.is_for_commits) = (!other, commits);
            engine.list_signer(&key, &signer)?;
            "The key is listed in .phaselock/signers. `verify` counts it once that is on the base \
             branch."
                .into()
        }
    };
    say(safe(&said));
    Ok(true)
}

fn verify(engine: &Engine, base: &str, head: Option<&str>, format: VerifyFormat) -> Outcome {
    let outcome = engine.verify(base, head)?;
    say(match format {
        VerifyFormat::Text => view::verification::text(&outcome, base),
        VerifyFormat::Json => serde_json::to_string(&outcome)?,
        VerifyFormat::Markdown => view::verification::markdown(&outcome, base),
        VerifyFormat::Github => {
            let root = engine.root()?;
            let top = root.ancestors().find(|folder| folder.join(".git").exists());
            let parts = top.and_then(|top| root.strip_prefix(top).ok()).into_iter().flatten();
            let folder: String = parts.map(|part| format!("{}/", part.display())).collect();
            view::verification::github(&outcome, base, &folder)
        }
    });
    Ok(outcome.uncovered.is_empty())
}

fn wait(engine: &Engine, timeout: Option<u64>, json: Json) -> Outcome {
    let waited = engine.wait(timeout.map_or(Duration::MAX, Duration::from_secs), &|| true)?;
    show(json, &waited, |waited| safe(&waited.message), true)?;
    match waited.outcome {
        WaitOutcome::TimedOut => Err(TimeIsUp.into()),
        outcome => Ok(outcome == WaitOutcome::Approved),
    }
}

/// Joins the arguments of `reject`, with each that is a whole comment on a line of its own.
fn as_typed(arguments: &[String]) -> String {
    let (comments, reason): (Vec<_>, Vec<_>) =
        arguments.iter().map(String::as_str).partition(|word| Comment::parse(word).is_some());
    format!("{}\n{}", reason.join(" "), comments.join("\n"))
}

fn write_file(file: &std::path::Path, content: &str) -> Result<(), String> {
    std::fs::write(file, content).map_err(|error| format!("{}: {error}", file.display()))
}

fn plan(engine: &Engine, command: Plan) -> Outcome {
    match command {
        Plan::New { name, tier, from, module } => say(safe(&format!(
            "Wrote {}. Fill it in, then run `phaselock plan check`.",
            match (from, module) {
                (Some(source), _) => engine.new_plan_from(&source, name.as_deref(), tier)?,
                (None, Some(module)) => {
                    engine.new_module_plan(name.as_deref().unwrap_or(&module), &module, tier)?
                }
                (None, None) => engine.new_plan(name.as_deref().unwrap_or("plan"), tier)?,
            }
        ))),
        Plan::Close { plan } => {
            let closed =
                plan.map_or_else(|| engine.close_plan(), |plan| engine.close_named_plan(&plan))?;
            say(safe(&format!("Closed the plan `{closed}`.")));
        }
        Plan::Discard => say(safe(&engine.discard_exploration()?.message)),
        Plan::List(json) => {
            let plans = engine.plans()?;
            return show(json, &serde_json::json!({"plans": plans}), |_| view::plans(&plans), true);
        }
        Plan::Check { plan, json } => {
            let check = engine.check_plan(plan.as_deref())?;
            return show(json, &check, view::plan_check, check.problems.is_empty());
        }
        Plan::Graph { plan, mermaid, json } => {
            let slices = engine.plan_graph(plan.as_deref())?;
            return show(
                json,
                &serde_json::json!({"slices": slices}),
                |_| if mermaid { view::mermaid(&slices) } else { view::graph(&slices, false) },
                true,
            );
        }
    }
    Ok(true)
}

fn lint(engine: &Engine, paths: &[PathBuf], base: Option<&str>, format: Format) -> Outcome {
    let report = engine.lint(paths, base)?;
    match format {
        Format::Json => say(serde_json::to_string(&report)?),
        Format::Sarif => {
            say(phaselock_lint::to_sarif_at(&engine.root()?, &report.findings, &report.runs));
        }
        Format::Text => report.findings.iter().for_each(|finding| say(view::finding(finding))),
    }
    report.runs.iter().filter_map(|run| run.trouble()).for_each(|trouble| view::warn(&trouble));
    let skipped = report.runs.iter().filter(|run| run.outcome == phaselock_lint::Outcome::Skipped);
    skipped.filter(|run| !run.detail.is_empty()).for_each(|run| view::warn(&run.detail));
    if report.runs.iter().any(|run| run.blocks()) {
        return Err("a check could not run, so this is not a pass".into());
    }
    Ok(report.findings.is_empty())
}
