//! Retrieval metrics that agree with `trec_eval`, with intervals and paired tests.
//!
//! ```
//! use writ::eval::{Metric, Qrels, Run, score};
//!
//! let qrels = Qrels::parse("q1 0 SQL-1 1\nq2 0 LOG-1 1\n")?;
//! let run = Run::parse("q1 Q0 LOG-1 1 0.9 mine\nq1 Q0 SQL-1 2 0.8 mine\n")?;
//! let scores = score(&qrels, &run, &["mrr@5".parse::<Metric>()?], 0);
//! assert_eq!(scores.metrics["mrr@5"].interval.mean, 0.25);
//! assert_eq!(scores.missing, ["q2"]);
//! # Ok::<(), writ::Error>(())
//! ```

mod data;
mod metric;
mod statistics;
mod trec;

use std::collections::BTreeMap;

pub use data::{DataSet, Question};
pub use metric::Metric;
use serde::Serialize;
pub use statistics::{Difference, Interval};
pub use trec::{Label, Qrels, Run};

/// A run's scores over every query that has labels.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// How many queries have labels.
    pub queries: usize,
    /// Those that the run left out. Each counts as a miss.
    pub missing: Vec<String>,
    /// By the metric's name.
    pub metrics: BTreeMap<String, Summary>,
}

/// One metric over all queries.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The mean, and its bootstrap interval.
    #[serde(flatten)]
    pub interval: Interval,
    /// The share of results, down to the metric's depth, that no one has judged.
    pub unjudged: f64,
    /// Each query's value, in the order of [`Qrels::queries`].
    #[serde(skip)]
    pub values: Vec<f64>,
}

/// Scores a run. The same seed gives the same intervals.
pub fn score(qrels: &Qrels, run: &Run, metrics: &[Metric], seed: u64) -> Scores {
    let grades = |(query, labels): (&str, &BTreeMap<String, Label>)| {
        let found: Vec<_> =
            run.ranking(query).map(|id| labels.get(id).map(|label| label.grade)).collect();
        let mut ideal: Vec<_> =
            labels.values().map(|label| label.grade).filter(|grade| *grade > 0).collect();
        ideal.sort_unstable_by(|a, b| b.cmp(a));
        (found, ideal)
    };
    let grades: Vec<_> = qrels.queries().map(grades).collect();
    let summary = |metric: &Metric| {
        let values: Vec<_> =
            grades.iter().map(|(found, ideal)| metric.value(found, ideal)).collect();
        let results = || grades.iter().flat_map(|(found, _)| found.iter().take(metric.depth()));
        let unjudged = results().filter(|grade| grade.is_none()).count() as f64
            / results().count().max(1) as f64;
        (metric.to_string(), Summary { interval: Interval::of(&values, seed), unjudged, values })
    };
    let missing = qrels
        .queries()
        .filter(|(query, _)| run.ranking(query).next().is_none())
        .map(|(query, _)| query.to_owned());
    Scores {
        queries: grades.len(),
        missing: missing.collect(),
        metrics: metrics.iter().map(summary).collect(),
    }
}
