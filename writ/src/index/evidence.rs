//! Decides whether a hit is worth sending. `benches/fit/fit.py` fits the weights to labelled
//! prompts, and `docs/rules.md` gives the reasons.

use serde::Serialize;

use super::fitted::{BY_WORDS, LARGE_BOOK, NEED, SMALL_BOOK, TINY_BOOK};

/// The evidence passes from one book's weights to the next over these numbers of rules.
const TINY_TO_SMALL: [f32; 2] = [8.0, 36.0];
const SMALL_TO_LARGE: [f32; 2] = [400.0, 10_000.0];

/// What the [evidence](super::Hit::evidence) for a hit is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Grounds {
    /// The cosine between the query and the rule's statement and asks.
    pub cosine: f32,
    /// The lexical score. Without a vector, it is relative to that of one rare word.
    pub words: f32,
    /// How far the hit's score is ahead of the fifth best.
    pub lead: f32,
    /// How much the query sounds like one that needs a rule, whatever the book, as log odds.
    pub need: f32,
    /// The cosine between the query and the book's average rule.
    pub likeness: f32,
    /// One, unless the rule is for a language that most of the other rules are not for. The query
    /// may then well be about another.
    pub language: f32,
}

impl Grounds {
    fn weighed(&self, weights: &[f32; 7]) -> f32 {
        let Self { cosine, words, lead, need, likeness, language } = *self;
        dot(&[cosine, words, lead, need, likeness, language, 1.0], weights)
    }

    /// The evidence in a book of this many rules, which Writ's own model embedded. A large book
    /// holds a fair match for any text, and in a tiny one a rule has no others to stand out from,
    /// so each has weights of its own.
    pub(super) fn by_meaning(&self, rules: usize) -> f32 {
        let blend = |from: f32, to: f32, [start, end]: [f32; 2]| {
            from + (to - from) * ((rules as f32 / start).ln() / (end / start).ln()).clamp(0.0, 1.0)
        };
        let small = blend(self.weighed(&TINY_BOOK), self.weighed(&SMALL_BOOK), TINY_TO_SMALL);
        blend(small, self.weighed(&LARGE_BOOK), SMALL_TO_LARGE)
    }

    /// The evidence without vectors. `size` is the idf of a word that only one rule has.
    pub(super) fn by_words(&self, size: f32) -> f32 {
        dot(&[self.words, self.lead, self.language, size, 1.0], &BY_WORDS)
    }

    /// The evidence under the caller's own model, to which no weights were fitted.
    pub(super) fn by_other_model(&self, size: f32) -> f32 {
        self.cosine + 0.5 * self.words.powi(2) - (0.06 + 0.42 * size).max(0.2)
    }
}

/// [`Grounds::need`] for a unit vector from Writ's own model.
pub(super) fn need(vector: &[f32]) -> f32 {
    let [weights @ .., bias] = &NEED;
    bias + dot(vector, weights)
}

/// [`Grounds::language`] for a rule that shares a language with `alike` of the `bound` rules that
/// name any. Two thirds count as all, so that a book's main language loses nothing.
pub(super) fn language(alike: u64, bound: u64) -> f32 {
    (1.5 * alike as f32 / bound.max(1) as f32).min(1.0)
}

pub(super) fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAIR: Grounds =
        Grounds { cosine: 0.4, words: 0.3, lead: 0.25, need: 1.0, likeness: 0.15, language: 1.0 };

    #[test]
    fn a_match_that_is_enough_in_a_small_book_is_chance_in_a_large_one() {
        assert!(FAIR.by_meaning(100) > 0.0);
        assert!(FAIR.by_meaning(100) > FAIR.by_meaning(2000));
        assert!(FAIR.by_meaning(100_000) < 0.0);
    }

    #[test]
    fn talk_about_the_workflow_and_a_rule_for_a_side_language_need_a_closer_match() {
        assert!(Grounds { need: -3.0, ..FAIR }.by_meaning(100) < FAIR.by_meaning(100) - 1.0);
        let aside = Grounds { language: language(20, 60), ..FAIR };
        assert!(aside.by_meaning(100) < FAIR.by_meaning(100) - 1.0);
        assert_eq!(language(45, 60), 1.0);
    }
}
