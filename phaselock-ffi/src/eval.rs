//! Evaluation: score a run, compare two, run a data set through Writ, and study it.

use std::{ffi::c_char, path::PathBuf};

use phaselock_core::Engine;
use serde::{Deserialize, Serialize};
use writ::eval::{self, DataSet, Experiment, Measurement, Metric, Qrels, Run, RunOptions};

use crate::{
    boundary::{Failure, PhaselockStatus, answer, invalid, json, parse},
    writ::{Model, Options},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScoreRequest {
    qrels: String,
    run: String,
    #[serde(default)]
    metrics: Vec<String>,
    #[serde(default)]
    seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CompareRequest {
    qrels: String,
    baseline: String,
    run: String,
    metric: Option<String>,
    #[serde(default)]
    seed: u64,
}

/// The data set to search, and how.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    folders: Vec<PathBuf>,
    model: Option<Model>,
    #[serde(default)]
    known_language: bool,
    cache: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StudyOptions {
    #[serde(default)]
    sizes: Vec<usize>,
}

#[derive(Serialize)]
struct MeasurementWithRun {
    #[serde(flatten)]
    measurement: Measurement,
    run: String,
}

/// An experiment's result, and the fault in the labels that the command would warn of.
#[derive(Serialize)]
struct WithUnknownRules<'a, T> {
    #[serde(flatten)]
    result: T,
    unknown_rules: Vec<&'a str>,
}

/// Parses the text of a TREC file. An error names the request's key.
fn trec<T>(key: &str, text: &str, parse: fn(&str) -> Result<T, writ::Error>) -> Result<T, Failure> {
    parse(text).map_err(|error| invalid(format!("{key}: {error}")))
}

impl ScoreRequest {
    fn score(self) -> Result<eval::Scores, Failure> {
        let metrics =
            self.metrics.iter().map(|name| name.parse()).collect::<Result<Vec<_>, _>>()?;
        let metrics = if metrics.is_empty() { Metric::usual() } else { metrics };
        let qrels = trec("qrels", &self.qrels, Qrels::parse)?;
        Ok(eval::score(&qrels, &trec("run", &self.run, Run::parse)?, &metrics, self.seed))
    }
}

impl CompareRequest {
    fn compare(self) -> Result<eval::Comparison, Failure> {
        let metric = self.metric.map_or(Ok(Metric::usual()[0]), |name| name.parse())?;
        let qrels = trec("qrels", &self.qrels, Qrels::parse)?;
        if qrels == Qrels::default() {
            return Err(invalid("`qrels` holds no labels"));
        }
        let baseline = trec("baseline", &self.baseline, Run::parse)?;
        let run = trec("run", &self.run, Run::parse)?;
        Ok(eval::compare(&qrels, &baseline, &run, metric, self.seed))
    }
}

impl Source {
    /// Reads the data set, passes an experiment on it to `measure`, and gives the result as JSON.
    fn experiment<T: Serialize>(
        self,
        measure: impl FnOnce(Experiment) -> Result<T, writ::Error>,
    ) -> Result<*mut c_char, Failure> {
        if self.folders.is_empty() {
            return Err(invalid("`folders` is empty; name a data set, such as `sample`"));
        }
        let mut data = DataSet::read_all(&self.folders)?;
        if data.rules.is_empty() {
            data.rules = Engine::new(".", crate::engine::environment()).rules()?.rules;
        }
        let encoder = Options { model: self.model }.encoder()?;
        let experiment = Experiment::new(&data)?
            .encoder(encoder.as_ref())
            .known_language(self.known_language)
            .cache(self.cache.as_deref());
        let result = measure(experiment)?;
        json(&WithUnknownRules { result, unknown_rules: data.unknown_rules() })
    }
}

/// Writes what `phaselock eval score --json` prints. `request` is {"qrels", "run", "metrics"?,
/// "seed"?}, where the first two are the text of TREC files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_evaluate(
    request: *const c_char,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { answer(out, || json(&parse::<ScoreRequest>(request, "request")?.score()?)) }
}

/// Writes what `phaselock eval compare --json` prints. `request` is {"qrels", "baseline", "run",
/// "metric"?, "seed"?}, where the first three are the text of TREC files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_eval_compare(
    request: *const c_char,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { answer(out, || json(&parse::<CompareRequest>(request, "request")?.compare()?)) }
}

/// Runs a data set through Writ, and writes what `phaselock eval run --json` prints, with two more
/// keys: "run" is the text of the TREC run, and "unknown_rules" lists the labelled ids that belong
/// to no rule.
///
/// `source` is {"folders": [...], "model"?, "known_language"?, "cache"?}. The folders are in BEIR's
/// layout, or "sample". If none has a corpus, the rules of the project around the working folder
/// are searched. "model" is as for `phaselock_index_build`.
///
/// `options` is {"mode"?, "without"?: [...], "set"?, "k"?, "vectors"?: {"rules", "queries"}},
/// where the last two are the paths of another model's vectors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_eval_run(
    source: *const c_char,
    options: *const c_char,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let options: RunOptions = parse(options, "options")?;
            parse::<Source>(source, "source")?.experiment(|experiment| {
                let measurement = experiment.run(&options)?;
                Ok(MeasurementWithRun { run: measurement.run.to_string(), measurement })
            })
        })
    }
}

/// Writes what `phaselock eval report --json` prints, and "unknown_rules". It writes no page.
/// `source` is as for `phaselock_eval_run`, and `options` is {"sizes"?: [...]}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_eval_study(
    source: *const c_char,
    options: *const c_char,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let StudyOptions { sizes } = parse(options, "options")?;
            parse::<Source>(source, "source")?.experiment(|experiment| experiment.study(&sizes))
        })
    }
}
