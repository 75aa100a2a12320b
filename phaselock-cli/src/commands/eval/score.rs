//! `eval score` and `eval compare`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde_json::json;
use writ::eval::{self, Difference, Metric, Qrels, Run, Scores};

use super::{Fallible, Labels, read, with_interval};
use crate::{
    Outcome,
    view::{lines, one_line, show},
};

const MOST_LISTED: usize = 10;
/// A difference below this is not worth the queries that it takes to show it.
const SMALLEST_OF_INTEREST: f64 = 0.02;

fn some_of(names: &[String]) -> String {
    let more = names.len().saturating_sub(MOST_LISTED);
    one_line(&names[..names.len() - more].join(", "))
        + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

pub fn table(scores: &Scores) -> String {
    if scores.queries == 0 {
        return "no query has labels yet; add some with `phaselock eval judge`".into();
    }
    let mut text = format!("{} queries; mean [95% interval]\n", scores.queries);
    text += &lines(&scores.metrics, |(name, summary)| {
        format!(
            "{name:<10} {}  {:.0}% unjudged",
            with_interval(&summary.interval),
            100.0 * summary.unjudged
        )
    });
    text.extend((!scores.missing.is_empty()).then(|| {
        format!("\nMissing from the run, and counted as misses: {}", some_of(&scores.missing))
    }));
    text
}

impl Labels {
    fn read(&self) -> Fallible<Qrels> {
        let qrels = read(&self.qrels, Qrels::parse)?;
        if qrels == Qrels::default() {
            Err(format!("{} holds no labels", self.qrels.display()).into())
        } else {
            Ok(qrels)
        }
    }
}

pub fn score(labels: &Labels, run: &Path, by_source: bool) -> Outcome {
    let (qrels, run) = (labels.read()?, read(run, Run::parse)?);
    let metrics = if labels.metrics.is_empty() { Metric::usual() } else { labels.metrics.clone() };
    let scores = eval::score(&qrels, &run, &metrics, labels.seed);
    let sources: BTreeSet<_> = qrels
        .queries()
        .filter(|_| by_source)
        .flat_map(|(_, labels)| labels.values().map(|label| &label.source))
        .collect();
    let of_source = |source: &String| {
        eval::score(
            &qrels.filtered(|_, label| label.source == *source),
            &run,
            &metrics,
            labels.seed,
        )
    };
    let sources: BTreeMap<_, _> =
        sources.into_iter().map(|source| (source, of_source(source))).collect();
    let mut value = json!(scores);
    if by_source {
        value["sources"] = json!(sources);
    }
    let parts = sources
        .iter()
        .map(|(source, scores)| format!("\n\nLabels from {}: {}", one_line(source), table(scores)));
    show(labels.json, &value, |_| table(&scores) + &parts.collect::<String>(), true)
}

pub fn compare(labels: &Labels, files: [&Path; 2], fail_on_regression: bool) -> Outcome {
    let (qrels, metric) =
        (labels.read()?, labels.metrics.first().copied().unwrap_or(Metric::usual()[0]));
    if labels.metrics.len() > 1 {
        return Err("compare one metric at a time".into());
    }
    let of_file =
        |file| read(file, Run::parse).map(|run| eval::score(&qrels, &run, &[metric], labels.seed));
    let scores = [of_file(files[0])?, of_file(files[1])?];
    let [before, after] = scores.each_ref().map(|scores| &scores.metrics[&metric.to_string()]);
    let difference = Difference::between(&before.values, &after.values, labels.seed);
    let mut changes: Vec<_> = qrels
        .queries()
        .zip(before.values.iter().zip(&after.values))
        .map(|((query, _), (a, b))| (b - a, query))
        .collect();
    changes.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let [won, lost] = [1.0, -1.0].map(|sign| {
        changes
            .iter()
            .filter(|(change, _)| change * sign > 0.0)
            .map(|(_, query)| (*query).to_owned())
            .collect::<Vec<_>>()
    });
    let (count, size) = (changes.len(), difference.interval.mean.abs().max(SMALLEST_OF_INTEREST));
    let needed = difference.queries_needed(size);
    let (verdict, words) = match difference.interval.mean > 0.0 {
        true if difference.is_significant() => {
            ("better", "The run is better than the baseline.".into())
        }
        false if difference.is_significant() => {
            ("worse", "The run is worse than the baseline: a real regression.".into())
        }
        _ if won.is_empty() && lost.is_empty() => {
            ("same", "The two score the same on every query.".into())
        }
        _ if needed > count => (
            "unknown",
            format!(
                "Too few queries to tell: {count} cannot show a difference of {size:.3}; about {needed} would be enough."
            ),
        ),
        _ => (
            "same",
            format!(
                "No difference shows, and {count} queries would probably have shown one of {size:.3}."
            ),
        ),
    };
    let value = json!({"metric": metric.to_string(), "queries": count, "baseline": before, "run": after, "difference": difference,
        "verdict": verdict, "queries_needed": needed, "won": won, "lost": lost, "missing": scores[1].missing});
    let text = |_: &_| {
        let rows = [
            ("baseline", before.interval),
            ("run", after.interval),
            ("difference", difference.interval),
        ];
        let rows =
            lines(rows, |(name, interval)| format!("{name:<11}{}", with_interval(&interval)));
        let lists = [("Won", &won), ("Lost", &lost), ("Missing from the run", &scores[1].missing)]
            .into_iter()
            .filter(|(_, queries)| !queries.is_empty());
        let lists: String = lists
            .map(|(name, queries)| format!("{name} ({}): {}\n", queries.len(), some_of(queries)))
            .collect();
        format!(
            "{metric} on {count} queries; mean [95% interval]\n{rows}  p = {:.4}\n{lists}{words}",
            difference.p_value
        )
    };
    show(labels.json, &value, text, !(fail_on_regression && verdict == "worse"))
}
