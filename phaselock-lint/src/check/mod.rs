//! A rule's mechanical check: a syntax pattern, a regex, an XML match, a script, or a command
//! that the agent must not run.

mod command;
#[cfg(feature = "grammars")]
mod compile;
mod invocation;
mod on_commands;
mod planned;
#[cfg(feature = "grammars")]
mod spelling;
mod sql;
#[cfg(feature = "grammars")]
mod surroundings;
#[cfg(feature = "grammars")]
mod syntax;
#[cfg(feature = "grammars")]
mod template;
mod wording;
mod xml;

use std::path::Path;

use invocation::Invocation;
use memchr::{memchr_iter, memmem};
use on_commands::Lines;
use phaselock_glob::Dialect;
use regex::RegexBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) use self::syntax::php_error;
use crate::{Error, Finding, Severity, anchor, finding::OWN_TOOL, language_of};

const PARSED_LANGUAGES: [&str; 5] = ["php", "javascript", "typescript", "python", "rust"];

/// A regex can match at every character, and each finding takes memory.
const MOST_REGEX_HITS: usize = 100_000;

/// One check, ready to store or to run. Nothing is compiled until a file needs it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    rule: String,
    message: String,
    denies: bool,
    languages: Vec<String>,
    paths: Vec<String>,
    exclude: Vec<String>,
    /// Lower-case texts of which a file must contain at least one for the check to match.
    needles: Vec<String>,
    matcher: Matcher,
    /// The text of its `command`, which has two meanings.
    #[serde(default)]
    wording: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Matcher {
    /// An ast-grep rule object, as JSON.
    Syntax(String),
    Regex(String),
    Xml(xml::Element),
    /// A script that is run on a file's content.
    Command(String),
    /// Commands of the agent. With a file, the `command` is also run if that file is a checker.
    Invocation(Invocation, Option<String>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spec {
    action: Option<Action>,
    message: Option<String>,
    languages: Vec<String>,
    paths: Vec<String>,
    exclude: Vec<String>,
    requires: Vec<String>,
    pattern: Option<Value>,
    rule: Option<Value>,
    constraints: Option<Value>,
    utils: Option<Value>,
    regex: Option<String>,
    xml: Option<xml::Element>,
    command: Option<Lines>,
    script: Option<String>,
    invokes: Option<Lines>,
    sql: Vec<String>,
    unless: Vec<String>,
    unless_planned: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Action {
    Deny,
    Warn,
}

/// One match: its line, its column, and any text to add to the check's message.
type Hit = (u32, u32, Option<String>);

impl Check {
    /// Whether a match refuses the write, and does not only warn.
    pub fn denies(&self) -> bool {
        self.denies
    }

    /// Whether it runs a program that the rule names.
    pub fn runs_a_program(&self) -> bool {
        matches!(self.matcher, Matcher::Command(_) | Matcher::Invocation(_, Some(_)))
    }

    /// Reads a rule's `check` value: one mapping, or a list of them.
    pub fn parse(rule: &str, title: &str, spec: &Value) -> Result<Vec<Self>, Error> {
        let specs = spec.as_array().map_or(std::slice::from_ref(spec), Vec::as_slice);
        let checks = specs.iter().map(|spec| Self::from_spec(rule, title, spec));
        checks.collect::<Result<_, _>>().map_err(|fault| Error::Check(rule.to_owned(), fault))
    }

    fn from_spec(rule: &str, title: &str, spec: &Value) -> Result<Self, String> {
        let mut spec = spec
            .as_object()
            .cloned()
            .ok_or("it must be a mapping, such as {pattern: \"f($$$)\"}")?;
        // ast-grep's own keys may stand beside `pattern`, as they do in its rule objects.
        let beside = ["kind", "inside", "has", "follows", "precedes", "all", "any", "not"];
        let beside: Map<_, _> = beside.iter().filter_map(|key| spec.remove_entry(*key)).collect();
        for key in ["languages", "paths", "exclude", "requires", "sql", "unless"] {
            if let Some(one) = spec.get_mut(key).filter(|value| value.is_string()) {
                *one = json!([one.take()]);
            }
        }
        let spec: Spec = serde_json::from_value(spec.into()).map_err(|error| error.to_string())?;
        let pattern = spec.pattern.map(|pattern| match pattern {
            Value::Array(list) => {
                json!({"any": list.iter().map(|one| json!({"pattern": one})).collect::<Vec<_>>()})
            }
            Value::Object(ref keys) if !keys.contains_key("context") => pattern,
            one => json!({"pattern": one}),
        });
        let parts: Vec<_> = [pattern, spec.rule, (!beside.is_empty()).then(|| beside.into())]
            .into_iter()
            .flatten()
            .collect();
        let tree = (!parts.is_empty()).then(|| json!({"all": parts}));
        let mut needles = if spec.requires.is_empty() {
            tree.as_ref().and_then(needles).unwrap_or_default()
        } else {
            spec.requires
        };
        let has_command_keys =
            !spec.sql.is_empty() || !spec.unless.is_empty() || spec.unless_planned;
        let invocation = |lines: Lines| {
            let (sql, unless) = (spec.sql.clone(), spec.unless.clone());
            let unless_planned = spec.unless_planned;
            let wanted =
                Invocation { sql, unless, unless_planned, ..Invocation::of(&lines.into_vec())? };
            Ok(Matcher::Invocation(wanted, None))
        };
        let mut wording = None;
        let syntax =
            |tree| json!({"rule": tree, "constraints": spec.constraints, "utils": spec.utils});
        let given = [
            tree.map(|tree| Ok(Matcher::Syntax(syntax(tree).to_string()))),
            spec.regex.map(|regex| Ok(Matcher::Regex(regex))),
            spec.xml.map(|element| Ok(Matcher::Xml(element))),
            spec.script.map(|script| Ok(Matcher::Command(script))),
            spec.invokes.map(invocation),
            spec.command.map(|lines| match lines {
                Lines::One(line) if !has_command_keys => {
                    let lists = [&spec.languages, &spec.paths, &spec.exclude];
                    let names_files = lists.iter().any(|list| !list.is_empty());
                    on_commands::matcher_of(wording.insert(line), names_files)
                }
                lines => invocation(lines),
            }),
        ];
        let mut given = given.into_iter().flatten();
        let (Some(matcher), None) = (given.next(), given.next()) else {
            return Err("give exactly one of `pattern` (or `rule`), `regex`, `xml`, `script`, \
                        `invokes` and `command`"
                .into());
        };
        let matcher = matcher?;
        match &matcher {
            Matcher::Invocation(wanted, None) if wording.is_none() => needles = wanted.needles(),
            _ if has_command_keys => {
                return Err("`sql`, `unless` and `unless_planned` go only with `invokes`".into());
            }
            _ => {}
        }
        Ok(Self {
            rule: rule.to_owned(),
            message: spec.message.unwrap_or_else(|| title.to_owned()),
            denies: spec.action == Some(Action::Deny),
            languages: spec.languages.iter().map(|name| name.to_lowercase()).collect(),
            paths: spec.paths,
            exclude: spec.exclude,
            needles: needles.iter().map(|needle| needle.to_ascii_lowercase()).collect(),
            matcher,
            wording,
        })
    }

    /// Takes the rule's languages and path globs, where the check has none of its own.
    #[must_use]
    pub fn within(mut self, languages: &[String], paths: &[String]) -> Self {
        // A check that names its own paths is not limited to the rule's languages, unless it needs
        // a parser.
        let names_its_files = !self.paths.is_empty() && !matches!(self.matcher, Matcher::Syntax(_));
        if self.languages.is_empty() && !names_its_files {
            self.languages = languages.to_vec();
        }
        if self.paths.is_empty() {
            self.paths = paths.to_vec();
        }
        let reread =
            self.wording.as_ref().map(|it| on_commands::matcher_of(it, self.names_files()));
        if let Some(Ok(matcher)) = reread {
            self.matcher = matcher;
        }
        self
    }

    /// The same check for any path, to try it on an example.
    #[must_use]
    pub fn anywhere(self) -> Self {
        Self { paths: Vec::new(), exclude: Vec::new(), ..self }
    }

    /// The id of its rule.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// The languages that it can concern; empty means any file.
    pub fn languages(&self) -> Vec<&str> {
        let own = self.languages.iter().map(String::as_str);
        match self.matcher {
            Matcher::Xml(_) => vec!["xml"],
            Matcher::Syntax(_) if self.languages.is_empty() => PARSED_LANGUAGES.to_vec(),
            _ => own.collect(),
        }
    }

    /// Lower-case texts of which a file must contain at least one for the check to match. If
    /// there are none, any file may match.
    pub fn needles(&self) -> &[String] {
        &self.needles
    }

    /// Whether it applies to a project-relative path.
    pub fn concerns(&self, path: &str) -> bool {
        let (languages, language) = (self.languages(), language_of(path).unwrap_or_default());
        self.concerns_files()
            && (languages.is_empty() || languages.contains(&language))
            && (!matches!(self.matcher, Matcher::Syntax(_)) || PARSED_LANGUAGES.contains(&language))
            && (self.paths.is_empty() || any_glob(&self.paths, path))
            && !any_glob(&self.exclude, path)
    }

    /// Compiles the check, so that a mistake in it is reported before it runs on a file.
    pub fn validate(&self) -> Result<(), Error> {
        let outcome = match &self.matcher {
            Matcher::Syntax(tree) => {
                syntax::validate(tree, &self.languages(), self.languages.is_empty())
            }
            Matcher::Regex(pattern) => regex_hits(pattern, "").map(drop),
            Matcher::Xml(element) => element.validate(),
            Matcher::Command(_) | Matcher::Invocation(..) => Ok(()),
        };
        outcome.map_err(|fault| Error::Check(self.rule.clone(), fault))
    }

    /// Runs the checks that concern `path` on its content, parsing it at most once. A `deny`
    /// gives an error and a `warn` a warning, anchored for [`only_new`](crate::only_new).
    pub fn run_all(
        checks: &[Self],
        root: &Path,
        path: &str,
        source: &str,
    ) -> Result<Vec<Finding>, Error> {
        let source = source.trim_start_matches('\u{feff}');
        let lower = source.to_ascii_lowercase();
        let occurs = |text: &String| memmem::find(lower.as_bytes(), text.as_bytes()).is_some();
        let may_match =
            |check: &&Self| check.needles.is_empty() || check.needles.iter().any(occurs);
        let checks: Vec<_> =
            checks.iter().filter(may_match).filter(|check| check.concerns(path)).collect();
        let trees = checks.iter().filter_map(|check| match &check.matcher {
            Matcher::Syntax(tree) => Some(tree.as_str()),
            _ => None,
        });
        let mut syntax_hits = syntax::hits(&trees.collect::<Vec<_>>(), path, source).into_iter();
        let mut findings = Vec::new();
        for check in checks {
            let hits = match &check.matcher {
                Matcher::Syntax(_) => match syntax_hits.next().unwrap_or(Ok(Vec::new())) {
                    // A pattern that names no language is skipped in those where it does not
                    // compile, as long as it compiles in one.
                    Err(_) if check.languages.is_empty() && check.validate().is_ok() => continue,
                    hits => hits,
                },
                Matcher::Regex(pattern) => regex_hits(pattern, source),
                Matcher::Xml(element) => element.hits(source),
                Matcher::Command(command) => command::hits(command, root, path, source),
                Matcher::Invocation(_, file) => {
                    let text =
                        file.as_ref().and_then(|it| std::fs::read_to_string(root.join(it)).ok());
                    let is_checker = text.is_some_and(|text| wording::reads_content(&text));
                    let line = check.wording.as_ref().filter(|_| is_checker);
                    line.map_or(Ok(Vec::new()), |line| command::hits(line, root, path, source))
                }
            };
            for (line, column, words) in
                hits.map_err(|fault| Error::Check(check.rule.clone(), fault))?
            {
                let message = words
                    .map_or(check.message.clone(), |words| format!("{}: {words}", check.message));
                let severity = Severity::error_if(check.denies);
                findings.push(
                    Finding::new(OWN_TOOL, &check.rule, severity, path, &message).at(line, column),
                );
            }
        }
        findings.sort();
        findings.dedup();
        anchor(&mut findings, source);
        Ok(findings)
    }
}

pub(crate) fn any_glob(globs: &[String], path: &str) -> bool {
    globs.iter().any(|glob| Dialect::RULE.matches(glob, path))
}

fn regex_hits(pattern: &str, source: &str) -> Result<Vec<Hit>, String> {
    let regex = RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|e| e.to_string())?;
    let starts = regex.find_iter(source).map(|found| found.start());
    let hits = hits_at(source, starts.take(MOST_REGEX_HITS + 1));
    match hits.len() > MOST_REGEX_HITS {
        true => Err(format!("it matches more than {MOST_REGEX_HITS} times in one file")),
        false => Ok(hits),
    }
}

/// The line and the column of each offset, in one pass. The offsets must be in order.
fn hits_at(source: &str, offsets: impl IntoIterator<Item = usize>) -> Vec<Hit> {
    let (mut line, mut column, mut counted) = (1, 1, 0);
    let hit = |offset: usize| {
        let passed = source.get(counted..offset).unwrap_or_default();
        let last_line = passed.rsplit_once('\n').map(|(_, last)| last);
        line += memchr_iter(b'\n', passed.as_bytes()).count() as u32;
        column =
            last_line.map_or(column, |_| 1) + last_line.unwrap_or(passed).chars().count() as u32;
        counted += passed.len();
        (line, column, None)
    };
    offsets.into_iter().map(hit).collect()
}

/// Words such that every match of the ast-grep rule contains at least one. `None` means that the
/// rule does not show any.
fn needles(rule: &Value) -> Option<Vec<String>> {
    let longest_word = |pattern: &str| {
        let words = pattern.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$');
        let words = words.filter(|word| !word.is_empty() && !word.contains('$'));
        words.max_by_key(|word| word.len()).map(|word| vec![word.to_owned()])
    };
    let any =
        || Some(rule["any"].as_array()?.iter().map(needles).collect::<Option<Vec<_>>>()?.concat());
    (rule["pattern"].as_str().and_then(longest_word))
        .or_else(|| rule["all"].as_array()?.iter().find_map(needles))
        .or_else(any)
}

/// In a build without grammars, every syntax pattern gives an error, so that none seems to pass.
#[cfg(not(feature = "grammars"))]
mod syntax {
    const ABSENT: &str = "this build has no `grammars` feature";

    pub(super) fn hits(rules: &[&str], _: &str, _: &str) -> Vec<Result<Vec<super::Hit>, String>> {
        vec![Err(ABSENT.into()); rules.len()]
    }

    pub(crate) fn php_error(_: &str) -> Option<(u32, u32, String)> {
        None
    }

    pub(super) fn validate(_: &str, _: &[&str], _: bool) -> Result<(), String> {
        Err(ABSENT.into())
    }
}
