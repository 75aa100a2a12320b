//! Data sets in BEIR's layout.

use std::{collections::HashSet, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Qrels;
use crate::{
    Rule, RuleBook,
    error::{Error, Result},
    read::beir::Id,
};

/// One query of a data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// An id that no other query in the data set has.
    #[serde(rename = "_id", alias = "id", deserialize_with = "id")]
    pub id: String,
    /// The query's text.
    pub text: String,
    /// Any other facts about the query. Writ reads the keys `set`, `language` and `written_by`.
    #[serde(default)]
    pub metadata: Map<String, Value>,
}

fn id<'de, D: serde::Deserializer<'de>>(source: D) -> std::result::Result<String, D::Error> {
    Id::deserialize(source).map(String::from)
}

impl Question {
    /// A query with no metadata.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), text: text.into(), metadata: Map::new() }
    }

    /// The part of the data set that it belongs to; `none` means that it needs no rule.
    pub fn set(&self) -> &str {
        self.metadata.get("set").and_then(Value::as_str).unwrap_or_default()
    }

    pub(super) fn needs_no_rule(&self) -> bool {
        self.set() == "none"
    }

    /// A query that was added to a rule's asks would find that rule by its own words.
    pub(super) fn has_become_an_ask(&self) -> bool {
        self.set() == "ask"
    }

    /// Whether a model wrote it.
    pub fn is_synthetic(&self) -> bool {
        self.metadata.get("written_by").is_some_and(|author| author == "model")
    }

    /// The languages that its author was working in, where known.
    pub fn languages(&self) -> Vec<String> {
        let given = self.metadata.get("language").map_or(&[][..], |given| {
            given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice)
        });
        given.iter().filter_map(|name| name.as_str().map(str::to_owned)).collect()
    }
}

/// Rules, queries and labels. Any of them may be empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DataSet {
    /// The rules to search, from `corpus.jsonl`.
    pub rules: Vec<Rule>,
    /// The queries, from `queries.jsonl`.
    pub questions: Vec<Question>,
    /// The labels, from `qrels.tsv` or `qrels/test.tsv`.
    pub qrels: Qrels,
}

impl DataSet {
    /// Reads a folder. A malformed line is an error, as it would change the scores.
    pub fn read(folder: &Path) -> Result<Self> {
        let text = |names: &[&str]| match names
            .iter()
            .map(|name| folder.join(name))
            .find(|path| path.exists())
        {
            Some(path) => std::fs::read_to_string(&path).map_err(Error::io(&path)),
            None => Ok(String::new()),
        };
        let parsed = Self::parse(
            &text(&["corpus.jsonl"])?,
            &text(&["queries.jsonl"])?,
            &text(&["qrels.tsv", "qrels/test.tsv"])?,
        );
        parsed.map_err(|error| Error::Invalid(format!("{}: {error}", folder.display())))
    }

    /// Reads several folders into one data set. Each must hold queries. The name `sample` stands
    /// for [`DataSet::sample`], unless a folder of that name exists.
    pub fn read_all(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let mut all = Self::default();
        for folder in folders.iter().map(AsRef::as_ref) {
            let is_sample = folder == Path::new("sample") && !folder.exists();
            let part = if is_sample { Self::sample()? } else { Self::read(folder)? };
            if part.questions.is_empty() {
                return Err(Error::NoQueries(folder.to_owned()));
            }
            all.rules.extend(part.rules);
            all.questions.extend(part.questions);
            for (query, labels) in part.qrels.queries() {
                for (rule, label) in labels {
                    all.qrels.set(query, rule, label.grade, &label.source);
                }
            }
        }
        Ok(all)
    }

    /// The ids that are labelled as relevant but belong to no rule, once each and in order of
    /// query. No search can find them, so they count as misses.
    pub fn unknown_rules(&self) -> Vec<&str> {
        let mut seen: HashSet<_> = self.rules.iter().map(|rule| rule.id.as_str()).collect();
        let labelled = self.qrels.queries().flat_map(|(query, _)| self.qrels.relevant(query));
        labelled.filter(|id| seen.insert(id)).collect()
    }

    pub(super) fn has_relevant_rule(&self, question: &Question) -> bool {
        !question.has_become_an_ask() && self.qrels.relevant(&question.id).next().is_some()
    }

    /// 50 rules and 120 queries that ship with Writ, all model-written and model-labelled.
    pub fn sample() -> Result<Self> {
        Self::parse(
            include_str!("../../data/symptoms/corpus.jsonl"),
            include_str!("../../data/symptoms/queries.jsonl"),
            include_str!("../../data/symptoms/qrels.tsv"),
        )
    }

    fn parse(corpus: &str, queries: &str, qrels: &str) -> Result<Self> {
        let mut book = RuleBook::default();
        book.read("corpus.jsonl", corpus.as_bytes());
        book.problems.first().map_or(Ok(()), |problem| Err(Error::Invalid(problem.to_string())))?;
        let mut ids = HashSet::new();
        let question = |(line, number): (&str, usize)| match serde_json::from_str::<Question>(line)
        {
            Ok(question) if ids.insert(question.id.clone()) => Ok(question),
            Ok(question) => Err(Error::Invalid(format!(
                "queries.jsonl:{number}: the id {} is repeated",
                question.id
            ))),
            Err(error) => Err(Error::Invalid(
                format!("queries.jsonl:{number}: {error}").replace(" line 1", ""),
            )),
        };
        let lines = queries
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty());
        let qrels =
            Qrels::parse(qrels).map_err(|error| Error::Invalid(format!("qrels: {error}")))?;
        Ok(Self {
            rules: book.rules,
            questions: lines.map(question).collect::<Result<_>>()?,
            qrels,
        })
    }
}
