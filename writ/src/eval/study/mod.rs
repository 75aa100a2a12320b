//! Compares retrievers across sizes of rule book, on real queries and on model-written ones.

mod books;
mod details;
mod differences;
mod results;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use results::{Cell, Contrast, Evidence, Flattery, Miss, QueryKind, Study};

use super::{
    DataSet, Experiment, Metric, Mode, Run, score::summarise, search::PreparedQuery,
    statistics::quantile,
};
use crate::{
    Index, IndexBuilder,
    error::{Error, Result},
};

/// Quality is MRR@5, so a result below this rank counts for nothing.
const DEPTH: usize = 5;

/// A retriever under study, and the name that it has in the results.
type System = (&'static str, Mode);

impl Experiment<'_> {
    /// Measures BM25, Writ and, if there is an encoder, vectors alone, on rule books of these
    /// sizes. With no sizes, it uses the whole book and books 5, 25 and 125 times smaller, as far
    /// as those have ten rules.
    ///
    /// Fails with [`Error::NoRelevantRule`] if there is nothing to score.
    pub fn study(&self, sizes: &[usize]) -> Result<Study> {
        let data = self.data;
        if data.rules.is_empty() || !data.questions.iter().any(|one| data.has_relevant_rule(one)) {
            return Err(Error::NoRelevantRule);
        }
        let writ_mode = if self.encoder.is_some() { Mode::Hybrid } else { Mode::Lexical };
        let mut systems = vec![("BM25", Mode::Bm25)];
        systems.extend(self.encoder.map(|_| ("vectors", Mode::Vector)));
        systems.push(("Writ", writ_mode));

        let whole = self.build_index()?;
        let mut queries = self.prepare(&data.questions, &whole)?;
        let mut study = Study {
            rules: whole.len(),
            systems: systems.iter().map(|(name, _)| *name).collect(),
            sizes: book_sizes(sizes, data.rules.len()),
            ..Study::default()
        };
        for size in &study.sizes {
            study.cells.extend(self.measure_size(*size, &systems, &whole, &mut queries)?);
        }
        study.add_differences(&data.qrels);
        study.add_details(data, &whole, &mut queries, writ_mode)?;
        Ok(study)
    }

    /// Measures each system on books of one size, whose vectors are copied from `whole`.
    fn measure_size(
        &self,
        size: usize,
        systems: &[System],
        whole: &Index,
        queries: &mut [PreparedQuery],
    ) -> Result<Vec<Cell>> {
        let mut outcomes = vec![(Run::default(), Vec::new()); systems.len()];
        for book in books::draw(self.data, size) {
            let index = IndexBuilder::new(book.rules).encoder(self.encoder).reuse(whole).build()?;
            let asked = queries.iter_mut().filter(|one| book.queries.contains(&*one.question.id));
            for query in asked {
                for ((_, mode), (run, latencies)) in systems.iter().zip(&mut outcomes) {
                    latencies.push(query.search_into(run, &index, mode.stages(), DEPTH)?);
                }
            }
        }
        let mut cells = Vec::new();
        for ((system, _), (run, latencies)) in systems.iter().zip(outcomes) {
            let median_ms = quantile(&latencies, 0.5);
            for kind in [QueryKind::Real, QueryKind::Synthetic] {
                cells.extend(cell(self.data, size, system, kind, &run, median_ms));
            }
        }
        Ok(cells)
    }
}

/// The sizes to study, in ascending order and none larger than the whole book.
fn book_sizes(asked: &[usize], whole: usize) -> Vec<usize> {
    let sizes: BTreeSet<_> = if asked.is_empty() {
        let usual = [125, 25, 5, 1].map(|divisor| whole / divisor);
        usual.into_iter().filter(|size| *size >= whole.min(10)).collect()
    } else {
        asked.iter().map(|size| (*size).clamp(1, whole)).collect()
    };
    sizes.into_iter().collect()
}

/// Scores a run on the labelled queries of one kind, if there are any.
fn cell(
    data: &DataSet,
    size: usize,
    system: &'static str,
    kind: QueryKind,
    run: &Run,
    median_ms: f64,
) -> Option<Cell> {
    let ids: HashSet<_> = data
        .questions
        .iter()
        .filter(|question| QueryKind::of(question) == kind && data.has_relevant_rule(question))
        .map(|question| question.id.as_str())
        .collect();
    if ids.is_empty() {
        return None;
    }
    let qrels = data.qrels.filtered(|query, _| ids.contains(query));
    let summary = summarise(&qrels, run, Metric::MRR_AT_5, 0);
    let by_query: BTreeMap<_, _> =
        qrels.queries().map(|(query, _)| query.to_owned()).zip(summary.values).collect();
    let (queries, quality) = (ids.len(), summary.interval);
    Some(Cell { size, system, kind, queries, quality, median_ms, by_query })
}
