//! The paired differences between a study's cells.

use std::collections::BTreeMap;

use super::{Cell, Contrast, Flattery, Study};
use crate::eval::{Difference, Interval, Qrels};

impl Study {
    /// Compares every two cells of the same size that differ only in system or only in kind.
    pub(super) fn add_differences(&mut self, qrels: &Qrels) {
        for (n, first) in self.cells.iter().enumerate() {
            for second in self.cells[n + 1..].iter().filter(|second| second.size == first.size) {
                if first.kind == second.kind {
                    self.contrasts.push(contrast(first, second));
                } else if first.system == second.system {
                    // A system's cell for real queries comes before its cell for synthetic ones.
                    self.flattery.extend(flattery(first, second, qrels));
                }
            }
        }
    }
}

fn contrast(first: &Cell, second: &Cell) -> Contrast {
    let values = |cell: &Cell| Vec::from_iter(cell.by_query.values().copied());
    Contrast {
        size: first.size,
        kind: first.kind,
        systems: [first.system, second.system],
        difference: Difference::between(&values(first), &values(second), 0),
    }
}

/// Gives nothing if no rule has queries of both kinds.
fn flattery(real: &Cell, synthetic: &Cell, qrels: &Qrels) -> Option<Flattery> {
    let synthetic_means = mean_by_rule(synthetic, qrels);
    let gaps: Vec<_> = mean_by_rule(real, qrels)
        .iter()
        .filter_map(|(rule, real_mean)| Some(synthetic_means.get(rule)? - real_mean))
        .collect();
    let (size, system) = (real.size, real.system);
    (!gaps.is_empty()).then(|| Flattery { size, system, gap: Interval::of(&gaps, 0) })
}

/// The mean quality of each rule's queries. A query counts for its first relevant rule.
fn mean_by_rule<'a>(cell: &Cell, qrels: &'a Qrels) -> BTreeMap<Option<&'a str>, f64> {
    let mut by_rule = BTreeMap::<_, Vec<f64>>::new();
    for (query, value) in &cell.by_query {
        by_rule.entry(qrels.relevant(query).next()).or_default().push(*value);
    }
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    by_rule.into_iter().map(|(rule, values)| (rule, mean(values))).collect()
}
