//! Writ finds the few rules that matter to a question, among thousands, from a cold start.
//!
//! Read rule files into a [`RuleBook`], build an [`Index`], and search it. With an [`Encoder`]
//! the search also goes by meaning; a [`Briefing`] fits the result into an agent's context.
//!
//! ```
//! use writ::{IndexBuilder, Query, Rule};
//!
//! let index = IndexBuilder::new(vec![
//!     Rule::new("SQL-1", "Bind SQL values", "Never build a query from input."),
//!     Rule::new("LOG-1", "Keep secrets out of logs", "Mask tokens and passwords."),
//! ])
//! .build()?;
//! let results = index.search(&Query::new("a password shows in the log"))?;
//! assert_eq!(results.hits[0].id, "LOG-1");
//! # Ok::<(), writ::Error>(())
//! ```

mod audit;
mod container;
mod encoder;
mod error;
pub mod eval;
mod index;
mod kernel;
mod read;
mod replace;
mod rule;

pub use encoder::Encoder;
pub use error::Error;
pub use index::{Briefing, Grounds, Hit, Index, IndexBuilder, Query, Results, Signals, Stages};
pub use read::{Problem, RuleBook};
#[doc(hidden)]
pub use replace::replace;
pub use rule::{Example, Rule, Severity};

/// Runs `read` on an FST, or gives `None` if its bytes are corrupt: `fst` panics on those.
fn with_fst<R>(bytes: &[u8], read: impl FnOnce(&fst::raw::Fst<&[u8]>) -> R) -> Option<R> {
    let attempt = || fst::raw::Fst::new(bytes).ok().map(|fst| read(&fst));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).ok().flatten()
}

/// The vector scaled to length one; zero stays zero.
fn unit(vector: &[f32]) -> Vec<f32> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|x| x / length).collect()
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
