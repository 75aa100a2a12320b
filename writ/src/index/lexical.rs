//! Scores every rule by the terms that it shares with a query.

use super::{
    Index, Stages,
    best::Best,
    lexicon::idf,
    terms::{Analyser, Kind},
};
use crate::{
    error::Result,
    kernel::{BLOCK, Kernel},
};

const TITLE_WEIGHT: f32 = 0.2;
/// A term is not scored if it is in more than an eighth of the rules and in more than a thousand.
/// Such a term says little, and takes the longest to score.
const COMMONEST_SHARE: usize = 8;
const COMMONEST_COUNT: usize = 1000;

/// Every rule's BM25F score and title coverage, in the index's units of 1/255, and the factors that
/// turn them into parts of a score.
pub(super) struct Lexical {
    bm25: Vec<f32>,
    cover: Vec<u16>,
    bm25_scale: f32,
    cover_scale: f32,
}

impl Lexical {
    pub fn new(index: &Index, text: &str, stages: Stages) -> Result<Self> {
        let mut keys = Vec::new();
        Analyser::new(false).terms(text, &mut |key| keys.push(key.to_owned()));
        keys.sort_unstable();
        let padded = index.len().next_multiple_of(BLOCK);
        let (mut bm25, mut cover, mut mass) = (zeros::<f32>(padded), zeros::<u16>(padded), 0.0);
        let commonest = (index.len() / COMMONEST_SHARE).max(COMMONEST_COUNT);
        for repeats in keys.chunk_by(|a, b| a == b) {
            let (key, weight) = (&repeats[0], (repeats.len() as f32).sqrt());
            let is_word = key[0] == Kind::Word as u8;
            if !(if is_word { stages.words } else { stages.pairs }) {
                continue;
            }
            let with_term = add(index, key, commonest, &mut bm25, |score, impact| {
                *score += weight * f32::from(impact);
            })?;
            if is_word {
                mass += weight * idf(index.len(), with_term.max(1));
            }
            if is_word && stages.title && with_term > 0 {
                let key = [&[Kind::Title as u8], &key[1..]].concat();
                add(index, &key, commonest, &mut cover, |cover, impact| {
                    *cover = cover.saturating_add(impact.into());
                })?;
            }
        }
        let top = idf(index.len(), 1);
        // A long query matches more terms by chance, so its scores are divided by a factor that
        // grows with the total idf of its words.
        let bm25_scale = top / 255.0 / (0.5 + mass / top).sqrt();
        Ok(Self { bm25, cover, bm25_scale, cover_scale: TITLE_WEIGHT * top / (255.0 * 255.0) })
    }

    pub fn parts(&self, n: usize) -> (f32, f32) {
        (self.bm25[n] * self.bm25_scale, f32::from(self.cover[n]).powi(2) * self.cover_scale)
    }

    pub fn best(&self, allowed: &[u32], count: usize) -> Vec<u32> {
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
                            + f32::from(cover[n]).powi(2) * self.cover_scale)
                            .to_bits();
                    }
                    best.offer(block, &scores, *allowed);
                }
            },
        );
        best.finish()
    }
}

/// Adds a term's impacts to the scores, unless it is too common. Gives how many rules have it.
fn add<T>(
    index: &Index,
    key: &[u8],
    commonest: usize,
    scores: &mut [T],
    add_impact: impl Fn(&mut T, u8),
) -> Result<usize> {
    let Some(postings) = index.postings(key)? else { return Ok(0) };
    if postings.count <= commonest {
        postings.for_each(|rule, impact| {
            if let Some(score) = scores.get_mut(rule) {
                add_impact(score, impact);
            }
        })?;
    }
    Ok(postings.count)
}

/// The zeros are really written. A fresh page that is first read and then written would make the
/// kernel map it twice.
fn zeros<T: Copy + Default>(count: usize) -> Vec<T> {
    let mut zeros = std::hint::black_box(Vec::with_capacity(count));
    zeros.resize(count, T::default());
    zeros
}
