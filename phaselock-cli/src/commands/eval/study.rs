//! The measurements behind `eval report`. Quality is MRR@5 throughout.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use writ::{
    Encoder, Index, IndexBuilder, Rule,
    eval::{self, DataSet, Difference, Interval, Metric, Question, Run},
};

use super::{
    Fallible, quantile,
    retrieve::{Mode, Prepared},
};

pub const KINDS: [&str; 2] = ["real", "synthetic"];
const DEPTH: usize = 5;
const MOST_MISSES: usize = 12;

#[derive(Default, Serialize)]
pub struct Study {
    pub rules: usize,
    pub systems: Vec<&'static str>,
    pub sizes: Vec<usize>,
    pub cells: Vec<Cell>,
    /// Synthetic less real, paired by the labelled rule: size, system, difference.
    pub flattery: Vec<(usize, &'static str, Interval)>,
    pub contrasts: Vec<Contrast>,
    /// For each kind, the share of a query's words that its rule has too.
    pub overlap: BTreeMap<&'static str, Vec<f64>>,
    /// The evidence for queries that need a rule, and for texts that need none.
    pub evidence: [Vec<f64>; 2],
    pub never_retrieved: Vec<String>,
    pub misses: Vec<Miss>,
}

#[derive(Serialize)]
pub struct Cell {
    pub size: usize,
    pub system: &'static str,
    pub kind: &'static str,
    pub queries: usize,
    pub quality: Interval,
    pub median_ms: f64,
    #[serde(skip)]
    by_query: BTreeMap<String, f64>,
}

/// The second system less the first, on the same queries.
#[derive(Serialize)]
pub struct Contrast {
    pub size: usize,
    pub kind: &'static str,
    pub systems: [&'static str; 2],
    pub difference: Difference,
}

#[derive(Serialize)]
pub struct Miss {
    pub query: String,
    pub wanted: String,
    pub found: String,
    /// None if it is not among the first hundred.
    pub rank: Option<usize>,
}

fn kind_of(question: &Question) -> &'static str {
    KINDS[usize::from(question.is_synthetic())]
}

fn words(text: &str) -> HashSet<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 3)
        .map(str::to_lowercase)
        .collect()
}

/// Rule books of one size, each with the queries that it answers. At most a quarter of a book is
/// there for its labels; the rest is drawn at random.
fn books(data: &DataSet, size: usize) -> Vec<(Vec<Rule>, HashSet<&str>)> {
    let mut rng = fastrand::Rng::with_seed(size as u64);
    let mut by_rules = BTreeMap::<Vec<_>, Vec<_>>::new();
    data.questions.iter().for_each(|question| {
        by_rules
            .entry(data.qrels.relevant(&question.id).collect())
            .or_default()
            .push(question.id.as_str())
    });
    let mut groups: Vec<_> = by_rules.into_iter().filter(|(rules, _)| !rules.is_empty()).collect();
    rng.shuffle(&mut groups);
    let book = |groups: &[(Vec<&str>, Vec<_>)]| {
        let needed: HashSet<_> =
            groups.iter().flat_map(|(rules, _)| rules.iter().copied()).collect();
        let mut rules: Vec<_> = data.rules.iter().collect();
        rng.shuffle(&mut rules);
        rules.sort_by_key(|rule| !needed.contains(rule.id.as_str()));
        (
            rules.into_iter().take(size.max(needed.len())).cloned().collect(),
            groups.iter().flat_map(|(_, queries)| queries.iter().copied()).collect(),
        )
    };
    groups
        .chunks(if size == data.rules.len() { usize::MAX } else { (size / 4).max(1) })
        .map(book)
        .collect()
}

impl Study {
    pub fn run(
        data: &DataSet,
        whole: &Index,
        encoder: Option<&Encoder>,
        sizes: &[usize],
        known_language: bool,
    ) -> Fallible<Self> {
        let systems: &[_] = match encoder {
            Some(_) => &[("BM25", Mode::Bm25), ("vectors", Mode::Vector), ("Writ", Mode::Hybrid)],
            None => &[("BM25", Mode::Bm25), ("Writ", Mode::Lexical)],
        };
        let sizes: BTreeSet<_> =
            sizes.iter().map(|size| (*size).clamp(1, data.rules.len())).collect();
        let mut study = Self {
            rules: whole.len(),
            systems: systems.iter().map(|(name, _)| *name).collect(),
            sizes: Vec::from_iter(sizes),
            ..Self::default()
        };
        let mut prepared = Prepared::all(&data.questions, whole, encoder, known_language)?;
        for size in study.sizes.clone() {
            let mut outcomes = vec![(Run::default(), Vec::new()); systems.len()];
            for (rules, asked) in books(data, size) {
                let index = IndexBuilder::new(rules).encoder(encoder).reuse(whole).build()?;
                for one in
                    prepared.iter_mut().filter(|one| asked.contains(one.question.id.as_str()))
                {
                    for ((_, mode), (run, times)) in systems.iter().zip(&mut outcomes) {
                        times.push(one.search(&index, mode.stages(), DEPTH, run)?.1);
                    }
                }
            }
            systems.iter().zip(outcomes).for_each(|((name, _), (run, times))| {
                study.add_cells(data, size, name, &run, quantile(times, 0.5))
            });
        }
        study.add_differences(data);
        study.add_details(data, whole, &mut prepared, systems[systems.len() - 1].1)?;
        Ok(study)
    }

    pub fn cell(&self, size: usize, system: &str, kind: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| (cell.size, cell.system, cell.kind) == (size, system, kind))
    }

    fn add_cells(
        &mut self,
        data: &DataSet,
        size: usize,
        system: &'static str,
        run: &Run,
        median_ms: f64,
    ) {
        for kind in KINDS {
            let own = data.questions.iter().filter(|question| {
                kind_of(question) == kind && data.qrels.relevant(&question.id).next().is_some()
            });
            let own: HashSet<_> = own.map(|question| question.id.as_str()).collect();
            let qrels = data.qrels.filtered(|query, _| own.contains(query));
            for summary in eval::score(&qrels, run, &Metric::usual()[1..2], 0)
                .metrics
                .into_values()
                .filter(|_| !own.is_empty())
            {
                let by_query = qrels
                    .queries()
                    .map(|(query, _)| query.to_owned())
                    .zip(summary.values)
                    .collect();
                self.cells.push(Cell {
                    size,
                    system,
                    kind,
                    queries: own.len(),
                    quality: summary.interval,
                    median_ms,
                    by_query,
                });
            }
        }
    }

    fn add_differences(&mut self, data: &DataSet) {
        let by_rule = |cell: &Cell| {
            let mut values = BTreeMap::<_, Vec<_>>::new();
            cell.by_query.iter().for_each(|(query, value)| {
                values.entry(data.qrels.relevant(query).next()).or_default().push(*value)
            });
            BTreeMap::from_iter(
                values
                    .into_iter()
                    .map(|(rule, values)| (rule, values.iter().sum::<f64>() / values.len() as f64)),
            )
        };
        for (n, first) in self.cells.iter().enumerate() {
            for second in self.cells[n + 1..].iter().filter(|second| second.size == first.size) {
                if first.kind == second.kind {
                    let [a, b] =
                        [first, second].map(|cell| Vec::from_iter(cell.by_query.values().copied()));
                    self.contrasts.push(Contrast {
                        size: first.size,
                        kind: first.kind,
                        systems: [first.system, second.system],
                        difference: Difference::between(&a, &b, 0),
                    });
                } else if first.system == second.system {
                    let synthetic = by_rule(second);
                    let gaps: Vec<_> = by_rule(first)
                        .iter()
                        .filter_map(|(rule, real)| Some(synthetic.get(rule)? - real))
                        .collect();
                    self.flattery.extend(
                        (!gaps.is_empty())
                            .then(|| (first.size, first.system, Interval::of(&gaps, 0))),
                    );
                }
            }
        }
    }

    /// With Writ, on the whole rule book.
    fn add_details(
        &mut self,
        data: &DataSet,
        whole: &Index,
        prepared: &mut [Prepared],
        mode: Mode,
    ) -> Fallible<()> {
        let mut retrieved = HashSet::new();
        for one in prepared {
            let (results, _) = one.search(whole, mode.stages(), 100, &mut Run::default())?;
            let (question, evidence) = (one.question, f64::from(results.evidence));
            retrieved.extend(results.hits.iter().take(DEPTH).map(|hit| hit.id.clone()));
            self.evidence[1].extend((question.set() == "none").then_some(evidence));
            let Some(wanted) =
                data.qrels.relevant(&question.id).find_map(|id| whole.rule(id).ok()?)
            else {
                continue;
            };
            self.evidence[0].push(evidence);
            let (own, its) = (words(&question.text), words(&wanted.embedding_text()));
            self.overlap
                .entry(kind_of(question))
                .or_default()
                .push(own.intersection(&its).count() as f64 / own.len().max(1) as f64);
            let rank = results
                .hits
                .iter()
                .position(|hit| data.qrels.relevant(&question.id).any(|id| id == hit.id))
                .map(|n| n + 1);
            if rank.is_none_or(|rank| rank > DEPTH) {
                let found = results
                    .hits
                    .first()
                    .map_or("nothing".into(), |hit| format!("[{}] {}", hit.id, hit.title));
                self.misses.push(Miss {
                    query: question.text.clone(),
                    wanted: format!("[{}] {}", wanted.id, wanted.title),
                    found,
                    rank,
                });
            }
        }
        self.misses.sort_by_key(|miss| std::cmp::Reverse(miss.rank.unwrap_or(usize::MAX)));
        self.misses.truncate(MOST_MISSES);
        self.never_retrieved = data
            .rules
            .iter()
            .map(|rule| rule.id.clone())
            .filter(|id| !retrieved.contains(id))
            .collect();
        Ok(())
    }
}
