//! The index against its plain twin, and against damage.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;

use fastrand::Rng;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use writ::{Briefing, Error, Index, IndexBuilder, Query, Rule, eval::DataSet};

const DIMENSIONS: usize = 96;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn words(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| format!("w{}x ", rng.usize(..30) * rng.usize(..30))).collect()
}

fn vector(rng: &mut Rng) -> Vec<f32> {
    (0..DIMENSIONS).map(|_| rng.f32() - 0.5).collect()
}

fn book(rng: &mut Rng, count: usize) -> (Vec<Rule>, Vec<f32>) {
    let rule = |n| {
        let mut rule = Rule::new(format!("R-{n:04}"), words(rng, 3), words(rng, 12));
        rule.languages = Vec::from_iter(
            rng.choice([None, Some("php"), Some("rust")]).flatten().map(str::to_owned),
        );
        rule.paths = Vec::from_iter(
            rng.choice([None, None, Some("*.xml"), Some("app/**")]).flatten().map(str::to_owned),
        );
        rule.always = n == 1;
        rule
    };
    let rules = (0..count).map(rule).collect();
    (rules, (0..count).flat_map(|_| vector(rng)).collect())
}

fn ids(index: &Index, query: &Query) -> Vec<String> {
    index.search(query).unwrap().hits.into_iter().map(|hit| hit.id).collect()
}

fn exhaustive(query: &Query) -> Query {
    let mut plain = query.clone();
    plain.stages.shortlist = false;
    plain
}

#[test]
fn the_shortlist_keeps_nearly_all_of_the_exhaustive_top_five() {
    let mut rng = Rng::with_seed(1);
    let (rules, rows) = book(&mut rng, 2000);
    let index = IndexBuilder::new(rules).vectors(&rows, DIMENSIONS).build().unwrap();
    let mut kept = 0;
    for _ in 0..100 {
        let mut query = Query::new(&words(&mut rng, 5));
        query.vector = Some(vector(&mut rng));
        let fast = ids(&index, &query);
        kept += ids(&index, &exhaustive(&query)).iter().filter(|id| fast.contains(id)).count();
    }
    assert!(kept >= 480, "{kept} of 500");
}

#[test]
fn a_newer_index_is_refused_and_not_overwritten() {
    let (file, index) = (
        tempfile::NamedTempFile::new().unwrap(),
        IndexBuilder::new(DataSet::sample().unwrap().rules).build().unwrap(),
    );
    index.save(file.path()).unwrap();
    let mut bytes = std::fs::read(&file).unwrap();
    bytes[8] += 1;
    std::fs::write(&file, &bytes).unwrap();
    assert!(matches!(Index::open(file.path()), Err(Error::NewerFormat { .. })));
    assert!(matches!(index.save(file.path()), Err(Error::NewerFormat { .. })));
    assert_eq!(std::fs::read(&file).unwrap(), bytes);
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn lexical_search_equals_a_full_sort(seed: u64, count in 0..400usize, limit in 0..12usize) {
        let mut rng = Rng::with_seed(seed);
        let index = IndexBuilder::new(book(&mut rng, count).0).build().unwrap();
        let mut query = Query::new(&words(&mut rng, 6));
        query.limit = count;
        let sorted = ids(&index, &exhaustive(&query));
        query.limit = limit;
        prop_assert_eq!(ids(&index, &query), &sorted[..limit.min(sorted.len())]);
    }

    #[test]
    fn bitmap_filters_equal_a_scan_of_the_rules(
        seed: u64,
        count in 1..150usize,
        path in "(app/a.php|etc/di.xml|lib/a.rs)",
    ) {
        let mut rng = Rng::with_seed(seed);
        let (rules, rows) = book(&mut rng, count);
        let index = IndexBuilder::new(rules.clone()).vectors(&rows, DIMENSIONS).build().unwrap();
        let mut query = Query::new("");
        (query.vector, query.limit) = (Some(vector(&mut rng)), count);
        (query.languages, query.paths) = (vec!["php".into()], vec![path.clone()]);
        let applies = |rule: &Rule| rule.languages != ["rust"] && rule.concerns(&path);
        let expected = rules.into_iter().filter(applies).map(|rule| rule.id);
        prop_assert_eq!(BTreeSet::from_iter(ids(&index, &query)), BTreeSet::from_iter(expected));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_index_never_panics(
        damage in vec((any::<prop::sample::Index>(), 1..=255u8), 1..40),
        cut in prop::option::weighted(0.1, any::<prop::sample::Index>()),
    ) {
        let mut rng = Rng::with_seed(3);
        let (rules, rows) = book(&mut rng, 12);
        let file = tempfile::NamedTempFile::new().unwrap();
        let whole = IndexBuilder::new(rules.clone()).vectors(&rows, DIMENSIONS).build().unwrap();
        whole.save(file.path()).unwrap();
        let mut bytes = std::fs::read(&file).unwrap();
        damage.iter().for_each(|(at, flip)| *at.get_mut(&mut bytes) ^= flip);
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        std::fs::write(&file, bytes).unwrap();
        prop_assert!(Index::open(file.path()).is_err());
        if let Ok(index) = Index::open_unverified(file.path()) {
            let mut query = Query::new(&rules.iter().map(Rule::embedding_text).collect::<String>());
            query.vector = Some(vector(&mut rng));
            (query.languages, query.paths) = (vec!["php".into()], vec!["app/a.xml".into()]);
            let mut briefing = Briefing::new(BTreeSet::new(), 1000, 9000);
            let _ = (briefing.add_always(&index), briefing.add_relevant(&index, &query));
            let _ = (index.for_paths(&query), index.rules().count());
        }
    }
}
