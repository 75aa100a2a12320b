//! One glob matcher, with a [`Dialect`] for each kind of file that holds globs.
//!
//! ```
//! use phaselock_glob::Dialect;
//!
//! assert!(Dialect::PLAN.matches("app/[id]/*.tsx", "app/[id]/page.tsx"));
//! assert!(Dialect::RULE.matches("*.php", "app/code/Cart.php"));
//! assert!(!Dialect::PLAIN.matches("*.php", "app/code/Cart.php"));
//! ```

use std::borrow::Cow;

const WILDCARDS: [char; 3] = ['*', '?', '{'];

/// How a glob is read. Every dialect knows `*`, `**`, `?` and `{a,b}`, and respects letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dialect {
    /// `[ab]` is a character class, and a leading `!` negates the glob.
    has_classes_and_negation: bool,
    /// A glob matches the path that is spelled like it, whatever special characters that holds.
    matches_its_own_text: bool,
    /// A glob without `/` is compared with the file's name instead of its whole path.
    matches_names_at_any_depth: bool,
    shorthand: Shorthand,
}

/// Which informal spellings [`Dialect::normalise`] rewrites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shorthand {
    None,
    /// A leading `./` or `/` is dropped, and a final `/` means `/**`.
    OuterSlashes,
    /// Backslashes separate folders, empty and `.` parts are dropped, and a final `/` means `/**`.
    /// A leading `/` stays, so that the caller can refuse an absolute path.
    TypedPath,
}

/// Why a text is not a glob.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
#[non_exhaustive]
pub struct InvalidGlob(fast_glob::Error);

impl Dialect {
    /// For ids and bare file names: the glob must match the whole text.
    pub const PLAIN: Self = Self {
        has_classes_and_negation: true,
        matches_its_own_text: false,
        matches_names_at_any_depth: false,
        shorthand: Shorthand::None,
    };

    /// For the files of a slice, a grant or a tier: `[` and `!` are ordinary characters.
    pub const PLAN: Self = Self {
        has_classes_and_negation: false,
        matches_its_own_text: true,
        shorthand: Shorthand::TypedPath,
        ..Self::PLAIN
    };

    /// For the paths of a rule, a check or a linter: a glob without `/` matches at any depth.
    pub const RULE: Self = Self {
        matches_names_at_any_depth: true,
        shorthand: Shorthand::OuterSlashes,
        ..Self::PLAIN
    };

    /// Whether `glob` matches a relative path with `/` separators. The glob is taken as it is, so
    /// [`normalise`](Self::normalise) it first if shorthand is allowed where it came from.
    pub fn matches(self, glob: &str, path: &str) -> bool {
        if self.matches_its_own_text && glob == path {
            return true;
        }
        // Without classes and negation, most paths can be ruled out before the glob is escaped.
        let is_ruled_out = || !has_wildcard(glob) || !path.starts_with(literal_prefix(glob));
        if !self.has_classes_and_negation && is_ruled_out() {
            return false;
        }
        let is_for_name = self.matches_names_at_any_depth && !glob.contains('/');
        let text = if is_for_name { path.rsplit('/').next().unwrap_or(path) } else { path };
        fast_glob::glob_match(&*self.escaped(glob), text)
    }

    /// Fails if the glob is malformed, for example by an unclosed `{`.
    pub fn validate(self, glob: &str) -> Result<(), InvalidGlob> {
        fast_glob::validate(&*self.escaped(glob)).map_err(InvalidGlob)
    }

    /// Rewrites the shorthand that people type, such as `./src/`, as the glob that it stands for.
    pub fn normalise(self, text: &str) -> String {
        match self.shorthand {
            Shorthand::None => text.to_owned(),
            Shorthand::OuterSlashes => {
                let relative = text.trim_start_matches("./").trim_start_matches('/');
                format!("{relative}{}", if text.ends_with('/') { "**" } else { "" })
            }
            Shorthand::TypedPath => normalise_typed_path(text),
        }
    }

    fn escaped(self, glob: &str) -> Cow<'_, str> {
        if self.has_classes_and_negation {
            glob.into()
        } else {
            glob.replace('[', "\\[").replace('!', "\\!").into()
        }
    }
}

/// Whether a glob of [`Dialect::PLAN`] can match more than the one path that it spells.
pub fn has_wildcard(glob: &str) -> bool {
    glob.contains(WILDCARDS)
}

/// The text that begins every path which a glob of [`Dialect::PLAN`] matches.
pub fn literal_prefix(glob: &str) -> &str {
    glob.split(WILDCARDS).next().unwrap_or_default()
}

fn normalise_typed_path(text: &str) -> String {
    let text = text.trim().replace('\\', "/");
    let mut parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if text.ends_with('/') || text == "." {
        parts.push("**");
    }
    format!("{}{}", if text.starts_with('/') { "/" } else { "" }, parts.join("/"))
}
