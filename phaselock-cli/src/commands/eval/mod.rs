//! `phaselock eval`: the front end of Writ's metrics.

mod gather;
mod plot;
mod report;
mod retrieve;
mod score;
mod study;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use phaselock_core::Engine;
use writ::eval::{DataSet, Interval, Metric};

use crate::{Outcome, arguments::Json};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Subcommand)]
pub enum Eval {
    /// Score a TREC run against labels
    #[command(
        after_help = "Example:\n  phaselock eval score --qrels qrels.tsv --run run.trec --metric ndcg@20"
    )]
    Score {
        #[command(flatten)]
        labels: Labels,
        /// A TREC run
        #[arg(long, value_name = "FILE")]
        run: PathBuf,
        /// Also score each source of labels on its own
        #[arg(long)]
        by_source: bool,
    },
    /// Run a data set through Writ
    #[command(
        after_help = "Examples:\n  phaselock eval run sample\n  phaselock eval run data/ --mode lexical --out lexical.trec"
    )]
    Run(retrieve::Options),
    /// Test whether a run differs from a baseline
    #[command(
        after_help = "Example:\n  phaselock eval compare --qrels qrels.tsv before.trec after.trec --fail-on-regression"
    )]
    Compare {
        #[command(flatten)]
        labels: Labels,
        baseline: PathBuf,
        run: PathBuf,
        /// Exit with 1 if the run is significantly worse
        #[arg(long)]
        fail_on_regression: bool,
    },
    /// Add real prompts to the project's data set, from the journal and the hosts' transcripts
    Collect {
        /// Transcripts or their folders [default: the hosts' own, for this project]
        transcripts: Vec<PathBuf>,
        #[command(flatten)]
        own: OwnData,
    },
    /// Add commits that name a rule or its linter code, as labelled queries
    Mine(OwnData),
    /// Judge pooled results, one key for each; run it again to resume
    Judge(OwnData),
    /// Write one page on quality, synthetic against real queries, size and abstention
    #[command(after_help = "Example:\n  phaselock eval report sample --out report.html")]
    Report(report::Options),
}

#[derive(Args)]
pub struct Labels {
    /// Labels, in TREC's or BEIR's format
    #[arg(long, value_name = "FILE")]
    qrels: PathBuf,
    /// ndcg, mrr, recall, hit or map, with a depth such as @10
    #[arg(long = "metric", value_name = "METRIC", value_delimiter = ',')]
    metrics: Vec<Metric>,
    /// For the bootstrap and the permutation test
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    json: Json,
}

#[derive(Args)]
pub struct OwnData {
    /// The data set's folder [default: .phaselock/local/eval]
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
}

#[derive(Args)]
pub struct Source {
    /// Folders in BEIR's layout, which are joined, or `sample` [default: the project's own].
    /// Without a corpus.jsonl, the project's rules are searched
    #[arg(value_name = "DATA")]
    folders: Vec<PathBuf>,
    /// Filter by each query's language, where it has one
    #[arg(long)]
    known_language: bool,
    /// Keep the index in this file, so that the next run need not embed the rules again
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
}

fn own_folder(engine: &Engine, given: Option<PathBuf>) -> Fallible<PathBuf> {
    Ok(given.map_or_else(|| engine.root().map(|root| root.join(".phaselock/local/eval")), Ok)?)
}

impl Source {
    fn read(&self, engine: &Engine) -> Fallible<DataSet> {
        let hint = |error| format!("{error}; or name a data set, such as `sample`");
        let folders = if self.folders.is_empty() {
            vec![own_folder(engine, None).map_err(hint)?]
        } else {
            self.folders.clone()
        };
        let mut all = DataSet::default();
        for folder in folders {
            let part = if folder == Path::new("sample") && !folder.exists() {
                DataSet::sample()?
            } else {
                DataSet::read(&folder)?
            };
            if part.questions.is_empty() {
                return Err(format!("{} has no queries.jsonl; gather queries with `phaselock eval collect` or `mine`, or name `sample`", folder.display()).into());
            }
            all.rules.extend(part.rules);
            all.questions.extend(part.questions);
            part.qrels.queries().for_each(|(query, labels)| {
                labels.iter().for_each(|(rule, label)| {
                    all.qrels.set(query, rule, label.grade, &label.source)
                })
            });
        }
        if all.rules.is_empty() {
            all.rules = engine.rules()?.rules;
        }
        let ids: std::collections::HashSet<_> =
            all.rules.iter().map(|rule| rule.id.as_str()).collect();
        if let Some(id) = ids
            .iter()
            .copied()
            .chain(all.questions.iter().map(|question| question.id.as_str()))
            .find(|id| id.contains(char::is_whitespace))
        {
            return Err(
                format!("the id `{id}` has a space, which TREC's formats cannot hold").into()
            );
        }
        let mut labelled = all.qrels.queries().flat_map(|(query, _)| all.qrels.relevant(query));
        labelled.find(|id| !ids.contains(id)).inspect(|id| {
            crate::view::warn(&format!(
                "labels name rules that do not exist, such as {id}; they count as misses"
            ))
        });
        drop(labelled);
        Ok(all)
    }
}

fn read<T>(file: &Path, parse: impl FnOnce(&str) -> Result<T, writ::Error>) -> Result<T, String> {
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string());
    text.and_then(|text| parse(&text).map_err(|error| error.to_string()))
        .map_err(|fault| format!("{}: {fault}", file.display()))
}

fn with_interval(interval: &Interval) -> String {
    format!("{:.3} [{:.3}, {:.3}]", interval.mean, interval.low, interval.high)
}

/// The value below which this share of them lies.
fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values
        .get((values.len().saturating_sub(1) as f64 * share).round() as usize)
        .copied()
        .unwrap_or_default()
}

pub fn run(engine: &Engine, command: Eval) -> Outcome {
    match command {
        Eval::Score { labels, run, by_source } => score::score(&labels, &run, by_source),
        Eval::Compare { labels, baseline, run, fail_on_regression } => {
            score::compare(&labels, [&baseline, &run], fail_on_regression)
        }
        Eval::Run(options) => retrieve::run(engine, &options),
        Eval::Collect { transcripts, own } => {
            gather::add(&own_folder(engine, own.data)?, engine.collect_prompts(&transcripts)?)
        }
        Eval::Mine(own) => gather::add(&own_folder(engine, own.data)?, engine.mine_commits()?),
        Eval::Judge(own) => gather::judge(engine, &own_folder(engine, own.data)?),
        Eval::Report(options) => report::run(engine, &options),
    }
}
