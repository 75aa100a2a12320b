use std::path::{Path, PathBuf};

/// Why a Writ call failed. Each message names the file and the repair.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A stored index or model is not what it was when written.
    #[error("the {what} is damaged ({detail}); build it again")]
    Damaged {
        /// "index" or "model".
        what: &'static str,
        /// The first inconsistency found.
        detail: &'static str,
    },
    /// A stored file comes from a later release. Do not overwrite it.
    #[error("the {what} has format version {found}, and this release reads {supported}; upgrade")]
    NewerFormat {
        /// "index" or "model".
        what: &'static str,
        /// The version in the file.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },
    /// The model's source files could not be fetched, or are not the pinned ones.
    #[error("{0}")]
    Model(String),
    /// An argument or an input file makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A data set's folder holds no queries.
    #[error("{} has no queries.jsonl", .0.display())]
    NoQueries(PathBuf),
    /// A study was asked of a data set in which no query is labelled with a relevant rule.
    #[error("no query has a relevant rule")]
    NoRelevantRule,
    /// An evaluation was to rank by vectors, but has no source of them.
    #[error("this mode needs the model, or another model's vectors")]
    NoVectors,
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
