//! BEIR's corpus layout: one JSON object a line.

use serde::Deserialize;

use super::{
    Fault,
    native::{Names, list},
};
use crate::Rule;

#[derive(Deserialize)]
struct Document {
    #[serde(alias = "id")]
    _id: Id,
    title: Option<String>,
    text: String,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    language: Option<Names>,
}

/// Data sets write ids as text or as numbers.
#[derive(Deserialize)]
#[serde(untagged, expecting = "an id")]
pub(crate) enum Id {
    Text(String),
    Number(i64),
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        match id {
            Id::Text(text) => text,
            Id::Number(number) => number.to_string(),
        }
    }
}

pub(super) fn read(text: &str) -> Vec<Result<Rule, Fault>> {
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    lines.map(|(line, number)| rule(line).map_err(|message| (number, message))).collect()
}

fn rule(line: &str) -> Result<Rule, String> {
    let document: Document = serde_json::from_str(line).map_err(|error| {
        format!("{error}; each line must be one object with \"_id\" and \"text\"")
            .replace(" line 1", "")
    })?;
    let text = &document.text;
    let examples = ["\nBad:", "\nGood:", "\nExample:"].iter().filter_map(|mark| text.find(mark));
    let (statement, details) = text.split_at(examples.min().unwrap_or(text.len()));
    Ok(Rule {
        details: details.trim().to_owned(),
        languages: list(document.metadata.and_then(|metadata| metadata.language)),
        ..Rule::new(document._id, document.title.unwrap_or_default(), statement.trim())
    })
}
