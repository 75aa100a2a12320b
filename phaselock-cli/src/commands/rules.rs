//! `phaselock rules`.

use std::io::Read;

use console::style;
use phaselock_core::{Engine, Error};
use serde_json::json;
use writ::{Hit, RuleBook};

use crate::{
    Outcome,
    arguments::Rules,
    view::{self, counted, one_line, rule_use, safe, say, show},
};

/// Runs `build` with a progress bar, which disappears as soon as the last rule is embedded.
pub fn with_progress<T>(build: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    let bar = view::progress_bar("Embedding rules {wide_bar} {pos}/{len} {eta}");
    let outcome = build(&|done, total| {
        bar.update(|state| (state.set_len(total as u64), state.set_pos(done as u64)).1);
        if done == total {
            bar.finish_and_clear();
        }
    });
    bar.finish_and_clear();
    outcome
}

fn hits_as_json(hits: &[Hit], explain: bool) -> serde_json::Result<serde_json::Value> {
    // Going through text prints each f32 score in its shortest form, as the C ABI does. `json!`
    // would widen it to an f64 with more digits.
    let mut values: Vec<serde_json::Value> = serde_json::from_str(&serde_json::to_string(hits)?)?;
    if explain {
        for (value, hit) in values.iter_mut().zip(hits) {
            value["signals"] = json!(hit.signals);
            value["evidence"] = json!(hit.evidence);
        }
    }
    Ok(json!({"hits": values}))
}

fn hit_line(hit: &Hit, explain: bool) -> String {
    let line = format!(
        "{:.3}  {}  {}",
        hit.score,
        style(one_line(&format!("[{}]", hit.id))).bold(),
        one_line(&hit.title)
    );
    let signals = &hit.signals;
    let shares = [
        ("lexical", signals.lexical),
        ("title", signals.title),
        ("vector", signals.vector),
        ("hubness", signals.hubness),
        ("severity", signals.severity),
    ];
    let shares = shares.map(|(name, share)| format!("{name} {share:+.3}")).join("  ");
    let verdict = if hit.evidence >= 0.0 { "enough" } else { "too little" };
    let shares = format!("{shares}\n       evidence {:+.1}, {verdict} to send", hit.evidence);
    if explain { format!("{line}\n       {}", style(shares).dim()) } else { line }
}

pub fn run(engine: &Engine, command: Rules) -> Outcome {
    match command {
        Rules::Index(json) => {
            let RuleBook { rules, problems, .. } =
                with_progress(|progress| engine.index_rules(progress))?;
            problems.iter().for_each(view::warn);
            let kind = if engine.encoder().is_some() { "hybrid" } else { "lexical" };
            let summary = json!({"rules": rules.len(), "retrieval": kind, "problems": problems});
            show(
                json,
                &summary,
                |_| format!("Indexed {} ({kind}).", counted(rules.len(), "rule")),
                problems.is_empty(),
            )
        }
        Rules::Search { text, languages, paths, k, explain, json } => {
            let index = with_progress(|progress| engine.index(progress))?;
            let mut query = index.query(&text.join(" "), engine.encoder().as_ref())?;
            (query.languages, query.paths, query.limit) = (languages, paths, k);
            let hits = index.search(&query)?.hits;
            let value = hits_as_json(&hits, explain)?;
            let lines = |_: &_| {
                if hits.is_empty() {
                    "No rule matches.".into()
                } else {
                    view::lines(&hits, |hit| hit_line(hit, explain))
                }
            };
            show(json, &value, lines, true)
        }
        Rules::List(json) => {
            let RuleBook { rules, problems, .. } = engine.rules()?;
            problems.iter().for_each(view::warn);
            let listed: Vec<_> = rules
                .iter()
                .map(|rule| json!({"id": rule.id, "title": rule.title, "source": rule.source}))
                .collect();
            let line = |rule: &writ::Rule| {
                format!(
                    "{}  {}  {}",
                    style(one_line(&rule.id)).bold(),
                    one_line(&rule.title),
                    style(one_line(&rule.source)).dim()
                )
            };
            show(json, &json!({"rules": listed}), |_| view::lines(&rules, line), true)
        }
        Rules::Show { id, json } => {
            let rule = engine
                .rules()?
                .rules
                .into_iter()
                .find(|rule| rule.id == id.trim_matches(['[', ']']));
            let rule = rule.ok_or_else(|| {
                Error::Refused(format!("there is no rule {id}; try `phaselock rules search`"))
            })?;
            let mut plain = rule.clone();
            // A long check is left out of the output, because it is of no use to a reader.
            plain.check = rule.check.clone().filter(|check| check.to_string().len() < 300);
            let note = if plain.check == rule.check {
                ""
            } else {
                "\n\n(Its check is long; `--json` shows it.)"
            };
            show(json, &rule, |_| safe(plain.to_markdown().trim_end()) + note, true)
        }
        Rules::Check(json) => {
            let RuleBook { rules, problems, .. } = engine.check_rules()?;
            let (count, ambiguous) = (rules.len(), engine.ambiguous_checks()?);
            let usage = engine.rule_use(&rules)?;
            let summary =
                format!("{}, {}.", counted(count, "rule"), counted(problems.len(), "problem"));
            let text = |_: &_| {
                problems
                    .iter()
                    .map(|problem| safe(&format!("{problem}\n")))
                    .chain(ambiguous.iter().map(|note| safe(&format!("{note}\n"))))
                    .chain([rule_use::usage(&usage), summary])
                    .collect()
            };
            let mut report = json!({"rules": count, "problems": problems});
            if usage.conversations > 0 {
                let most = usage.most.iter().map(|(id, times)| json!({"id": id, "times": times}));
                report["sent"] = json!({
                    "conversations": usage.conversations,
                    "most": Vec::from_iter(most),
                    "never": usage.never,
                });
            }
            if !ambiguous.is_empty() {
                report["ambiguous"] = json!(ambiguous);
            }
            show(json, &report, text, problems.is_empty())
        }
        Rules::Why { conversation, json } => {
            show(json, &engine.sent_rules(conversation.as_deref())?, rule_use::why, true)
        }
        Rules::Import { paths } => {
            let imported = engine.import_rules(&paths)?;
            imported.problems.iter().for_each(view::warn);
            say(format!(
                "Imported {} into .phaselock/rules/imported; {} were there already.\n\
                 After rewording a source, delete its old rules there; a file that an import \
                 replaces is kept in .phaselock/local/replaced. `phaselock rules check` finds \
                 near duplicates.",
                counted(imported.added, "rule"),
                imported.skipped
            ));
            Ok(imported.problems.is_empty())
        }
        Rules::Propose { file } => {
            let mut text = String::new();
            match file.filter(|file| file.as_os_str() != "-") {
                Some(file) => {
                    text = std::fs::read_to_string(&file)
                        .map_err(|error| format!("{}: {error}", file.display()))?
                }
                None => drop(std::io::stdin().read_to_string(&mut text)?),
            }
            say(safe(&format!(
                "Proposed {}. It is not in force until a person runs `phaselock approve`.",
                engine.propose_rule(&text)?
            )));
            let mut proposed = writ::RuleBook::default();
            proposed.read("proposal.md", text.as_bytes());
            if proposed.rules.iter().any(|rule| rule.asks.is_empty() && !rule.always) {
                say("It has no `asks`, which help to find it. Add a list named `asks` to its \
                     front matter, with four things that someone who needs it would type, as tasks \
                     or symptoms and not in the rule's own words. Then propose it again.");
            }
            Ok(true)
        }
    }
}
