//! Data sets in BEIR's layout.

use std::path::Path;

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
    /// Unique in the set.
    #[serde(rename = "_id", alias = "id", deserialize_with = "id")]
    pub id: String,
    /// The words.
    pub text: String,
    /// Writ reads `set`, `language` and `written_by`.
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
    /// From `corpus.jsonl`.
    pub rules: Vec<Rule>,
    /// From `queries.jsonl`.
    pub questions: Vec<Question>,
    /// From `qrels.tsv`, or `qrels/test.tsv`.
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
        let mut ids = std::collections::HashSet::new();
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
