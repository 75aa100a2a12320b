//! Ranking. `docs/rules.md` gives the formula and the reasons for it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{
    Index, Section,
    best::Best,
    lexicon::idf,
    terms::{Analyser, Kind},
    vectors::Quantised,
};
use crate::{
    Encoder,
    error::{Error, Result},
    kernel::{BLOCK, Kernel},
};

const LEXICAL_WEIGHT: f32 = 1.5;
const TITLE_WEIGHT: f32 = 0.2;
const HUBNESS_WEIGHT: f32 = 0.25;
const SEVERITY_STEP: f32 = 0.002;
const VECTOR_CANDIDATES: usize = 128;
const LEXICAL_CANDIDATES: usize = 48;
/// A term is not scored if it is in more than an eighth of the rules and in more than a thousand.
/// Such a term says little, and takes the longest to score.
const COMMONEST_SHARE: usize = 8;
const COMMONEST_COUNT: usize = 1000;
/// Only the start and the end of a longer text are read, because people put their question before
/// or after what they paste.
const LONGEST_TEXT: usize = 2000;
const LONGEST_EMBEDDED: usize = 400;

/// Punctuation that is removed before embedding, because the encoder would spend as long on each
/// mark as on a word.
const MUTE_MARKS: [char; 13] = ['.', ',', ':', ';', '`', '"', '(', ')', '[', ']', '-', '_', '/'];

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
    /// The cosine between the query's vector and the rule's.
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
    #[serde(skip)]
    pub(super) number: u32,
}

/// The best rules, and whether any of them fits at all.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// The rules found, best first. Among equal scores, the lower id comes first.
    pub hits: Vec<Hit>,
    /// How much better the best match is than a match by chance. Below zero, no rule is worth
    /// sending.
    pub evidence: f32,
}

/// Every rule's BM25F score and title coverage, in the index's units of 1/255, and the factors that
/// turn them into parts of a score.
struct Lexical {
    bm25: Vec<f32>,
    cover: Vec<f32>,
    bm25_scale: f32,
    cover_scale: f32,
}

impl Lexical {
    fn parts(&self, n: usize) -> (f32, f32) {
        (self.bm25[n] * self.bm25_scale, self.cover[n] * self.cover[n] * self.cover_scale)
    }

    fn best(&self, allowed: &[u32], count: usize) -> Vec<u32> {
        let mut best = Best::new(count);
        let blocks = self
            .bm25
            .as_chunks::<BLOCK>()
            .0
            .iter()
            .zip(self.cover.as_chunks::<BLOCK>().0)
            .zip(allowed);
        Kernel::best().vectorised(
            #[inline(always)]
            || {
                for (block, ((bm25, cover), allowed)) in blocks.enumerate() {
                    // Positive floats have the same order as their bit patterns, so the bits serve
                    // as scores.
                    let mut scores = [0; BLOCK];
                    for n in 0..BLOCK {
                        scores[n] = (bm25[n] * self.bm25_scale
                            + cover[n] * cover[n] * self.cover_scale)
                            .to_bits();
                    }
                    best.offer(block, &scores, *allowed);
                }
            },
        );
        best.finish()
    }
}

impl Index {
    /// A query with its embedding, if `encoder` is the one that embedded the rules.
    pub fn query(&self, text: &str, encoder: Option<&Encoder>) -> Result<Query> {
        let embedded =
            if text.len() > LONGEST_TEXT { both_ends(text, LONGEST_EMBEDDED) } else { text.into() };
        let encoder = encoder.filter(|encoder| !self.is_empty() && self.is_embedded_by(encoder));
        Ok(Query {
            vector: encoder
                .map(|encoder| encoder.embed(&embedded.replace(MUTE_MARKS, " ")))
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
        let (allowed, allowed_count) = self.allowed_bits(query)?;
        let lexical = self.lexical(query)?;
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

        let quantised = vector.as_deref().map(Quantised::new);
        let (severities, mut strongest) = (self.bytes(Section::Severities), 0f32);
        let score = |n: u32| {
            let (bm25, title) = lexical.parts(n as usize);
            let (cosine, hubness) =
                quantised.as_ref().map_or((0.0, 0.0), |query| vectors.compare(query, n));
            // When a cosine is added to it, the lexical score is squared, so that weak word matches
            // count for little.
            let factor = if vector.is_some() { LEXICAL_WEIGHT * (bm25 + title) } else { 1.0 };
            let evidence =
                if vector.is_some() { cosine + 0.5 * (bm25 + title).powi(2) } else { bm25 + title };
            strongest = strongest.max(evidence);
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
            (signals.sum(), n, signals)
        };
        let mut scored: Vec<_> = candidates.into_iter().map(score).collect();
        let better = |a: &(f32, u32, _), b: &(f32, u32, _)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if scored.len() > query.limit {
            scored.select_nth_unstable_by(query.limit, better);
            scored.truncate(query.limit);
        }
        scored.sort_unstable_by(better);
        let hits = scored
            .into_iter()
            .map(|(score, n, signals)| self.hit(n, score, signals))
            .collect::<Result<_>>()?;
        Ok(Results { hits, evidence: self.evidence(strongest, vector.as_deref(), allowed_count) })
    }

    /// How far the strongest match is above the threshold for answering. The threshold rises with
    /// the number of rules, because a larger book is likelier to hold a close match by chance.
    fn evidence(&self, strongest: f32, vector: Option<&[f32]>, rules: usize) -> f32 {
        let size = idf(rules, 1);
        match vector {
            Some(vector) => {
                let small_talk: f32 =
                    vector.iter().zip(self.floats(Section::SmallTalk)).map(|(a, b)| a * b).sum();
                strongest - 0.5 * small_talk - (0.06 + 0.42 * size).max(0.2)
            }
            None => strongest / idf(self.len(), 1) - (0.3 + 0.25 * size),
        }
    }

    fn hit(&self, n: u32, score: f32, signals: Signals) -> Result<Hit> {
        #[derive(Deserialize)]
        struct Label {
            id: String,
            title: String,
        }
        let Label { id, title } = self.read(n)?;
        Ok(Hit { id, title, score, signals, number: n })
    }

    /// A bit for each rule that passes the filters, and their number.
    fn allowed_bits(&self, query: &Query) -> Result<(Vec<u32>, usize)> {
        let allowed = self.allowed(query)?;
        let mut bits = vec![0; self.len().div_ceil(BLOCK)];
        if allowed.len() == self.len() as u64 {
            bits.fill(u32::MAX);
            bits.last_mut()
                .into_iter()
                .for_each(|last| *last >>= self.len().next_multiple_of(BLOCK) - self.len());
        } else {
            allowed.iter().for_each(|n| bits[n as usize / BLOCK] |= 1 << (n as usize % BLOCK));
        }
        Ok((bits, allowed.len() as usize))
    }

    fn lexical(&self, query: &Query) -> Result<Lexical> {
        let mut keys = Vec::new();
        Analyser::new(false)
            .terms(&both_ends(&query.text, LONGEST_TEXT), &mut |key| keys.push(key.to_owned()));
        keys.sort_unstable();
        let padded = self.len().next_multiple_of(BLOCK);
        let (mut bm25, mut cover, mut mass) = (vec![0.0; padded], vec![0.0; padded], 0.0);
        let commonest = (self.len() / COMMONEST_SHARE).max(COMMONEST_COUNT);
        let add = |scores: &mut [f32], key: &[u8], weight: f32| -> Result<usize> {
            let Some(postings) = self.postings(key)? else { return Ok(0) };
            if postings.impacts.len() > commonest {
                return Ok(postings.impacts.len());
            }
            let mut impacts = postings.impacts.iter();
            postings.rules.iter().for_each(|n| {
                if let (Some(score), Some(impact)) = (scores.get_mut(n as usize), impacts.next()) {
                    *score += weight * f32::from(*impact);
                }
            });
            Ok(postings.impacts.len())
        };
        for repeats in keys.chunk_by(|a, b| a == b) {
            let (key, weight) = (&repeats[0], (repeats.len() as f32).sqrt());
            if key[0] != Kind::Word as u8 {
                if query.stages.pairs {
                    add(&mut bm25, key, weight)?;
                }
            } else if query.stages.words {
                let with_term = add(&mut bm25, key, weight)?;
                mass += weight * idf(self.len(), with_term.max(1));
                if query.stages.title && with_term > 0 {
                    add(&mut cover, &[&[Kind::Title as u8], &key[1..]].concat(), 1.0)?;
                }
            }
        }
        let top = idf(self.len(), 1);
        // A long query matches more terms by chance, so its scores are divided by a factor that
        // grows with the total idf of its words.
        let bm25_scale = top / 255.0 / (0.5 + mass / top).sqrt();
        Ok(Lexical { bm25, cover, bm25_scale, cover_scale: TITLE_WEIGHT * top / (255.0 * 255.0) })
    }
}
