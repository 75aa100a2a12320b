//! Times searches in process: `time-search INDEX MODEL`, with a JSON list of texts on stdin.
//!
//! Prints the milliseconds of each whole search, and of each with its vector given.

use std::{error::Error, hint::black_box, path::PathBuf, time::Instant};

use writ::{Encoder, Index};

fn main() -> Result<(), Box<dyn Error>> {
    let [index, model] =
        [1, 2].map(|n| std::env::args_os().nth(n).map(PathBuf::from).unwrap_or_default());
    let (index, encoder) = (Index::open(&index)?, Encoder::open(&model)?);
    let texts: Vec<String> = serde_json::from_reader(std::io::stdin().lock())?;
    index.search(&index.query("warming up", Some(&encoder))?)?;
    let (mut whole, mut given, mut queries) = (Vec::new(), Vec::new(), Vec::new());
    for text in &texts {
        let start = Instant::now();
        let query = index.query(text, Some(&encoder))?;
        black_box(index.search(&query)?);
        whole.push(1e3 * start.elapsed().as_secs_f64());
        queries.push(query);
    }
    for query in &queries {
        let start = Instant::now();
        black_box(index.search(query)?);
        given.push(1e3 * start.elapsed().as_secs_f64());
    }
    println!("{}", serde_json::json!({"whole": whole, "given": given}));
    Ok(())
}
