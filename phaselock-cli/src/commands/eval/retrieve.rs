//! `eval run`: a data set through Writ.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    time::Instant,
};

use clap::{Args, ValueEnum};
use phaselock_core::Engine;
use serde_json::{Value, json};
use writ::{
    Briefing, Encoder, Index, IndexBuilder, Query, Results, Stages,
    eval::{self, DataSet, Metric, Question, Run},
};

use super::{Fallible, Source, quantile, read, score};
use crate::{Outcome, arguments::Json, commands::rules::with_progress, view::show};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// [default: hybrid; lexical without the model]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Switch a stage of ranking off
    #[arg(long, value_name = "STAGE", value_delimiter = ',', value_parser = ["words", "pairs", "title", "vectors", "hubness", "severity", "shortlist"])]
    without: Vec<String>,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Mode {
    /// BM25F over words, and nothing else
    Bm25,
    /// All of Writ that needs no model
    Lexical,
    /// The cosine, and nothing else
    Vector,
    /// All of Writ
    Hybrid,
}

impl Mode {
    pub fn stages(self) -> Stages {
        let mut stages = Stages::default();
        let is_whole = matches!(self, Self::Lexical | Self::Hybrid);
        (stages.words, stages.vectors) =
            (self != Self::Vector, matches!(self, Self::Vector | Self::Hybrid));
        (stages.pairs, stages.title, stages.hubness, stages.severity) =
            (is_whole, is_whole, is_whole, is_whole);
        stages
    }
}

/// A query, ready for any index of the same model.
pub struct Prepared<'a> {
    pub question: &'a Question,
    pub query: Query,
    embedding_ms: f64,
}

impl<'a> Prepared<'a> {
    pub fn all(
        questions: &'a [Question],
        index: &Index,
        encoder: Option<&Encoder>,
        known_language: bool,
    ) -> Fallible<Vec<Self>> {
        let prepare = |question: &'a Question| {
            let start = Instant::now();
            let mut query = index.query(&question.text, encoder)?;
            query.languages = if known_language { question.languages() } else { Vec::new() };
            Ok(Self { question, query, embedding_ms: 1e3 * start.elapsed().as_secs_f64() })
        };
        questions.iter().map(prepare).collect()
    }

    /// Adds the results to `run`. Also gives the milliseconds, with those for the embedding.
    pub fn search(
        &mut self,
        index: &Index,
        stages: Stages,
        limit: usize,
        run: &mut Run,
    ) -> Fallible<(Results, f64)> {
        (self.query.stages, self.query.limit) = (stages, limit);
        let start = Instant::now();
        let results = index.search(&self.query)?;
        let milliseconds = 1e3 * start.elapsed().as_secs_f64()
            + if stages.vectors { self.embedding_ms } else { 0.0 };
        run.set(&self.question.id, results.hits.iter().map(|hit| (hit.id.as_str(), hit.score)));
        Ok((results, milliseconds))
    }
}

pub fn build(data: &DataSet, encoder: Option<&Encoder>, cache: Option<&Path>) -> Fallible<Index> {
    let previous = cache
        .filter(|file| file.exists())
        .map(|file| Index::open(file).map_err(|error| format!("{}: {error}", file.display())))
        .transpose()?;
    let index = with_progress(|progress| {
        IndexBuilder::new(data.rules.clone())
            .encoder(encoder)
            .reuse(previous.as_ref())
            .progress(progress)
            .build()
    })?;
    cache.filter(|_| encoder.is_some()).map(|file| index.save(file)).transpose()?;
    Ok(index)
}

/// The vectors for these ids, in order.
fn given_vectors<'a>(
    file: &Path,
    ids: impl Iterator<Item = &'a String>,
    length: &mut Option<usize>,
) -> Fallible<Vec<Vec<f32>>> {
    #[derive(serde::Deserialize)]
    struct Line {
        #[serde(alias = "id")]
        _id: Value,
        vector: Vec<f32>,
    }
    let mut by_id: HashMap<_, _> = read(file, |text| {
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty());
        let parse = |(line, number)| {
            serde_json::from_str::<Line>(line)
                .map_err(|error| writ::Error::Invalid(format!("line {number}: {error}")))
        };
        lines
            .map(|line| {
                parse(line).map(|line| {
                    (line._id.as_str().map_or(line._id.to_string(), str::to_owned), line.vector)
                })
            })
            .collect()
    })?;
    let vector = |id: &String| match by_id.remove(id) {
        Some(vector) if *length.get_or_insert(vector.len()) == vector.len() => Ok(vector),
        Some(vector) => Err(format!(
            "{}: the vector for {id} has {} numbers, unlike the others",
            file.display(),
            vector.len()
        )
        .into()),
        None => Err(format!("{} has no vector for {id}", file.display()).into()),
    };
    ids.map(vector).collect()
}

pub fn run(engine: &Engine, options: &Options) -> Outcome {
    let mut data = options.source.read(engine)?;
    data.questions.retain(|question| options.set.as_ref().is_none_or(|set| question.set() == set));
    if data.questions.is_empty() {
        return Err("no query is in that set".into());
    }
    let encoder = engine.encoder().filter(|_| options.rule_vectors.is_none());
    let has_vectors = encoder.is_some() || options.rule_vectors.is_some();
    let mode = options.mode.unwrap_or(if has_vectors { Mode::Hybrid } else { Mode::Lexical });
    let mut stages = json!(mode.stages());
    options.without.iter().for_each(|stage| stages[stage] = false.into());
    let stages: Stages = serde_json::from_value(stages)?;
    if stages.vectors && !has_vectors {
        return Err(
            "this mode needs the model, which `phaselock init` installs, or `--rule-vectors`"
                .into(),
        );
    }
    let encoder = encoder.filter(|_| stages.vectors);
    let mut length = None;
    let index = match &options.rule_vectors {
        Some(file) => {
            let rows = given_vectors(file, data.rules.iter().map(|rule| &rule.id), &mut length)?;
            IndexBuilder::new(data.rules.clone())
                .vectors(&rows.concat(), length.unwrap_or(0))
                .build()?
        }
        None => build(&data, encoder.as_ref(), options.source.cache.as_deref())?,
    };
    let mut prepared =
        Prepared::all(&data.questions, &index, encoder.as_ref(), options.source.known_language)?;
    if let Some(file) = &options.query_vectors {
        let vectors =
            given_vectors(file, data.questions.iter().map(|question| &question.id), &mut length)?;
        prepared
            .iter_mut()
            .zip(vectors)
            .for_each(|(prepared, vector)| prepared.query.vector = Some(vector));
    }
    let (mut run, mut latencies, mut contexts) = (Run::default(), Vec::new(), Vec::new());
    for one in &mut prepared {
        latencies.push(one.search(&index, stages, options.k, &mut run)?.1);
        let mut briefing = Briefing::new(BTreeSet::new(), 1000, 9000);
        one.query.limit = 5;
        briefing.add_relevant(&index, &one.query)?;
        contexts.push((one.question.set() == "none", briefing.finish().0.len() as f64));
    }
    options.out.iter().try_for_each(|file| crate::commands::write_file(file, &run.to_string()))?;
    let asked: BTreeSet<_> = data.questions.iter().map(|question| question.id.as_str()).collect();
    let scores = eval::score(
        &data.qrels.filtered(|query, _| asked.contains(query)),
        &run,
        &Metric::usual(),
        0,
    );
    let book: usize = data
        .rules
        .iter()
        .map(|rule| rule.title.len() + rule.statement.len() + rule.details.len())
        .sum();
    let [median, slow] = [0.5, 0.95].map(|share| quantile(latencies.iter().copied(), share));
    let [usual, most] =
        [0.5, 1.0].map(|share| quantile(contexts.iter().map(|(_, bytes)| *bytes), share));
    let [needing, idle] = [false, true].map(|is_idle| {
        let own: Vec<_> = contexts.iter().filter(|(none, _)| *none == is_idle).collect();
        json!({"queries": own.len(), "answered": own.iter().filter(|(_, bytes)| *bytes > 0.0).count()})
    });
    let text = format!(
        "{} rules; {}\nLatency: median {median:.2} ms, 95th percentile {slow:.2} ms\nContext: median {usual} bytes, at most {most}, of {book}\nAnswered: {} of {} queries, and {} of {} texts that need no rule",
        index.len(),
        score::table(&scores),
        needing["answered"],
        needing["queries"],
        idle["answered"],
        idle["queries"],
    );
    let mut value = json!(scores);
    (value["rules"], value["stages"]) = (index.len().into(), json!(stages));
    value["latency_ms"] = json!({"median": median, "p95": slow});
    value["context_bytes"] = json!({"median": usual, "max": most, "rule_book": book});
    value["abstention"] = json!({"needing_a_rule": needing, "none": idle});
    show(options.json, &value, |_| text, true)
}
