//! Reads the vectors that another model made for a data set.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};

/// Another model's vectors, in two files whose lines are `{"_id", "vector"}`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VectorFiles {
    /// The file with a vector for each rule.
    pub rules: PathBuf,
    /// The file with a vector for each query.
    pub queries: PathBuf,
}

impl VectorFiles {
    /// Names the two files. They are read when the data set is run.
    pub fn new(rules: impl Into<PathBuf>, queries: impl Into<PathBuf>) -> Self {
        Self { rules: rules.into(), queries: queries.into() }
    }
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "_id", alias = "id")]
    id: Value,
    vector: Vec<f32>,
}

fn read_by_id(file: &Path) -> Result<HashMap<String, Vec<f32>>> {
    let text = std::fs::read_to_string(file).map_err(Error::io(file))?;
    let parse = |(line, number): (&str, usize)| match serde_json::from_str(line) {
        Ok(Line { id: Value::String(id), vector }) => Ok((id, vector)),
        Ok(Line { id, vector }) => Ok((id.to_string(), vector)),
        Err(error) => Err(Error::Invalid(format!("{}: line {number}: {error}", file.display()))),
    };
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    lines.filter(|(line, _)| !line.trim().is_empty()).map(parse).collect()
}

/// The vectors for these ids, in order. Each must have `dimensions` numbers; if that is not yet
/// known, the first vector sets it.
pub(super) fn read<'a>(
    file: &Path,
    ids: impl Iterator<Item = &'a String>,
    dimensions: &mut Option<usize>,
) -> Result<Vec<Vec<f32>>> {
    let mut by_id = read_by_id(file)?;
    let file = file.display();
    let take = |id: &String| match by_id.remove(id) {
        Some(vector) if *dimensions.get_or_insert(vector.len()) == vector.len() => Ok(vector),
        Some(vector) => Err(Error::Invalid(format!(
            "{file}: the vector for {id} has {} numbers, unlike the others",
            vector.len()
        ))),
        None => Err(Error::Invalid(format!("{file} has no vector for {id}"))),
    };
    ids.map(take).collect()
}
