//! Checks that git is new enough.

use super::doctor::{Diagnosis, Health};
use crate::sys::git::Git;

/// The first git whose `rev-parse` knows `--end-of-options`.
const OLDEST: (u32, u32) = (2, 30);

/// A failure, if git cannot be started or is too old.
pub fn diagnose(git: Git) -> Option<Diagnosis> {
    let fault = match git.line(&["version"]) {
        Ok(said) if is_too_old(&said) => format!("{said} is too old"),
        Ok(_) => return None,
        Err(error) => error.to_string(),
    };
    let detail = format!("{fault}; install git {}.{} or later", OLDEST.0, OLDEST.1);
    Some(Diagnosis::new("git", Health::Failure, detail))
}

fn is_too_old(said: &str) -> bool {
    let mut numbers = said.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    numbers.next().zip(numbers.next()).is_some_and(|version| version < OLDEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers_whatever_follows_them() {
        assert!(is_too_old("git version 2.9.5"));
        assert!(is_too_old("git version 2.24.3 (Apple Git-128)"));
        assert!(!is_too_old("git version 2.30.0.windows.1"));
        assert!(!is_too_old("git version 3.0.0"));
    }
}
