//! Measures retrieval: scores runs, compares them, and runs data sets through Writ.
//!
//! [`score()`] and [`compare()`] take the results of any retriever. Their metrics agree with
//! `trec_eval`.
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
//!
//! An [`Experiment`] searches a [`DataSet`] with Writ itself, and scores the results.
//!
//! ```
//! use writ::eval::{DataSet, Experiment, Metric, Mode, RunOptions, compare};
//!
//! let data = DataSet::sample()?;
//! let experiment = Experiment::new(&data)?;
//! let writ = experiment.run(&RunOptions::default())?;
//! let mut options = RunOptions::default();
//! options.mode = Some(Mode::Bm25);
//! let bm25 = experiment.run(&options)?;
//! let comparison = compare(&data.qrels, &bm25.run, &writ.run, Metric::usual()[0], 0);
//! assert_eq!(comparison.queries, 100);
//! # Ok::<(), writ::Error>(())
//! ```
//!
//! To build a data set of your own, see [`DataSet::add_question`] and [`unjudged_pool`].

mod compare;
mod data;
mod experiment;
mod gather;
mod measure;
mod metric;
mod score;
mod search;
mod statistics;
mod study;
#[cfg(test)]
mod tests;
mod trec;
mod vectors;

pub use compare::{Comparison, Verdict, compare};
pub use data::{DataSet, Question};
pub use experiment::Experiment;
pub use gather::unjudged_pool;
pub use measure::{Abstention, Answered, ContextBytes, Latency, Measurement, RunOptions};
pub use metric::Metric;
pub use score::{Scores, Summary, score, score_by_source};
pub use search::{Mode, Stage};
pub use statistics::{Difference, Interval};
pub use study::{Cell, Contrast, Evidence, Flattery, Miss, QueryKind, Study};
pub use trec::{Label, Qrels, Run};
pub use vectors::VectorFiles;
