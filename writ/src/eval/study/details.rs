//! A closer look at Writ on the whole rule book: abstention, word overlap and failures.

use std::{cmp::Reverse, collections::HashSet};

use super::{DEPTH, Miss, QueryKind, Study};
use crate::{
    Hit, Index,
    error::Result,
    eval::{DataSet, Mode, search::PreparedQuery},
};

/// How far down the results to look for the rule that a query missed.
const DEEPEST_RANK: usize = 100;
const MOST_MISSES: usize = 12;

impl Study {
    pub(super) fn add_details(
        &mut self,
        data: &DataSet,
        whole: &Index,
        queries: &mut [PreparedQuery],
        mode: Mode,
    ) -> Result<()> {
        let mut retrieved = HashSet::new();
        for prepared in queries {
            let results = prepared.search(whole, mode.stages(), DEEPEST_RANK)?;
            let (question, evidence) = (prepared.question, f64::from(results.evidence));
            retrieved.extend(results.hits.iter().take(DEPTH).map(|hit| hit.id.clone()));
            if question.needs_no_rule() {
                self.evidence.none.push(evidence);
            }
            let relevant = || data.qrels.relevant(&question.id);
            let Some(wanted) = relevant().find_map(|id| whole.rule(id).ok()?) else { continue };
            self.evidence.needing_a_rule.push(evidence);
            let overlap = word_overlap(&question.text, &wanted.embedding_text());
            self.overlap.entry(QueryKind::of(question)).or_default().push(overlap);
            let is_relevant = |hit: &Hit| relevant().any(|id| id == hit.id);
            let rank = results.hits.iter().position(is_relevant).map(|n| n + 1);
            if rank.is_none_or(|rank| rank > DEPTH) {
                let found = results.hits.first().map(|hit| heading(&hit.id, &hit.title));
                self.misses.push(Miss {
                    query: question.text.clone(),
                    wanted: heading(&wanted.id, &wanted.title),
                    found: found.unwrap_or_else(|| "nothing".into()),
                    rank,
                });
            }
        }
        self.misses.sort_by_key(|miss| Reverse(miss.rank.unwrap_or(usize::MAX)));
        self.misses.truncate(MOST_MISSES);
        let ids = data.rules.iter().map(|rule| &rule.id);
        self.never_retrieved = ids.filter(|id| !retrieved.contains(*id)).cloned().collect();
        Ok(())
    }
}

fn heading(id: &str, title: &str) -> String {
    format!("[{id}] {title}")
}

/// The share of the query's longer words that the rule has too.
fn word_overlap(query: &str, rule: &str) -> f64 {
    let query = longer_words(query);
    query.intersection(&longer_words(rule)).count() as f64 / query.len().max(1) as f64
}

fn longer_words(text: &str) -> HashSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| word.len() > 3).map(str::to_lowercase).collect()
}
