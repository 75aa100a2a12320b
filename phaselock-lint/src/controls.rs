//! The files and comments through which a project configures or silences its linters.

use crate::{adapters, format, tools_not_run};

/// How a project configures or silences one tool.
#[derive(Clone, Copy)]
pub(crate) struct Controls {
    /// The languages in whose files `suppressions` count. If `language.rs` does not know the first
    /// one, it becomes the language of the adapter's extensions.
    pub languages: &'static [&'static str],
    /// Texts that silence the tool, in lower case and without spaces.
    pub suppressions: &'static [&'static str],
    /// Lower-case name globs of the files that hold nothing but its settings or baseline. These
    /// files are sensitive, and a change that loosens one is reported.
    pub settings_files: &'static [&'static str],
    /// Name globs of further files that probably hold its settings. A change that loosens one is
    /// reported, but the files are not sensitive.
    pub likely_settings_files: &'static [&'static str],
    /// Names of the files that it shares with other tools, such as `pyproject.toml`.
    pub shared_files: &'static [&'static str],
    /// A section of a shared file concerns the tool if its heading contains one of these words.
    pub shared_sections: &'static [&'static str],
}

impl Controls {
    pub const NONE: Self = Self {
        languages: &[],
        suppressions: &[],
        settings_files: &[],
        likely_settings_files: &[],
        shared_files: &[],
        shared_sections: &[],
    };

    /// The controls of every known tool, whether or not it has an adapter.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        adapters::ALL.iter().map(|adapter| &adapter.controls).chain(tools_not_run::ALL)
    }
}

/// Lower-case globs for the names of files that hold nothing but a linter's or a formatter's
/// settings, or a baseline. Files that other tools share, such as `pyproject.toml`, are left out.
/// It does not allocate.
pub fn settings_names() -> impl Iterator<Item = &'static str> {
    Controls::all()
        .flat_map(|controls| controls.settings_files)
        .copied()
        .chain(format::settings_names())
}

#[cfg(test)]
mod tests {
    use phaselock_glob::Dialect;

    use super::*;

    #[test]
    fn settings_names_are_valid_globs_for_lower_case_names() {
        for glob in settings_names() {
            assert_eq!(Dialect::PLAIN.validate(glob), Ok(()), "{glob}");
            assert!(glob == glob.to_lowercase() && !glob.contains('/'), "{glob}");
        }
    }

    #[test]
    fn settings_names_cover_own_files_and_leave_out_shared_ones() {
        let is_named = |name| settings_names().any(|glob| Dialect::PLAIN.matches(glob, name));
        for name in [
            "phpstan-baseline.neon",
            ".rubocop_todo.yml",
            "psalm.xml",
            ".golangci.yml",
            ".prettierrc.js",
        ] {
            assert!(is_named(name), "{name}");
        }
        for name in [
            "pyproject.toml",
            "setup.cfg",
            "cargo.toml",
            "go.mod",
            "package.json",
            "phpstan-notes.md",
        ] {
            assert!(!is_named(name), "{name}");
        }
    }

    #[test]
    fn suppressions_are_spelled_as_they_are_searched_for() {
        for controls in Controls::all() {
            for marker in controls.suppressions {
                assert_eq!(*marker, marker.to_lowercase().replace(' ', ""));
                assert!(!controls.languages.is_empty(), "{marker} counts in no language");
            }
        }
    }
}
