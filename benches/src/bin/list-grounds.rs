//! Prints each text's vector, and the grounds of its five best hits, for `benches/fit/fit.py`.
//!
//! It reads one [`Request`] as JSON from standard input, and prints one [`Answer`] for each text.

use std::{error::Error, io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};
use writ::{Encoder, Grounds, Index, IndexBuilder, Query, RuleBook};

#[derive(Deserialize)]
struct Request {
    model: PathBuf,
    /// The files that hold the rules.
    book: Vec<PathBuf>,
    /// The ids of the rules to keep, if not all.
    only: Option<Vec<String>>,
    /// An index whose vectors are reused, and which is replaced.
    cache: PathBuf,
    /// Each text, with its vector if that is known already.
    texts: Vec<(String, Option<Vec<f32>>)>,
}

#[derive(Serialize)]
struct Answer {
    vector: Option<Vec<f32>>,
    by_meaning: Vec<(String, Grounds)>,
    by_words: Vec<(String, Grounds)>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let request: Request = serde_json::from_reader(std::io::stdin().lock())?;
    let (encoder, mut book) = (Encoder::open(&request.model)?, RuleBook::default());
    for file in &request.book {
        book.read(&file.to_string_lossy(), &std::fs::read(file)?);
    }
    book.rules.retain(|rule| request.only.as_ref().is_none_or(|ids| ids.contains(&rule.id)));
    let cached = Index::open(&request.cache).ok();
    let index = IndexBuilder::new(book.rules).encoder(&encoder).reuse(cached.as_ref()).build()?;
    if request.only.is_none() {
        index.save(&request.cache)?;
    }
    let hits = |query: &Query| -> Result<Vec<_>, writ::Error> {
        Ok(index.search(query)?.hits.into_iter().map(|hit| (hit.id, hit.grounds)).collect())
    };
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for (text, known) in request.texts {
        let mut query = index.query(&text, known.is_none().then_some(&encoder))?;
        (query.skip_always, query.vector) = (true, known.or(query.vector));
        let by_meaning = hits(&query)?;
        let vector = query.vector.take();
        serde_json::to_writer(&mut out, &Answer { vector, by_meaning, by_words: hits(&query)? })?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
