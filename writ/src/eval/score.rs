//! Scores a run against labels.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Interval, Label, Metric, Qrels, Run};

/// A run's scores over every query that has labels.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// How many queries have labels.
    pub queries: usize,
    /// The labelled queries that the run left out. Each counts as a miss.
    pub missing: Vec<String>,
    /// Each metric's summary, keyed by the metric's name.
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

/// The grades that one query's score is computed from.
struct Grades {
    /// The grade of each result, best result first. An unjudged result has none.
    found: Vec<Option<i32>>,
    /// The grades of the query's relevant rules, highest first.
    ideal: Vec<i32>,
}

fn grades(qrels: &Qrels, run: &Run) -> Vec<Grades> {
    let of_query = |(query, labels): (&str, &BTreeMap<String, Label>)| {
        let found = run.ranking(query).map(|id| labels.get(id).map(|label| label.grade)).collect();
        let mut ideal: Vec<_> =
            labels.values().map(|label| label.grade).filter(|grade| *grade > 0).collect();
        ideal.sort_unstable_by(|a, b| b.cmp(a));
        Grades { found, ideal }
    };
    qrels.queries().map(of_query).collect()
}

impl Summary {
    fn of(grades: &[Grades], metric: Metric, seed: u64) -> Self {
        let values: Vec<_> =
            grades.iter().map(|query| metric.value(&query.found, &query.ideal)).collect();
        let results = || grades.iter().flat_map(|query| query.found.iter().take(metric.depth()));
        let unjudged = results().filter(|grade| grade.is_none()).count() as f64
            / results().count().max(1) as f64;
        Self { interval: Interval::of(&values, seed), unjudged, values }
    }
}

/// Scores a run on a single metric.
pub(super) fn summarise(qrels: &Qrels, run: &Run, metric: Metric, seed: u64) -> Summary {
    Summary::of(&grades(qrels, run), metric, seed)
}

/// The labelled queries for which the run has no result.
pub(super) fn missing(qrels: &Qrels, run: &Run) -> Vec<String> {
    let queries = qrels.queries().map(|(query, _)| query);
    queries.filter(|query| run.ranking(query).next().is_none()).map(str::to_owned).collect()
}

/// Scores a run. The same seed gives the same intervals.
pub fn score(qrels: &Qrels, run: &Run, metrics: &[Metric], seed: u64) -> Scores {
    let grades = grades(qrels, run);
    let summary = |metric: &Metric| (metric.to_string(), Summary::of(&grades, *metric, seed));
    Scores {
        queries: grades.len(),
        missing: missing(qrels, run),
        metrics: metrics.iter().map(summary).collect(),
    }
}

/// Scores a run once for each [`Label::source`], using only the labels from that source.
pub fn score_by_source(
    qrels: &Qrels,
    run: &Run,
    metrics: &[Metric],
    seed: u64,
) -> BTreeMap<String, Scores> {
    let labels = qrels.queries().flat_map(|(_, labels)| labels.values());
    let sources: BTreeSet<_> = labels.map(|label| &label.source).collect();
    let of_source = |source: &String| {
        let qrels = qrels.filtered(|_, label| label.source == *source);
        (source.clone(), score(&qrels, run, metrics, seed))
    };
    sources.into_iter().map(of_source).collect()
}
