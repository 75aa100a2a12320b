//! Runs a data set through one retriever, and measures quality, latency and context size.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{
    Experiment, Metric, Mode, Question, Run, Scores, Stage, VectorFiles, score,
    search::PreparedQuery, statistics::quantile, vectors,
};
use crate::{
    Briefing, Index, IndexBuilder, Rule, Stages,
    error::{Error, Result},
};

// Context size is measured with a briefing of at most this many rules, tokens and bytes.
const BRIEFING_RULES: usize = 5;
const BRIEFING_TOKENS: usize = 1000;
const BRIEFING_BYTES: usize = 9000;

/// Which retriever [`Experiment::run`] measures, and on which queries.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunOptions {
    /// The retriever. The default is hybrid if there is an encoder or `vectors`, else lexical.
    pub mode: Option<Mode>,
    /// The stages of that retriever to switch off.
    pub without: Vec<Stage>,
    /// Runs only the queries with this [`Question::set`].
    pub set: Option<String>,
    /// Another model's vectors, to use instead of the encoder.
    pub vectors: Option<VectorFiles>,
    /// How many results to keep for each query. The default is ten.
    pub k: usize,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { mode: None, without: Vec::new(), set: None, vectors: None, k: 10 }
    }
}

impl RunOptions {
    fn stages(&self, has_encoder: bool) -> Result<Stages> {
        let has_vectors = has_encoder || self.vectors.is_some();
        let mode = self.mode.unwrap_or(if has_vectors { Mode::Hybrid } else { Mode::Lexical });
        let mut stages = mode.stages();
        for stage in &self.without {
            stage.switch_off(&mut stages);
        }
        if stages.vectors && !has_vectors { Err(Error::NoVectors) } else { Ok(stages) }
    }
}

/// How one retriever did on a data set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The results of each query.
    #[serde(skip)]
    pub run: Run,
    /// The scores of those results, on [`Metric::usual`].
    #[serde(flatten)]
    pub scores: Scores,
    /// How many rules were searched.
    pub rules: usize,
    /// The stages of ranking that were on.
    pub stages: Stages,
    /// The time that a query took, including the time to embed it.
    pub latency_ms: Latency,
    /// How much text a query would add to an agent's context.
    pub context_bytes: ContextBytes,
    /// How often a [`Briefing`] offered any rule at all.
    pub abstention: Abstention,
}

/// Times in milliseconds.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The median.
    pub median: f64,
    /// The 95th percentile.
    pub p95: f64,
}

/// The sizes of the queries' briefings, in bytes.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ContextBytes {
    /// The size of the median briefing.
    pub median: f64,
    /// The size of the largest briefing.
    pub max: f64,
    /// The size of all the rules together, for comparison.
    pub rule_book: usize,
}

/// How many texts got a rule, among those that need one and those that do not.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Abstention {
    /// The queries that should get a rule.
    pub needing_a_rule: Answered,
    /// The texts that should get none: those whose [`Question::set`] is `none`.
    pub none: Answered,
    /// The queries that have a labelled rule. Only those that got such a rule count as answered.
    pub with_the_right_rule: Answered,
}

/// How many of a group of queries got at least one rule.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Answered {
    /// The size of the group.
    pub queries: usize,
    /// How many of them got a rule.
    pub answered: usize,
}

impl Abstention {
    fn count(&mut self, question: &Question, is_answered: bool) {
        let group =
            if question.needs_no_rule() { &mut self.none } else { &mut self.needing_a_rule };
        group.count(is_answered);
    }
}

impl Answered {
    fn count(&mut self, is_answered: bool) {
        self.queries += 1;
        self.answered += usize::from(is_answered);
    }
}

impl<'a> Experiment<'a> {
    /// Searches for each query, and scores the results against the data set's labels.
    ///
    /// Fails with [`Error::NoVectors`] if the mode ranks by vectors and there are none.
    pub fn run(&self, options: &RunOptions) -> Result<Measurement> {
        let is_asked = |question: &&Question| match &options.set {
            Some(set) => question.set() == set,
            None => !question.has_become_an_ask(),
        };
        let questions: Vec<_> = self.data.questions.iter().filter(is_asked).collect();
        if questions.is_empty() {
            return Err(Error::Invalid("no query is in that set".into()));
        }
        let stages = options.stages(self.encoder.is_some())?;
        let (index, queries) = match &options.vectors {
            Some(files) => self.prepare_with_vectors(&questions, files)?,
            None => {
                let experiment = self.encoder(self.encoder.filter(|_| stages.vectors));
                let index = experiment.build_index()?;
                let queries = experiment.prepare(questions.iter().copied(), &index)?;
                (index, queries)
            }
        };

        let (mut run, mut abstention) = (Run::default(), Abstention::default());
        let (mut latencies, mut sizes) = (Vec::new(), Vec::new());
        for mut prepared in queries {
            latencies.push(prepared.search_into(&mut run, &index, stages, options.k)?);
            let (text, sent) = briefing(&index, &mut prepared)?;
            sizes.push(text.len() as f64);
            abstention.count(prepared.question, !text.is_empty());
            if self.data.has_relevant_rule(prepared.question) {
                let mut right = self.data.qrels.relevant(&prepared.question.id);
                abstention.with_the_right_rule.count(right.any(|id| sent.contains(id)));
            }
        }

        let asked: HashSet<_> = questions.iter().map(|question| question.id.as_str()).collect();
        let qrels = self.data.qrels.filtered(|query, _| asked.contains(query));
        Ok(Measurement {
            scores: score(&qrels, &run, &Metric::usual(), 0),
            run,
            rules: index.len(),
            stages,
            latency_ms: Latency {
                median: quantile(&latencies, 0.5),
                p95: quantile(&latencies, 0.95),
            },
            context_bytes: ContextBytes {
                median: quantile(&sizes, 0.5),
                max: quantile(&sizes, 1.0),
                rule_book: self.data.rules.iter().map(rule_bytes).sum(),
            },
            abstention,
        })
    }

    fn prepare_with_vectors(
        &self,
        questions: &[&'a Question],
        files: &VectorFiles,
    ) -> Result<(Index, Vec<PreparedQuery<'a>>)> {
        let (rules, mut dimensions) = (&self.data.rules, None);
        let rule_ids = rules.iter().map(|rule| &rule.id);
        let rows = vectors::read(&files.rules, rule_ids, &mut dimensions)?.concat();
        let index =
            IndexBuilder::new(rules.clone()).vectors(&rows, dimensions.unwrap_or(0)).build()?;
        let mut queries = self.encoder(None).prepare(questions.iter().copied(), &index)?;
        let query_ids = questions.iter().map(|question| &question.id);
        let query_vectors = vectors::read(&files.queries, query_ids, &mut dimensions)?;
        for (prepared, vector) in queries.iter_mut().zip(query_vectors) {
            prepared.query.vector = Some(vector);
        }
        Ok((index, queries))
    }
}

/// The text and the rules of the briefing for a query at the start of a conversation.
fn briefing(index: &Index, prepared: &mut PreparedQuery) -> Result<(String, BTreeSet<String>)> {
    let mut briefing = Briefing::new(BTreeSet::new(), BRIEFING_TOKENS, BRIEFING_BYTES);
    prepared.query.limit = BRIEFING_RULES;
    briefing.add_relevant(index, &prepared.query)?;
    Ok(briefing.finish())
}

fn rule_bytes(rule: &Rule) -> usize {
    rule.title.len() + rule.statement.len() + rule.details.len()
}
