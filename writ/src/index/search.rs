//! Ranking. `docs/rules.md` gives the formula and the reasons for it.

use std::{borrow::Cow, collections::BTreeMap};

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use super::{
    Index, Section,
    evidence::{self, Grounds},
    lexical::Lexical,
    lexicon::idf,
    vectors::Quantised,
    wordings,
};
use crate::{
    Encoder,
    error::{Error, Result},
    kernel::BLOCK,
};

const LEXICAL_WEIGHT: f32 = 1.25;
const HUBNESS_WEIGHT: f32 = 0.25;
const SEVERITY_STEP: f32 = 0.002;
const VECTOR_CANDIDATES: usize = 128;
const LEXICAL_CANDIDATES: usize = 48;
/// A hit's lead is measured from the hit of this rank, or in a very small book from the score that
/// such a hit usually has by chance.
const LEAD_RANK: usize = 5;
const CHANCE_SCORE: f32 = 0.15;
/// Only the start and the end of a longer text are read, because people put their question before
/// or after what they paste.
const LONGEST_TEXT: usize = 2000;
const LONGEST_EMBEDDED: usize = 400;

/// The parts of ranking, each of which can be switched off to measure it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Stages {
    /// BM25F over words.
    pub words: bool,
    /// BM25F over pairs of words and over code symbols.
    pub pairs: bool,
    /// The bonus for a query that covers a rule's title.
    pub title: bool,
    /// The cosine, where there are vectors.
    pub vectors: bool,
    /// The penalty for rules that resemble every query.
    pub hubness: bool,
    /// A small bonus for severity, which decides between nearly equal scores.
    pub severity: bool,
    /// Scoring only the likely candidates. When it is off every rule is scored, which is slower and
    /// is what the shortlist is tested against.
    pub shortlist: bool,
}

impl Default for Stages {
    fn default() -> Self {
        Self {
            words: true,
            pairs: true,
            title: true,
            vectors: true,
            hubness: true,
            severity: true,
            shortlist: true,
        }
    }
}

/// A question, with its filters.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// The text to search for.
    pub text: String,
    /// Its embedding, from the same model as the rules'. Without one, ranking is lexical.
    pub vector: Option<Vec<f32>>,
    /// Keeps only the rules for one of these languages, and the rules that name no language. An
    /// empty list keeps all rules.
    pub languages: Vec<String>,
    /// Keeps only the rules that concern one of these paths, and the rules that name no path. An
    /// empty list keeps all rules.
    pub paths: Vec<String>,
    /// Leave out the `always` rules, which are sent anyway.
    pub skip_always: bool,
    /// The most hits to return.
    pub limit: usize,
    /// Which parts of ranking are on.
    pub stages: Stages,
}

impl Query {
    /// A query with no vector and no filters, which asks for five hits.
    pub fn new(text: &str) -> Self {
        Self { text: both_ends(text, LONGEST_TEXT).into_owned(), limit: 5, ..Self::default() }
    }
}

fn both_ends(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() + 1 - most / 2));
    format!("{}\n{}", &text[..head], &text[tail..]).into()
}

/// The parts of a hit's score. Their sum is the score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signals {
    /// The BM25F score of the terms that the query and the rule share.
    pub lexical: f32,
    /// Coverage of the rule's title.
    pub title: f32,
    /// The cosine between the query's vector and those of the rule's statement and asks.
    pub vector: f32,
    /// The penalty for resembling every query.
    pub hubness: f32,
    /// The bonus for the rule's severity.
    pub severity: f32,
}

impl Signals {
    fn sum(&self) -> f32 {
        self.lexical + self.title + self.vector + self.hubness + self.severity
    }
}

/// A rule that was found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The rule's id.
    pub id: String,
    /// The rule's title.
    pub title: String,
    /// How well the rule fits the query. Higher is better.
    pub score: f32,
    /// What the score is made of.
    #[serde(skip)]
    pub signals: Signals,
    /// At zero or above, the rule is worth sending to an agent unasked.
    #[serde(skip)]
    pub evidence: f32,
    /// What the evidence is made from.
    #[serde(skip)]
    pub grounds: Grounds,
    #[serde(skip)]
    pub(super) number: u32,
}

/// The best rules, and whether any of them fits at all.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// The rules found, best first. Among equal scores, the lower id comes first.
    pub hits: Vec<Hit>,
    /// The highest [`Hit::evidence`]. Below zero, no rule is worth sending.
    pub evidence: f32,
}

/// A rule that was scored in full.
struct Candidate {
    number: u32,
    score: f32,
    signals: Signals,
    /// The lexical score before it is squared.
    words: f32,
}

impl Index {
    /// A query with its embedding, if `encoder` is the one that embedded the rules.
    pub fn query(&self, text: &str, encoder: Option<&Encoder>) -> Result<Query> {
        let embedded =
            if text.len() > LONGEST_TEXT { both_ends(text, LONGEST_EMBEDDED) } else { text.into() };
        let encoder = encoder.filter(|encoder| !self.is_empty() && self.is_embedded_by(encoder));
        Ok(Query {
            vector: encoder
                .map(|encoder| encoder.embed(&wordings::as_question(&embedded)))
                .transpose()?,
            ..Query::new(text)
        })
    }

    /// Ranks the rules that pass the query's filters.
    pub fn search(&self, query: &Query) -> Result<Results> {
        let (stages, vectors) = (query.stages, self.vectors());
        let vector = query.vector.as_deref().filter(|_| stages.vectors && !self.is_empty());
        if let Some(vector) = vector.filter(|v| {
            v.len() != vectors.dimensions || v.is_empty() || !v.iter().all(|x| x.is_finite())
        }) {
            let (given, held) = (vector.len(), vectors.dimensions);
            return Err(Error::Invalid(format!(
                "the query's vector has {given} numbers; the index needs {held} finite ones"
            )));
        }
        let vector = vector.map(crate::unit);
        let allowed = self.allowed(query)?;
        let best = self.best_candidates(query, vector.as_deref(), &allowed)?;
        let hits = self.hits(&best, query.limit, vector.as_deref(), &allowed)?;
        let evidence = hits.iter().map(|hit| hit.evidence).reduce(f32::max).unwrap_or(-1.0);
        Ok(Results { hits, evidence })
    }

    /// The best rules in order: as many as the query wants, and enough to measure a lead.
    fn best_candidates(
        &self,
        query: &Query,
        vector: Option<&[f32]>,
        allowed: &RoaringBitmap,
    ) -> Result<Vec<Candidate>> {
        let (stages, vectors) = (query.stages, self.vectors());
        let allowed = as_bits(allowed, self.len());
        let lexical = Lexical::new(self, &both_ends(&query.text, LONGEST_TEXT), stages)?;
        let wanted = |least: usize| {
            if stages.shortlist {
                least.max(query.limit.saturating_mul(2)).min(self.len())
            } else {
                self.len()
            }
        };
        let mut candidates = lexical.best(&allowed, wanted(LEXICAL_CANDIDATES));
        let hubness_weight = if stages.hubness { HUBNESS_WEIGHT } else { 0.0 };
        if let Some(vector) = &vector {
            let direction: Vec<_> = vector
                .iter()
                .zip(self.floats(Section::Mean))
                .map(|(x, mean)| x - hubness_weight * mean)
                .collect();
            candidates.extend(vectors.nearest(&direction, &allowed, wanted(VECTOR_CANDIDATES)));
        }
        candidates.sort_unstable();
        candidates.dedup();

        let (quantised, severities) = (vector.map(Quantised::new), self.bytes(Section::Severities));
        let score = |n: u32| {
            let (bm25, title) = lexical.parts(n as usize);
            let (cosine, hubness) = match &quantised {
                Some(query) => {
                    let (of_mean, hubness) = query.compare(&self.row(n)?);
                    (wordings::cosine(query, &self.wordings(n), of_mean), hubness)
                }
                None => (0.0, 0.0),
            };
            // When a cosine is added to it, the lexical score is squared, so that weak word matches
            // count for little.
            let factor = if vector.is_some() { LEXICAL_WEIGHT * (bm25 + title) } else { 1.0 };

            let severity = if stages.severity {
                (f32::from(severities[n as usize]) - 1.0) * SEVERITY_STEP
            } else {
                0.0
            };
            let signals = Signals {
                lexical: bm25 * factor,
                title: title * factor,
                vector: cosine,
                hubness: -hubness_weight * hubness,
                severity,
            };
            Ok(Candidate { number: n, score: signals.sum(), signals, words: bm25 + title })
        };
        let mut scored = candidates.into_iter().map(score).collect::<Result<Vec<_>>>()?;
        let better = |a: &Candidate, b: &Candidate| {
            b.score.total_cmp(&a.score).then(a.number.cmp(&b.number))
        };
        let kept = query.limit.max(LEAD_RANK);
        if scored.len() > kept {
            scored.select_nth_unstable_by(kept, better);
            scored.truncate(kept);
        }
        scored.sort_unstable_by(better);
        Ok(scored)
    }

    /// The first `limit` candidates, each with its evidence.
    fn hits(
        &self,
        best: &[Candidate],
        limit: usize,
        vector: Option<&[f32]>,
        allowed: &RoaringBitmap,
    ) -> Result<Vec<Hit>> {
        #[derive(Deserialize)]
        struct Label {
            id: String,
            title: String,
            languages: Vec<String>,
        }
        let has_own_model = self.meta.model.is_some();
        let behind = best.get(LEAD_RANK - 1).map_or(0.0, |candidate| candidate.score);
        let (behind, unit) = match vector {
            Some(_) => (behind.max(CHANCE_SCORE), 1.0),
            None => (behind, idf(self.len(), 1)),
        };
        let need = vector.filter(|_| has_own_model).map_or(0.0, evidence::need);
        let likeness = evidence::dot(vector.unwrap_or_default(), self.floats(Section::Mean));
        let rules = allowed.len() as usize;
        let bound =
            allowed.len().saturating_sub(self.count_for_languages(allowed, &[String::new()])?);
        // The hits are mostly for the same languages. A rule that names none is like every other.
        let mut counts = BTreeMap::from([(Vec::new(), u64::MAX)]);
        let hit = |&Candidate { number, score, signals, words }| {
            let Label { id, title, languages } = self.read(number)?;
            let alike = match counts.get(&languages) {
                Some(count) => *count,
                None => self.count_for_languages(allowed, &languages)?,
            };
            counts.insert(languages, alike);
            let grounds = Grounds {
                cosine: signals.vector,
                words: words / unit,
                lead: (score - behind) / unit,
                need,
                likeness,
                language: evidence::language(alike, bound),
            };
            let evidence = match vector {
                Some(_) if has_own_model => grounds.by_meaning(rules),
                Some(_) => grounds.by_other_model(idf(rules, 1)),
                None => grounds.by_words(idf(rules, 1)),
            };
            Ok(Hit { id, title, score, signals, evidence, grounds, number })
        };
        best.iter().take(limit).map(hit).collect()
    }
}

/// A bit for each of `rules` rules, which is set for those in `allowed`.
fn as_bits(allowed: &RoaringBitmap, rules: usize) -> Vec<u32> {
    let mut bits = vec![0; rules.div_ceil(BLOCK)];
    if allowed.len() == rules as u64 {
        bits.fill(u32::MAX);
        if let Some(last) = bits.last_mut() {
            *last >>= rules.next_multiple_of(BLOCK) - rules;
        }
    } else {
        allowed.iter().for_each(|n| bits[n as usize / BLOCK] |= 1 << (n as usize % BLOCK));
    }
    bits
}
