//! `eval score` and `eval compare`.

use std::{collections::BTreeMap, path::Path};

use serde_json::json;
use writ::eval::{self, Comparison, Metric, Qrels, Run, Scores, Verdict};

use super::{Fallible, Labels, read, with_interval};
use crate::{
    Outcome,
    view::{lines, one_line, show},
};

const MOST_LISTED: usize = 10;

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
    let sources = if by_source {
        eval::score_by_source(&qrels, &run, &metrics, labels.seed)
    } else {
        BTreeMap::new()
    };
    let mut value = json!(scores);
    if by_source {
        value["sources"] = json!(sources);
    }
    let parts = sources
        .iter()
        .map(|(source, scores)| format!("\n\nLabels from {}: {}", one_line(source), table(scores)));
    show(labels.json, &value, |_| table(&scores) + &parts.collect::<String>(), true)
}

fn conclusion(comparison: &Comparison) -> String {
    let Comparison { queries, queries_needed, difference_to_detect: size, .. } = comparison;
    match comparison.verdict {
        Verdict::Better => "The run is better than the baseline.".into(),
        Verdict::Worse => "The run is worse than the baseline: a real regression.".into(),
        Verdict::Same if comparison.won.is_empty() && comparison.lost.is_empty() => {
            "The two score the same on every query.".into()
        }
        Verdict::Same => format!(
            "No difference shows, and {queries} queries would probably have shown one of {size:.3}."
        ),
        _ => format!(
            "Too few queries to tell: {queries} cannot show a difference of {size:.3}; \
             about {queries_needed} would be enough."
        ),
    }
}

fn comparison_table(comparison: &Comparison) -> String {
    let Comparison { metric, queries, difference, won, lost, missing, .. } = comparison;
    let rows = [
        ("baseline", comparison.baseline.interval),
        ("run", comparison.run.interval),
        ("difference", difference.interval),
    ];
    let rows = lines(rows, |(name, interval)| format!("{name:<11}{}", with_interval(&interval)));
    let lists: String = [("Won", won), ("Lost", lost), ("Missing from the run", missing)]
        .into_iter()
        .filter(|(_, ids)| !ids.is_empty())
        .map(|(name, ids)| format!("{name} ({}): {}\n", ids.len(), some_of(ids)))
        .collect();
    format!(
        "{metric} on {queries} queries; mean [95% interval]\n{rows}  p = {:.4}\n{lists}{}",
        difference.p_value,
        conclusion(comparison)
    )
}

pub fn compare(labels: &Labels, files: [&Path; 2], fail_on_regression: bool) -> Outcome {
    let (qrels, metric) =
        (labels.read()?, labels.metrics.first().copied().unwrap_or(Metric::usual()[0]));
    if labels.metrics.len() > 1 {
        return Err("compare one metric at a time".into());
    }
    let (baseline, run) = (read(files[0], Run::parse)?, read(files[1], Run::parse)?);
    let comparison = eval::compare(&qrels, &baseline, &run, metric, labels.seed);
    let fails = fail_on_regression && comparison.verdict == Verdict::Worse;
    show(labels.json, &json!(comparison), |_| comparison_table(&comparison), !fails)
}
