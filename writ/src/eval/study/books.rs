//! Draws smaller rule books from a data set.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

use crate::{Rule, eval::DataSet};

/// Some of a data set's rules, and the ids of the queries to put to them.
pub struct Book<'a> {
    pub rules: Vec<Rule>,
    pub queries: HashSet<&'a str>,
}

/// The ids of some rules, and the ids of the queries for which exactly those are relevant.
type Group<'a> = (Vec<&'a str>, Vec<&'a str>);

/// Draws enough books of one size that each labelled query has a book with its relevant rules.
/// In a book smaller than the whole, about a quarter of the rules are there because a query needs
/// them, and the rest are drawn at random. The size is the seed.
pub fn draw(data: &DataSet, size: usize) -> Vec<Book<'_>> {
    let mut rng = Rng::with_seed(size as u64);
    let mut by_rules = BTreeMap::<Vec<_>, Vec<_>>::new();
    for question in data.questions.iter().filter(|question| data.has_relevant_rule(question)) {
        let rules = data.qrels.relevant(&question.id).collect();
        by_rules.entry(rules).or_default().push(question.id.as_str());
    }
    let mut groups: Vec<Group> = by_rules.into_iter().collect();
    rng.shuffle(&mut groups);
    let groups_per_book = if size == data.rules.len() { usize::MAX } else { (size / 4).max(1) };
    groups.chunks(groups_per_book).map(|groups| fill(groups, &data.rules, size, &mut rng)).collect()
}

/// A book with the rules that these groups need, and random others up to `size`.
fn fill<'a>(groups: &[Group<'a>], all: &[Rule], size: usize, rng: &mut Rng) -> Book<'a> {
    let needed: HashSet<_> = groups.iter().flat_map(|(rules, _)| rules.iter().copied()).collect();
    let mut rules: Vec<_> = all.iter().collect();
    rng.shuffle(&mut rules);
    rules.sort_by_key(|rule| !needed.contains(rule.id.as_str()));
    Book {
        rules: rules.into_iter().take(size.max(needed.len())).cloned().collect(),
        queries: groups.iter().flat_map(|(_, queries)| queries.iter().copied()).collect(),
    }
}
