//! Timed searches, with a choice of ranking stages.

use std::time::Instant;

use serde::Deserialize;

use super::{Question, Run};
use crate::{Encoder, Index, Query, Results, Stages, error::Result};

/// A retriever to measure: Writ as a whole, or one of the baselines that it contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// BM25F over words, and nothing else.
    Bm25,
    /// Every stage of Writ that needs no model.
    Lexical,
    /// The cosine between vectors, and nothing else.
    Vector,
    /// Every stage of Writ.
    Hybrid,
}

impl Mode {
    pub(super) fn stages(self) -> Stages {
        let is_writ = matches!(self, Self::Lexical | Self::Hybrid);
        Stages {
            words: self != Self::Vector,
            vectors: matches!(self, Self::Vector | Self::Hybrid),
            pairs: is_writ,
            title: is_writ,
            hubness: is_writ,
            severity: is_writ,
            shortlist: true,
        }
    }
}

/// The name of one field of [`Stages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// See [`Stages::words`].
    Words,
    /// See [`Stages::pairs`].
    Pairs,
    /// See [`Stages::title`].
    Title,
    /// See [`Stages::vectors`].
    Vectors,
    /// See [`Stages::hubness`].
    Hubness,
    /// See [`Stages::severity`].
    Severity,
    /// See [`Stages::shortlist`].
    Shortlist,
}

impl Stage {
    pub(super) fn switch_off(self, stages: &mut Stages) {
        match self {
            Self::Words => stages.words = false,
            Self::Pairs => stages.pairs = false,
            Self::Title => stages.title = false,
            Self::Vectors => stages.vectors = false,
            Self::Hubness => stages.hubness = false,
            Self::Severity => stages.severity = false,
            Self::Shortlist => stages.shortlist = false,
        }
    }
}

/// A question that is embedded once, and can then be put to any index built with the same model.
pub(super) struct PreparedQuery<'a> {
    pub question: &'a Question,
    pub query: Query,
    embedding_ms: f64,
}

impl<'a> PreparedQuery<'a> {
    pub fn new(
        question: &'a Question,
        index: &Index,
        encoder: Option<&Encoder>,
        known_language: bool,
    ) -> Result<Self> {
        let start = Instant::now();
        let mut query = index.query(&question.text, encoder)?;
        query.languages = if known_language { question.languages() } else { Vec::new() };
        Ok(Self { question, query, embedding_ms: milliseconds_since(start) })
    }

    pub fn search(&mut self, index: &Index, stages: Stages, limit: usize) -> Result<Results> {
        (self.query.stages, self.query.limit) = (stages, limit);
        index.search(&self.query)
    }

    /// Searches, and adds the results to `run`. Returns the latency in milliseconds, which
    /// includes the time that embedding took if the search uses vectors.
    pub fn search_into(
        &mut self,
        run: &mut Run,
        index: &Index,
        stages: Stages,
        limit: usize,
    ) -> Result<f64> {
        let start = Instant::now();
        let results = self.search(index, stages, limit)?;
        let search_ms = milliseconds_since(start);
        run.set(&self.question.id, results.hits.iter().map(|hit| (hit.id.as_str(), hit.score)));
        Ok(if stages.vectors { search_ms + self.embedding_ms } else { search_ms })
    }
}

fn milliseconds_since(start: Instant) -> f64 {
    1e3 * start.elapsed().as_secs_f64()
}
