//! Scores the rules' terms, and builds the FST that leads from each term to its postings.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{
    postings,
    terms::{Analyser, Kind},
};
use crate::{
    Rule,
    error::{Error, Result},
};

/// The weights of a rule's title, its statement's first line, the rest of that with its asks, and
/// its details.
const FIELD_WEIGHTS: [f32; 4] = [3.0, 2.0, 0.7, 0.7];
const KINDS: [(Kind, f32); 3] = [(Kind::Word, 1.0), (Kind::Pair, 0.5), (Kind::Symbol, 0.4)];
const LENGTH_WEIGHT: f32 = 0.6;
const SATURATION: f32 = 2.0;
/// How many rules are analysed at a time. This limits the memory that a build needs.
const BATCH: usize = 2048;

/// A term's inverse document frequency. It is divided by a constant and not by the book's largest
/// value, so that words count for less in a small book, where a shared word is weaker evidence than
/// a similar vector.
pub(super) fn idf(rules: usize, with_term: usize) -> f32 {
    (1.0 + (rules.saturating_sub(with_term) as f32 + 0.5) / (with_term as f32 + 0.5)).ln() / 9.0
}

/// One rule's terms with their counts in each field, and each kind's field lengths.
#[derive(Default)]
struct Counted {
    terms: HashMap<Vec<u8>, [u16; 4]>,
    lengths: [[f32; 4]; 3],
    title: Vec<String>,
}

fn kind_of(key: &[u8]) -> Option<usize> {
    KINDS.iter().position(|(kind, _)| *kind as u8 == key[0])
}

fn count(analyser: &mut Analyser, rule: &Rule) -> Counted {
    let (first, rest) = rule.statement.split_once('\n').unwrap_or((&rule.statement, ""));
    let mut counted = Counted { title: analyser.stems(&rule.title), ..Counted::default() };
    let fields = [&rule.title, first, rest, &rule.details].into_iter().enumerate();
    for (field, text) in fields.chain(rule.asks.iter().map(|ask| (2, ask.as_str()))) {
        analyser.terms(text, &mut |key| {
            let counts = counted.terms.entry(key.to_owned()).or_default();
            counts[field] = counts[field].saturating_add(1);
            counted.lengths[kind_of(key).unwrap_or(0)][field] += 1.0;
        });
    }
    let or_any =
        |names: &[String]| if names.is_empty() { vec![String::new()] } else { names.to_vec() };
    let tags = [
        (Kind::Title, counted.title.clone()),
        (Kind::Language, or_any(&rule.languages)),
        (Kind::Glob, or_any(&rule.paths)),
        (Kind::LintCode, rule.lint.clone()),
        (Kind::Always, rule.always.then(String::new).into_iter().collect()),
        (Kind::Cued, rule.cues.first().map(|_| String::new()).into_iter().collect()),
    ];
    for (kind, names) in tags {
        counted.terms.extend(names.iter().map(|name| (kind.key(name), [0; 4])));
    }
    counted
}

/// The lexicon and the postings of rules in their final order.
pub(super) fn build(rules: &[Rule]) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut terms = HashMap::<Vec<u8>, Vec<(u32, [u16; 4])>>::new();
    let (mut lengths, mut titles) = (Vec::new(), Vec::new());
    for batch in rules.chunks(BATCH) {
        let batch: Vec<_> =
            batch.par_iter().with_min_len(256).map_init(|| Analyser::new(true), count).collect();
        for counted in batch {
            for (key, counts) in counted.terms {
                terms.entry(key).or_default().push((lengths.len() as u32, counts));
            }
            lengths.push(counted.lengths);
            titles.push(counted.title);
        }
    }
    let average: [[f32; 4]; 3] = std::array::from_fn(|kind| {
        std::array::from_fn(|field| {
            let present =
                lengths.iter().map(|rule| rule[kind][field]).filter(|length| *length > 0.0);
            (present.clone().sum::<f32>() / present.count().max(1) as f32).max(1.0)
        })
    });
    let word_idf =
        |stem: &str| idf(rules.len(), terms.get(&Kind::Word.key(stem)).map_or(1, Vec::len));
    let title_mass: Vec<f32> =
        titles.iter().map(|stems| stems.iter().map(|stem| word_idf(stem)).sum()).collect();
    let top = idf(rules.len(), 1);
    let impact = |key: &[u8], with_term: usize, (rule, counts): &(u32, [u16; 4])| match kind_of(key)
    {
        Some(kind) => {
            let relative =
                |field: usize| lengths[*rule as usize][kind][field] / average[kind][field];
            let weighted = |f: usize| {
                FIELD_WEIGHTS[f] * f32::from(counts[f])
                    / (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative(f))
            };
            let frequency: f32 = (0..4).map(weighted).sum();
            KINDS[kind].1 * idf(rules.len(), with_term) / top * frequency / (frequency + SATURATION)
        }
        None if key[0] == Kind::Title as u8 => {
            word_idf(&String::from_utf8_lossy(&key[1..])) / title_mass[*rule as usize]
        }
        None => 0.0,
    };

    let mut sorted: Vec<_> = terms.iter().collect();
    sorted.par_sort_unstable_by_key(|(key, _)| *key);
    let (mut lexicon, mut bytes) = (fst::MapBuilder::memory(), Vec::new());
    for (key, entries) in sorted {
        lexicon
            .insert(key, bytes.len() as u64)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let scored = |entry: &(u32, [u16; 4])| {
            (entry.0, (255.0 * impact(key, entries.len(), entry)).round() as u8)
        };
        postings::write(&entries.iter().map(scored).collect::<Vec<_>>(), &mut bytes)?;
    }
    Ok((lexicon.into_inner().map_err(|error| Error::Invalid(error.to_string()))?, bytes))
}
