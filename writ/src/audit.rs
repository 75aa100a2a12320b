//! Finds problems that involve several rules, and so show only in the whole rule book.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use crate::{Index, Problem, Query, Rule, error::Result, index::Wording};

impl Index {
    /// Finds dangling links, cycles of `depends_on` and near duplicates. Also reports if the
    /// `always` rules exceed `host_bytes` even when each is shortened to one line.
    pub fn audit(&self, host_bytes: usize) -> Result<Vec<Problem>> {
        let rules = self.rules().collect::<Result<Vec<_>>>()?;
        let by_id: HashMap<_, _> = rules.iter().map(|rule| (rule.id.as_str(), rule)).collect();
        let twins =
            rules.par_iter().map(|rule| self.near_duplicate(rule)).collect::<Result<Vec<_>>>()?;
        let mut problems = Vec::new();
        for (rule, twin) in rules.iter().zip(twins) {
            let mut report = |message: String| {
                problems.push(Problem::new(&rule.source, format!("{} {message}", rule.id)))
            };
            let links = rule.depends_on.iter().chain(&rule.conflicts_with).chain(&rule.related);
            for id in links.filter(|id| !by_id.contains_key(id.as_str())) {
                report(format!(
                    "has a dangling link to {id}, which does not exist; correct or remove it"
                ));
            }
            if depends_on_itself(rule, &by_id) {
                report(format!(
                    "is in a cycle of depends_on, through {}; remove a link",
                    rule.depends_on.join(", ")
                ));
            }
            if let Some(twin) = twin.filter(|twin| twin.id < rule.id) {
                report(format!("is a near duplicate of {} ({}); merge them", twin.id, twin.source));
            }
        }
        let always: Vec<_> = rules.iter().filter(|rule| rule.always).collect();
        let as_line =
            |rule: &&Rule| rule.id.len() + 6 + (rule.title.len() + rule.statement.len()).min(200);
        let bytes: usize = always.iter().map(as_line).sum();
        if let Some(last) = always.last().filter(|_| bytes > host_bytes) {
            let message = format!(
                "the {} `always` rules take {bytes} bytes as a line each, over the host's limit \
                 of {host_bytes}; rank some instead",
                always.len()
            );
            problems.push(Problem::new(&last.source, message));
        }
        Ok(problems)
    }

    /// Another rule that says what this one says, for the same languages and paths.
    pub fn near_duplicate(&self, rule: &Rule) -> Result<Option<Rule>> {
        for hit in self.search(&Query { limit: 3, ..Query::new(&rule.embedding_text()) })?.hits {
            let is_twin = |other: &Rule| {
                other.id != rule.id
                    && (other.languages.is_empty()
                        || rule.languages.is_empty()
                        || other.languages == rule.languages)
                    && Wording::new(rule).repeats(&Wording::new(other))
            };
            if let Some(twin) = self.rule(&hit.id)?.filter(is_twin) {
                return Ok(Some(twin));
            }
        }
        Ok(None)
    }
}

fn depends_on_itself(rule: &Rule, by_id: &HashMap<&str, &Rule>) -> bool {
    let (mut pending, mut seen) = (rule.depends_on.iter().collect::<Vec<_>>(), HashSet::new());
    while let Some(id) = pending.pop() {
        if *id == rule.id {
            return true;
        } else if seen.insert(id) {
            pending.extend(by_id.get(id.as_str()).into_iter().flat_map(|other| &other.depends_on));
        }
    }
    false
}
