//! `phaselock eval`: the arguments and views of `writ::eval`.

mod gather;
mod plot;
mod report;
mod retrieve;
mod score;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use phaselock_core::Engine;
use writ::eval::{DataSet, Experiment, Interval, Metric};

use crate::{Outcome, arguments::Json, commands::rules::with_progress, view};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Subcommand)]
pub enum Eval {
    /// Score a TREC run against labels
    #[command(after_help = "Example:\n  phaselock eval score --qrels qrels.tsv --run run.trec \
        --metric ndcg@20")]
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
    #[command(after_help = "Examples:\n  phaselock eval run sample\n  \
        phaselock eval run data/ --mode lexical --out lexical.trec")]
    Run(retrieve::Options),
    /// Test whether a run differs from a baseline
    #[command(
        after_help = "Example:\n  phaselock eval compare --qrels qrels.tsv before.trec after.trec \
        --fail-on-regression"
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
        let mut data = DataSet::read_all(&folders).map_err(with_repair)?;
        if data.rules.is_empty() {
            data.rules = engine.rules()?.rules;
        }
        Ok(data)
    }

    /// Sets up an experiment with these arguments and a progress bar, and passes it to `measure`.
    fn experiment<T>(
        &self,
        data: &DataSet,
        encoder: Option<&writ::Encoder>,
        measure: impl FnOnce(Experiment) -> Result<T, writ::Error>,
    ) -> Fallible<T> {
        let experiment = Experiment::new(data)?
            .encoder(encoder)
            .known_language(self.known_language)
            .cache(self.cache.as_deref());
        if let Some(id) = data.unknown_rules().first() {
            view::warn(&format!(
                "labels name rules that do not exist, such as {id}; they count as misses"
            ));
        }
        Ok(with_progress(|progress| measure(experiment.progress(progress))).map_err(with_repair)?)
    }
}

/// The error's message, with the command or flag that repairs it where there is one.
fn with_repair(error: writ::Error) -> String {
    match error {
        writ::Error::NoQueries(_) => format!(
            "{error}; gather queries with `phaselock eval collect` or `mine`, or name `sample`"
        ),
        writ::Error::NoRelevantRule => format!("{error}; add labels with `phaselock eval judge`"),
        writ::Error::NoVectors => {
            "this mode needs the model, which `phaselock init` installs, or `--rule-vectors`".into()
        }
        _ => error.to_string(),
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
