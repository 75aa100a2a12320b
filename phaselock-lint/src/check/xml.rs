//! Element and attribute matches.

use std::collections::BTreeMap;

use regex::Regex;
use roxmltree::{Document, Node, ParsingOptions};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Hit;

/// Describes the elements to find. Every text is a regex that must match a whole name or value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Element {
    element: Option<String>,
    /// A value of null means that the attribute is absent.
    attributes: BTreeMap<String, Value>,
    text: Option<String>,
    inside: Option<Box<Element>>,
    has: Option<Box<Element>>,
    not: Option<Box<Element>>,
}

type Test = Box<dyn Fn(Node) -> bool>;

fn whole(pattern: &str) -> Result<Regex, String> {
    Regex::new(&format!("^(?:{pattern})$")).map_err(|error| error.to_string())
}

impl Element {
    fn compile(&self) -> Result<Test, String> {
        let mut tests: Vec<Test> = vec![Box::new(|node| node.is_element())];
        if let Some(name) = self.element.as_deref().map(whole).transpose()? {
            tests.push(Box::new(move |node| name.is_match(node.tag_name().name())));
        }
        for (name, value) in self.attributes.clone() {
            let name = name.rsplit(':').next().unwrap_or_default().to_owned();
            let value = match value {
                Value::Null => None,
                Value::String(pattern) => Some(whole(&pattern)?),
                other => Some(whole(&other.to_string())?),
            };
            tests.push(Box::new(move |node| {
                match (node.attributes().find(|a| a.name() == name), &value) {
                    (Some(found), Some(value)) => value.is_match(found.value().trim()),
                    (found, value) => found.is_none() && value.is_none(),
                }
            }));
        }
        if let Some(text) = self.text.as_deref().map(whole).transpose()? {
            tests.push(Box::new(move |node| text.is_match(node.text().unwrap_or_default().trim())));
        }
        let nested =
            |element: &Option<Box<Self>>| element.as_deref().map(Self::compile).transpose();
        if let Some(outer) = nested(&self.inside)? {
            tests.push(Box::new(move |node| node.ancestors().skip(1).any(&outer)));
        }
        if let Some(inner) = nested(&self.has)? {
            tests.push(Box::new(move |node| node.descendants().skip(1).any(&inner)));
        }
        if let Some(other) = nested(&self.not)? {
            tests.push(Box::new(move |node| !other(node)));
        }
        Ok(Box::new(move |node| tests.iter().all(|test| test(node))))
    }

    pub fn validate(&self) -> Result<(), String> {
        self.compile().map(drop)
    }

    /// A malformed file has no hits: xmllint reports it, and it is checked once it parses.
    pub fn hits(&self, source: &str) -> Result<Vec<Hit>, String> {
        let test = self.compile()?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let Ok(document) = Document::parse_with_options(source, options) else {
            return Ok(Vec::new());
        };
        let places = document
            .descendants()
            .filter(|node| test(*node))
            .map(|node| document.text_pos_at(node.range().start));
        Ok(places.map(|place| (place.row, place.col, None)).collect())
    }
}
