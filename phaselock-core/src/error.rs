use std::path::{Path, PathBuf};

/// Why a call did nothing. Each message names the cause and the repair.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is understood, and the project's state does not allow it.
    #[error("{0}")]
    Refused(String),
    /// An argument or a file makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// Git is missing, or failed.
    #[error("git {0}")]
    Git(String),
    /// The rule index or the model failed.
    #[error(transparent)]
    Writ(#[from] writ::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`: adds the file's path to an I/O error.
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    /// Puts the file's name before a parser's message.
    pub(crate) fn within<E: std::fmt::Display>(name: impl AsRef<Path>) -> impl FnOnce(E) -> Self {
        move |error| Self::Invalid(format!("{}: {error}", name.as_ref().display()))
    }
}

/// Fails with [`Error::Refused`].
pub(crate) fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Refused(reason.into()))
}

/// Fails with [`Error::Invalid`].
pub(crate) fn invalid<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(reason.into()))
}
