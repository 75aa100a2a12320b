//! What a hook gives back to its host.

use serde::Serialize;

/// The most text that one reply holds, in bytes. Four hosts cut or drop context near 10,000.
pub(crate) const LONGEST_CONTEXT: usize = 8800;

/// What the hook's process prints and returns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// For standard output.
    pub stdout: String,
    /// For standard error.
    pub stderr: String,
    /// The exit status.
    pub exit_code: u8,
}

impl Reply {
    pub(crate) fn json(value: &serde_json::Value) -> Self {
        Self { stdout: format!("{value}\n"), ..Self::default() }
    }

    /// A reply that blocks the call through exit status 2, with the reason on stderr.
    pub(crate) fn blocking(reason: String) -> Self {
        Self { stderr: reason + "\n", exit_code: 2, ..Self::default() }
    }
}
