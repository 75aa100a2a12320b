//! Tells whether a run is better or worse than a baseline.

use serde::Serialize;

use super::{Difference, Metric, Qrels, Run, Summary, score::summarise};

/// A difference below this is not worth the number of queries that it takes to detect it.
const SMALLEST_OF_INTEREST: f64 = 0.02;

/// What a [`Comparison`] concludes about the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// It is significantly better than the baseline.
    Better,
    /// It is significantly worse than the baseline.
    Worse,
    /// Every query scores the same, or there are enough queries to have shown a difference.
    Same,
    /// There are too few queries to tell.
    Unknown,
}

/// A run and a baseline, scored on the same queries.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The metric's name.
    pub metric: String,
    /// How many queries have labels.
    pub queries: usize,
    /// The baseline's score.
    pub baseline: Summary,
    /// The run's score.
    pub run: Summary,
    /// The run's score minus the baseline's.
    pub difference: Difference,
    /// The conclusion.
    pub verdict: Verdict,
    /// The observed size of the difference, or 0.02 if it is smaller than that.
    #[serde(skip)]
    pub difference_to_detect: f64,
    /// About how many queries it takes to detect `difference_to_detect`.
    pub queries_needed: usize,
    /// The queries on which the run scores higher, with the largest change first.
    pub won: Vec<String>,
    /// The queries on which the run scores lower, with the largest change first.
    pub lost: Vec<String>,
    /// The queries that the run left out. Each counts as a miss.
    pub missing: Vec<String>,
}

/// Compares a run with a baseline, query by query. The same seed gives the same result.
pub fn compare(qrels: &Qrels, baseline: &Run, run: &Run, metric: Metric, seed: u64) -> Comparison {
    let [before, after] = [baseline, run].map(|run| summarise(qrels, run, metric, seed));
    let difference = Difference::between(&before.values, &after.values, seed);
    let mut changes: Vec<_> = qrels
        .queries()
        .zip(before.values.iter().zip(&after.values))
        .map(|((query, _), (before, after))| (after - before, query))
        .collect();
    changes.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let [won, lost] = [1.0, -1.0].map(|sign| {
        let changed = changes.iter().filter(|(change, _)| change * sign > 0.0);
        changed.map(|(_, query)| (*query).to_owned()).collect::<Vec<_>>()
    });
    let difference_to_detect = difference.interval.mean.abs().max(SMALLEST_OF_INTEREST);
    let queries_needed = difference.queries_needed(difference_to_detect);
    let is_identical = won.is_empty() && lost.is_empty();
    let verdict = if difference.is_significant() {
        if difference.interval.mean > 0.0 { Verdict::Better } else { Verdict::Worse }
    } else if is_identical || queries_needed <= changes.len() {
        Verdict::Same
    } else {
        Verdict::Unknown
    };
    Comparison {
        metric: metric.to_string(),
        queries: changes.len(),
        baseline: before,
        run: after,
        difference,
        verdict,
        difference_to_detect,
        queries_needed,
        won,
        lost,
        missing: super::score::missing(qrels, run),
    }
}
