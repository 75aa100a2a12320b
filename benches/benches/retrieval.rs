//! The encoder, and a search of the sample rule book. Both need the model of `scripts/bench`.

#![allow(clippy::expect_used, clippy::unwrap_used, missing_docs)]

use std::path::PathBuf;

use criterion::{Criterion, criterion_group, criterion_main};
use writ::{Encoder, IndexBuilder, eval::DataSet};

const PROMPT: &str = "The product page is slow when the cart holds many items; find out why. ";

fn retrieval(criterion: &mut Criterion) {
    let tools = std::env::var_os("PHASELOCK_TEST_TOOLS").expect("run this through scripts/bench");
    let folder = tempfile::tempdir().unwrap();
    let packed = folder.path().join("model.writ");
    Encoder::pack(&PathBuf::from(tools).join("model"), &packed).unwrap();
    let encoder = Encoder::open(&packed).unwrap();
    for text in [PROMPT.to_owned(), PROMPT.repeat(7)] {
        let name = format!("encoder: {} word pieces", encoder.tokenize(&text).unwrap().len());
        criterion.bench_function(&name, |bencher| bencher.iter(|| encoder.embed(&text).unwrap()));
    }

    let rules = DataSet::sample().unwrap().rules;
    let index = IndexBuilder::new(rules).encoder(&encoder).build().unwrap();
    let prepare = || index.query(PROMPT, Some(&encoder)).unwrap();
    let query = prepare();
    assert!(!index.search(&query).unwrap().hits.is_empty());
    criterion.bench_function("search: from the text", |bencher| {
        bencher.iter(|| index.search(&prepare()).unwrap());
    });
    criterion.bench_function("search: with its vector given", |bencher| {
        bencher.iter(|| index.search(&query).unwrap());
    });
}

criterion_group!(benches, retrieval);
criterion_main!(benches);
