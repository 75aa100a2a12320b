//! The ranking metrics, and their names.

use std::{fmt, str::FromStr};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Ndcg,
    Mrr,
    Recall,
    Hit,
    Map,
}

const KINDS: [(&str, Kind); 5] = [
    ("ndcg", Kind::Ndcg),
    ("mrr", Kind::Mrr),
    ("recall", Kind::Recall),
    ("hit", Kind::Hit),
    ("map", Kind::Map),
];

/// `ndcg`, `mrr`, `recall`, `hit` or `map`, with a depth such as `@10` or over the whole ranking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric {
    kind: Kind,
    depth: Option<usize>,
}

impl Metric {
    pub(super) const MRR_AT_5: Self = Self { kind: Kind::Mrr, depth: Some(5) };

    /// nDCG@10, MRR@5, recall@10, hit rate at 5 and MAP.
    pub fn usual() -> Vec<Self> {
        let usual = [
            (Kind::Ndcg, Some(10)),
            (Kind::Mrr, Some(5)),
            (Kind::Recall, Some(10)),
            (Kind::Hit, Some(5)),
            (Kind::Map, None),
        ];
        usual.map(|(kind, depth)| Self { kind, depth }).to_vec()
    }

    pub(super) fn depth(self) -> usize {
        self.depth.unwrap_or(usize::MAX)
    }

    /// `found` has the grade of each result, and `ideal` the positive grades, highest first.
    pub(super) fn value(self, found: &[Option<i32>], ideal: &[i32]) -> f64 {
        let ranked = |grades: &mut dyn Iterator<Item = i32>| -> Vec<(f64, f64)> {
            grades
                .take(self.depth())
                .zip(1..)
                .filter(|(grade, _)| *grade > 0)
                .map(|(grade, rank)| (f64::from(grade), f64::from(rank)))
                .collect()
        };
        let gain = |hits: &[(f64, f64)]| {
            hits.iter().map(|(grade, rank)| grade / (rank + 1.0).log2()).sum::<f64>()
        };
        let hits = ranked(&mut found.iter().map(|grade| grade.unwrap_or(0)));
        let Some((_, first_rank)) = hits.first() else { return 0.0 };
        match self.kind {
            Kind::Ndcg => gain(&hits) / gain(&ranked(&mut ideal.iter().copied())),
            Kind::Mrr => 1.0 / first_rank,
            Kind::Recall => hits.len() as f64 / ideal.len() as f64,
            Kind::Hit => 1.0,
            Kind::Map => {
                hits.iter().zip(1..).map(|((_, rank), count)| f64::from(count) / rank).sum::<f64>()
                    / ideal.len() as f64
            }
        }
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, depth) = text
            .split_once('@')
            .map_or((text, None), |(name, depth)| (name, Some(depth.parse().unwrap_or(0))));
        match KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, kind)) if depth != Some(0) => Ok(Self { kind: *kind, depth }),
            _ => Err(Error::Invalid(format!(
                "`{text}` is no metric; use ndcg, mrr, recall, hit or map, with a depth such as @10"
            ))),
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        KINDS
            .iter()
            .filter(|(_, kind)| *kind == self.kind)
            .try_for_each(|(name, _)| f.write_str(name))?;
        self.depth.map_or(Ok(()), |depth| write!(f, "@{depth}"))
    }
}
