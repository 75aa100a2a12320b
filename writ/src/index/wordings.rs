//! The texts of a rule that are embedded apart: its statement, and each of its asks.
//!
//! A rule's row in the index is their weighted mean. For a rule with asks, a section of its own
//! also keeps each vector, so that the closest one can count: `starts:u32[rules + 1] rows`.

use std::ops::Range;

use ndarray::Array1;

use super::vectors::{self, Quantised};
use crate::{Rule, container::read_u32};

/// In the mean, the statement counts as this many asks, so that one odd ask cannot hide a rule.
const STATEMENT_WEIGHT: f32 = 2.0;
/// The share of a rule's cosine that comes from its closest text. The rest comes from the mean.
const CLOSEST_SHARE: f32 = 0.3;

/// Punctuation that is removed from a question before it is embedded, because the encoder would
/// spend as long on each mark as on a word.
const MUTE_MARKS: [char; 13] = ['.', ',', ':', ';', '`', '"', '(', ')', '[', ']', '-', '_', '/'];

/// A query or an ask, as it is embedded.
pub(super) fn as_question(text: &str) -> String {
    text.replace(MUTE_MARKS, " ")
}

/// The statement first, and then the asks. The title is left out, because a short label blurs the
/// statement's meaning; its words count most in the lexical score instead.
pub(super) fn texts(rule: &Rule) -> Vec<String> {
    let statement = if rule.statement.trim().is_empty() { &rule.title } else { &rule.statement };
    let asks = rule.asks.iter().map(|ask| as_question(ask));
    std::iter::once(statement.clone()).chain(asks).collect()
}

/// The vector that stands for all of a rule's texts.
pub(super) fn mean(vectors: &[Quantised]) -> Quantised {
    let (statement, asks) = (&vectors[0], &vectors[1..]);
    if asks.is_empty() {
        return statement.clone();
    }
    let sum: Array1<f32> =
        asks.iter().fold(statement.restored() * STATEMENT_WEIGHT, |sum, ask| sum + ask.restored());
    Quantised::unscaled((sum / (STATEMENT_WEIGHT + asks.len() as f32)).view())
}

/// The section for these rules' vectors. It is empty if no rule has an ask.
pub(super) fn build(rules: &[Vec<Quantised>]) -> Vec<u8> {
    let (mut starts, mut rows, mut count) = (vec![0; 4], Vec::new(), 0u32);
    for vectors in rules {
        for vector in vectors.iter().filter(|_| vectors.len() > 1) {
            vectors::push_row(&mut rows, vector, 0.0);
            count += 1;
        }
        starts.extend(count.to_le_bytes());
    }
    if rows.is_empty() { rows } else { [starts, rows].concat() }
}

/// Where in the section a rule's rows lie, if it has any.
pub(super) fn place(
    section: &[u8],
    rules: usize,
    dimensions: usize,
    rule: u32,
) -> Option<Range<usize>> {
    let start = |n: usize| {
        Some(4 * (rules + 1) + read_u32(section, 4 * n)? as usize * vectors::row_length(dimensions))
    };
    Some(start(rule as usize)?..start(rule as usize + 1)?).filter(|place| !place.is_empty())
}

/// A rule's cosine, given the rows of its texts and the cosine of their mean.
pub(super) fn cosine(query: &Quantised, rows: &[u8], of_mean: f32) -> f32 {
    let rows = rows.chunks_exact(vectors::row_length(query.bytes.len()));
    let closest = rows.map(|row| query.compare(row).0).reduce(f32::max);
    closest.map_or(of_mean, |closest| of_mean + CLOSEST_SHARE * (closest - of_mean))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_ask_lifts_a_rule_above_its_mean_and_other_rules_keep_their_cosine() {
        let [x, y] = [[1.0, 0.0], [0.0, 1.0]].map(|vector| Quantised::new(&vector));
        let rules = [vec![x.clone()], vec![x, y.clone()]];
        let section = build(&rules);
        let rows = |rule| &section[place(&section, 2, 2, rule).unwrap_or_default()];
        let of_mean = mean(&rules[1]).restored()[1];
        assert!((of_mean - 1.0 / 3.0).abs() < 0.01);
        assert!((cosine(&y, rows(1), of_mean) - 0.533).abs() < 0.01);
        assert_eq!(cosine(&y, rows(0), 0.25), 0.25);
    }
}
