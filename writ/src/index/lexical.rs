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
    cover: Vec<f32>,
    bm25_scale: f32,
    cover_scale: f32,
}

impl Lexical {
    pub fn new(index: &Index, text: &str, stages: Stages) -> Result<Self> {
        let mut keys = Vec::new();
        Analyser::new(false).terms(text, &mut |key| keys.push(key.to_owned()));
        keys.sort_unstable();
        let padded = index.len().next_multiple_of(BLOCK);
        let (mut bm25, mut cover, mut mass) = (vec![0.0; padded], vec![0.0; padded], 0.0);
        let commonest = (index.len() / COMMONEST_SHARE).max(COMMONEST_COUNT);
        let add = |scores: &mut [f32], key: &[u8], weight: f32| -> Result<usize> {
            let Some(postings) = index.postings(key)? else { return Ok(0) };
            let mut impacts = postings.impacts().iter();
            if impacts.len() > commonest {
                return Ok(impacts.len());
            }
            postings.rules()?.iter().for_each(|n| {
                if let (Some(score), Some(impact)) = (scores.get_mut(n as usize), impacts.next()) {
                    *score += weight * f32::from(*impact);
                }
            });
            Ok(postings.impacts().len())
        };
        for repeats in keys.chunk_by(|a, b| a == b) {
            let (key, weight) = (&repeats[0], (repeats.len() as f32).sqrt());
            if key[0] != Kind::Word as u8 {
                if stages.pairs {
                    add(&mut bm25, key, weight)?;
                }
            } else if stages.words {
                let with_term = add(&mut bm25, key, weight)?;
                mass += weight * idf(index.len(), with_term.max(1));
                if stages.title && with_term > 0 {
                    add(&mut cover, &[&[Kind::Title as u8], &key[1..]].concat(), 1.0)?;
                }
            }
        }
        let top = idf(index.len(), 1);
        // A long query matches more terms by chance, so its scores are divided by a factor that
        // grows with the total idf of its words.
        let bm25_scale = top / 255.0 / (0.5 + mass / top).sqrt();
        Ok(Self { bm25, cover, bm25_scale, cover_scale: TITLE_WEIGHT * top / (255.0 * 255.0) })
    }

    pub fn parts(&self, n: usize) -> (f32, f32) {
        (self.bm25[n] * self.bm25_scale, self.cover[n] * self.cover[n] * self.cover_scale)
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
