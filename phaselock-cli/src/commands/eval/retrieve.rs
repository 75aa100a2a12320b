//! `eval run`: a data set through Writ.

use std::path::PathBuf;

use clap::{
    Args, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use phaselock_core::Engine;
use serde_json::json;
use writ::eval::{self, Measurement, RunOptions, Stage, VectorFiles};

use super::{Source, score};
use crate::{Outcome, arguments::Json, commands::write_file, view::show};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// [default: hybrid; lexical without the model]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Switch a stage of ranking off
    #[arg(long, value_name = "STAGE", value_delimiter = ',', value_parser = stage_parser())]
    without: Vec<Stage>,
    /// Only the queries with this `metadata.set`
    #[arg(long)]
    set: Option<String>,
    /// Another model's vectors for the rules: lines of {"_id", "vector"}
    #[arg(long, value_name = "FILE", requires = "query_vectors")]
    rule_vectors: Option<PathBuf>,
    /// The same for the queries
    #[arg(long, value_name = "FILE", requires = "rule_vectors")]
    query_vectors: Option<PathBuf>,
    /// Results for each query
    #[arg(short, default_value_t = 10)]
    k: usize,
    /// Write the TREC run here
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    json: Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// BM25F over words, and nothing else
    Bm25,
    /// All of Writ that needs no model
    Lexical,
    /// The cosine, and nothing else
    Vector,
    /// All of Writ
    Hybrid,
}

impl From<Mode> for eval::Mode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Bm25 => Self::Bm25,
            Mode::Lexical => Self::Lexical,
            Mode::Vector => Self::Vector,
            Mode::Hybrid => Self::Hybrid,
        }
    }
}

fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    let names = ["words", "pairs", "title", "vectors", "hubness", "severity", "shortlist"];
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

impl Options {
    fn run_options(&self) -> RunOptions {
        let files = self.rule_vectors.as_ref().zip(self.query_vectors.as_ref());
        let mut options = RunOptions::default();
        options.mode = self.mode.map(Into::into);
        options.without = self.without.clone();
        options.set = self.set.clone();
        options.vectors = files.map(|(rules, queries)| VectorFiles::new(rules, queries));
        options.k = self.k;
        options
    }
}

fn summary(measurement: &Measurement) -> String {
    let Measurement { rules, scores, latency_ms, context_bytes, abstention, .. } = measurement;
    let (needing, none) = (abstention.needing_a_rule, abstention.none);
    let right = abstention.with_the_right_rule;
    [
        format!("{rules} rules; {}", score::table(scores)),
        format!(
            "Latency: median {:.2} ms, 95th percentile {:.2} ms",
            latency_ms.median, latency_ms.p95
        ),
        format!(
            "Context: median {} bytes, at most {}, of {}",
            context_bytes.median, context_bytes.max, context_bytes.rule_book
        ),
        format!(
            "Answered: {} of {} queries, and {} of {} texts that need no rule",
            needing.answered, needing.queries, none.answered, none.queries
        ),
        format!("Sent a right rule: {} of {} labelled queries", right.answered, right.queries),
    ]
    .join("\n")
}

pub fn run(engine: &Engine, options: &Options) -> Outcome {
    let (data, encoder) = (options.source.read(engine)?, engine.encoder());
    let measurement = options
        .source
        .experiment(&data, encoder.as_ref(), |experiment| experiment.run(&options.run_options()))?;
    if let Some(file) = &options.out {
        write_file(file, &measurement.run.to_string())?;
    }
    show(options.json, &json!(measurement), |_| summary(&measurement), true)
}
