//! What a study returns.

use std::{collections::BTreeMap, fmt};

use serde::{Serialize, Serializer};

use crate::eval::{Difference, Interval, Question};

/// How retrievers compare on a data set. Quality is MRR@5 throughout.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Study {
    /// How many rules the whole book has.
    pub rules: usize,
    /// The retrievers' names: `BM25`, `vectors` if there was an encoder, and `Writ`.
    pub systems: Vec<&'static str>,
    /// The sizes of rule book, in ascending order.
    pub sizes: Vec<usize>,
    /// The quality for each size, system and kind of query.
    pub cells: Vec<Cell>,
    /// How much higher synthetic queries score than real ones, for each size and system.
    pub flattery: Vec<Flattery>,
    /// The difference between every two systems, for each size and kind of query.
    pub contrasts: Vec<Contrast>,
    /// For each labelled query, the share of its words of four letters or more that its rule has.
    pub overlap: BTreeMap<QueryKind, Vec<f64>>,
    /// How sure Writ was that each text needs a rule.
    pub evidence: Evidence,
    /// The ids of the rules that Writ put in no query's top five.
    pub never_retrieved: Vec<String>,
    /// Up to twelve queries whose rule Writ ranked below fifth, worst first.
    pub misses: Vec<Miss>,
}

impl Study {
    /// The measurement for one size, system and kind of query, if the study has it.
    pub fn cell(&self, size: usize, system: &str, kind: QueryKind) -> Option<&Cell> {
        self.cells.iter().find(|cell| (cell.size, cell.system, cell.kind) == (size, system, kind))
    }
}

/// Who wrote a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum QueryKind {
    /// A person wrote it.
    Real,
    /// A model wrote it; see [`Question::is_synthetic`].
    Synthetic,
}

impl QueryKind {
    pub(super) fn of(question: &Question) -> Self {
        if question.is_synthetic() { Self::Synthetic } else { Self::Real }
    }
}

impl fmt::Display for QueryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How one system did on one kind of query, at one size of rule book.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cell {
    /// The number of rules in the book.
    pub size: usize,
    /// One of [`Study::systems`].
    pub system: &'static str,
    /// The kind of query.
    pub kind: QueryKind,
    /// How many queries of that kind have a relevant rule.
    pub queries: usize,
    /// Their MRR@5.
    pub quality: Interval,
    /// The system's median latency at this size, over queries of both kinds.
    pub median_ms: f64,
    #[serde(skip)]
    pub(super) by_query: BTreeMap<String, f64>,
}

/// How two systems differ on the same queries.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Contrast {
    /// The number of rules in the book.
    pub size: usize,
    /// The kind of query.
    pub kind: QueryKind,
    /// The two systems.
    pub systems: [&'static str; 2],
    /// The second system's quality minus the first's.
    pub difference: Difference,
}

/// How far synthetic queries overstate a system's quality. In JSON it is `[size, system, gap]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flattery {
    /// The number of rules in the book.
    pub size: usize,
    /// One of [`Study::systems`].
    pub system: &'static str,
    /// The quality on synthetic queries minus that on real ones, paired by the labelled rule.
    pub gap: Interval,
}

impl Serialize for Flattery {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.size, self.system, self.gap).serialize(serializer)
    }
}

/// Each text's [`Results::evidence`](crate::Results::evidence). In JSON it is
/// `[needing_a_rule, none]`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Evidence {
    /// The values for the queries that have a relevant rule.
    pub needing_a_rule: Vec<f64>,
    /// The values for the texts that need no rule.
    pub none: Vec<f64>,
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.needing_a_rule, &self.none).serialize(serializer)
    }
}

/// A query for which no relevant rule was among Writ's first five results.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Miss {
    /// The query's text.
    pub query: String,
    /// The labelled rule, as `[id] title`.
    pub wanted: String,
    /// The first result, as `[id] title`, or `nothing`.
    pub found: String,
    /// The rank of the best relevant result, if it is among the first hundred.
    pub rank: Option<usize>,
}
