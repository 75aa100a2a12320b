//! Which rules bear on some work, by their cues and paths. Nothing here reads a file.

pub mod cue;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use cue::{Cue, Place};
use phaselock_lint::language_of;
use phaselock_slice::Slice;
use writ::Rule;

/// The work on one file.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// In a plan, this may be a glob.
    pub path: &'a str,
    pub is_new: bool,
    pub text: Text<'a>,
}

#[derive(Clone, Copy)]
pub enum Text<'a> {
    /// What the plan says of the work.
    Planned(&'a str),
    Written {
        before: &'a str,
        after: &'a str,
    },
}

/// A rule, and the sign that it bears on the work.
pub struct Bearing<'a> {
    pub rule: &'a Rule,
    pub path: &'a str,
    /// The cue's code; it is empty if the kind of file was enough.
    pub code: &'a str,
}

impl Bearing<'_> {
    /// The sign, in a few words.
    pub fn sign(&self) -> String {
        match self.code.trim() {
            "" => self.path.to_owned(),
            code => format!("`{code}` in {}", self.path),
        }
    }
}

/// The rules that bear on the work. Those that its code calls for come before those for its kinds
/// of file, and then the most severe come first.
pub fn on<'a>(rules: impl IntoIterator<Item = &'a Rule>, work: &[Work<'a>]) -> Vec<Bearing<'a>> {
    let files: Vec<_> = work.iter().map(File::new).collect();
    let best_sign = |rule: &'a Rule| {
        let concerned = files.iter().filter(|file| rule.concerns(file.work.path));
        let signs = concerned.filter_map(|file| {
            Some(Bearing { rule, path: file.work.path, code: file.sign_of(rule)? })
        });
        signs.min_by_key(|sign| sign.code.is_empty())
    };
    let mut found: Vec<_> =
        rules.into_iter().filter(|rule| !rule.always).filter_map(best_sign).collect();
    found.sort_by_key(|it| (it.code.is_empty(), Reverse(it.rule.severity), &it.rule.id));
    found
}

/// The work on a file, with what its name tells.
struct File<'a> {
    work: Work<'a>,
    language: Option<&'static str>,
    is_test: bool,
    only_quotes_code: bool,
}

impl<'a> File<'a> {
    fn new(work: &Work<'a>) -> Self {
        Self {
            work: *work,
            language: language_of(work.path),
            is_test: cue::is_test(work.path),
            only_quotes_code: cue::only_quotes_code(work.path),
        }
    }

    /// The code of the best cue that counts. A rule without cues goes by its paths alone.
    fn sign_of<'r>(&self, rule: &'r Rule) -> Option<&'r str> {
        if rule.cues.is_empty() {
            let fits = !rule.paths.is_empty() && (self.language.is_none() || self.speaks(rule));
            return fits.then_some("");
        }
        let cues = rule.cues.iter().map(|text| Cue::parse(text));
        cues.filter(|cue| self.is_at(cue.place, rule) && self.has(cue))
            .map(|cue| cue.code)
            .min_by_key(|code| code.is_empty())
    }

    /// A glob such as `src/**` could hold any language.
    fn speaks(&self, rule: &Rule) -> bool {
        rule.languages.is_empty()
            || self.work.path.ends_with('*')
            || self.language.is_some_and(|name| rule.languages.iter().any(|it| it == name))
    }

    fn is_at(&self, place: Place, rule: &Rule) -> bool {
        let is_code = || !self.only_quotes_code && self.speaks(rule);
        let is_named = |glob| cue::names_file(glob, self.work.path, self.is_test);
        match place {
            Place::Source => !self.is_test && is_code(),
            Place::Test => self.is_test && is_code(),
            Place::File(glob) => is_named(glob),
            Place::NewFile(glob) => self.work.is_new && is_named(glob),
        }
    }

    /// Code that was only moved, or edited around, is not added.
    fn has(&self, cue: &Cue) -> bool {
        match self.work.text {
            _ if cue.code.trim().is_empty() => cue.place != Place::Source,
            Text::Planned(prose) => cue.is_named_in(prose),
            Text::Written { before, after } => {
                let now = cue::occurrences(cue.code, after);
                now > 0 && now > cue::occurrences(cue.code, before)
            }
        }
    }
}

/// The plan's text without the lines that name another slice, or its files, and not this one.
pub fn text_for(open: &str, slices: &[Slice], body: &str) -> String {
    let names = |slice: &Slice, line: &str| {
        line.contains(&format!("`{}`", slice.id))
            || slice.files.iter().any(|file| line.contains(file.as_str()))
    };
    let is_own = |line: &&str| {
        let named: Vec<_> = slices.iter().filter(|slice| names(slice, line)).collect();
        named.is_empty() || named.iter().any(|slice| slice.id == open)
    };
    Vec::from_iter(body.lines().filter(is_own)).join("\n")
}
