//! The problems of one file.

use crate::{
    facts::{File, Kind, Lines},
    names,
    shop::Shop,
    units,
};

/// A name that leads nowhere, or two things that do not fit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Problem {
    /// The file, from the project's root.
    pub path: String,
    /// The line, counted from one.
    pub line: u32,
    /// The id of a rule in the `magento2` pack.
    pub rule: &'static str,
    /// Whether PHP or Magento will throw. Otherwise it is a warning.
    pub is_error: bool,
    /// What is wrong.
    pub message: String,
    /// What Magento will do. It reads on from the message.
    pub effect: &'static str,
    /// The real name that is most like the wrong one.
    pub nearest: Option<String>,
    /// Whether no other file of the project can put it right.
    pub is_settled: bool,
}

impl Problem {
    /// The message, the effect and the suggestion as one text.
    pub fn text(&self) -> String {
        let nearest = self.nearest.as_ref().map(|name| format!(". Did you mean {name}?"));
        format!("{}, so {}{}", self.message, self.effect, nearest.unwrap_or_default())
    }

    pub(super) fn error_if(&mut self, is_error: bool) -> &mut Self {
        self.is_error = is_error;
        self
    }

    pub(super) fn settled_if(&mut self, is_settled: bool) -> &mut Self {
        self.is_settled = is_settled;
        self
    }

    pub(super) fn suggest(&mut self, nearest: Vec<String>) -> &mut Self {
        self.nearest = nearest.into_iter().next();
        self
    }
}

pub struct Report<'a> {
    pub shop: &'a Shop,
    pub file: File<'a>,
    pub text: &'a str,
    /// The modules that the file cannot do without.
    pub used: Vec<String>,
    problems: Vec<Problem>,
}

impl<'a> Report<'a> {
    pub fn new(shop: &'a Shop, file: File<'a>, text: &'a str) -> Self {
        Self { shop, file, text, used: Vec::new(), problems: Vec::new() }
    }

    pub fn warn(
        &mut self,
        rule: &'static str,
        at: usize,
        message: String,
        effect: &'static str,
    ) -> &mut Problem {
        let (path, line) = (self.file.path.to_owned(), Lines::of(self.text).at(at));
        let (is_error, is_settled, nearest, last) = (false, false, None, self.problems.len());
        self.problems.push(Problem {
            path,
            line,
            rule,
            is_error,
            message,
            effect,
            nearest,
            is_settled,
        });
        &mut self.problems[last]
    }

    pub fn error(
        &mut self,
        rule: &'static str,
        at: usize,
        message: String,
        effect: &'static str,
    ) -> &mut Problem {
        self.warn(rule, at, message, effect).error_if(true)
    }

    /// The keys of a kind that are most like `name`.
    pub fn like(&self, kind: Kind, name: &str) -> Vec<String> {
        names::nearest(name, self.shop.all(kind).iter().map(|fact| fact.key))
    }

    /// Whether what has this name is installed code, which the work will not change.
    pub fn is_installed(&self, kind: Kind, name: &str) -> bool {
        self.shop.get(kind, name).first().is_some_and(|fact| !units::is_own(fact.file.path))
    }

    /// Whether code or configuration spells out a name, or the beginning that it is made from.
    pub fn is_given_in_code(&self, name: &str) -> bool {
        let mut beginnings = name.match_indices(['_', '.', '-']).map(|(at, _)| &name[..=at]);
        self.shop.has(Kind::Word, name)
            || beginnings.any(|start| self.shop.has(Kind::Word, &format!("{start}*")))
    }

    /// The problems, with only the first of those that say the same.
    pub fn finish(mut self) -> Vec<Problem> {
        self.problems
            .sort_by_key(|problem| (problem.message.clone(), !problem.is_error, problem.line));
        self.problems.dedup_by(|a, b| a.message == b.message);
        // Where a doc comment's class lacks one method after another, the comment is what is wrong.
        let doubted = |problem: &Problem| {
            let class = problem.message.split_once(" has no method ").filter(|_| !problem.is_error);
            class.map(|(class, _)| class.to_owned())
        };
        let classes: Vec<_> = self.problems.iter().filter_map(doubted).collect();
        self.problems.retain(|problem| {
            doubted(problem)
                .is_none_or(|own| classes.iter().filter(|class| **class == own).count() < 3)
        });
        self.problems.sort();
        self.problems
    }
}
