//! Labels and runs, in TREC's and BEIR's text formats.

use std::{collections::BTreeMap, fmt};

use crate::error::{Error, Result};

/// How relevant a rule is to a query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    /// Above zero is relevant, and higher is better.
    pub grade: i32,
    /// Where the label came from. It is stored in TREC's unused second column.
    pub source: String,
}

/// Relevance labels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Qrels(BTreeMap<String, BTreeMap<String, Label>>);

/// Each query's results, best first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run(BTreeMap<String, Vec<(Box<str>, f32)>>);

/// Hands each line's fields to `row`, which returns whether it could read them. A line that it
/// cannot read is an error, unless it is the first line and looks like a header.
fn read_rows<'a>(
    text: &'a str,
    expected: &str,
    mut row: impl FnMut(&[&'a str], usize) -> Result<bool>,
) -> Result<()> {
    let (mut fields, mut is_first) = (Vec::new(), true);
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        fields.clear();
        fields.extend(line.split_ascii_whitespace());
        if fields.is_empty() {
            continue;
        }
        let names_columns = || {
            fields.iter().all(|field| field.parse::<f64>().is_err())
                && line.to_lowercase().contains(['q', 't'])
        };
        if !(row(&fields, number)? || (is_first && fields.len() >= 3 && names_columns())) {
            let shown = &line[..line.floor_char_boundary(80)];
            return Err(Error::Invalid(format!("line {number} is not {expected}: {shown}")));
        }
        is_first = false;
    }
    Ok(())
}

impl Qrels {
    /// Reads `query 0 rule grade`, or BEIR's `query rule grade`.
    pub fn parse(text: &str) -> Result<Self> {
        let (mut qrels, mut columns) = (Self::default(), None);
        read_rows(
            text,
            "`query 0 rule grade`, with a whole number as the grade",
            |fields, number| {
                let (query, source, rule, grade) = match *fields {
                    [query, source, rule, grade] => (query, source, rule, grade),
                    [query, rule, grade] => (query, "0", rule, grade),
                    _ => return Ok(false),
                };
                let Ok(grade) = grade.strip_suffix(".0").unwrap_or(grade).parse() else {
                    return Ok(false);
                };
                if *columns.get_or_insert(fields.len()) != fields.len() {
                    return Err(Error::Invalid(format!(
                        "line {number} has {} columns, unlike the lines before it",
                        fields.len()
                    )));
                } else if qrels.label(query, rule).is_some_and(|earlier| earlier.grade != grade) {
                    return Err(Error::Invalid(format!(
                        "line {number} gives {rule} a second grade for {query}"
                    )));
                }
                qrels.set(query, rule, grade, source);
                Ok(true)
            },
        )?;
        Ok(qrels)
    }

    /// Adds or replaces a label. None of the texts may hold white space.
    pub fn set(&mut self, query: &str, rule: &str, grade: i32, source: &str) {
        self.0
            .entry(query.to_owned())
            .or_default()
            .insert(rule.to_owned(), Label { grade, source: source.to_owned() });
    }

    /// The label, if the pair was judged.
    pub fn label(&self, query: &str, rule: &str) -> Option<&Label> {
        self.0.get(query)?.get(rule)
    }

    /// The rules with a grade above zero.
    pub fn relevant<'a>(&'a self, query: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0
            .get(query)
            .into_iter()
            .flatten()
            .filter(|(_, label)| label.grade > 0)
            .map(|(rule, _)| rule.as_str())
    }

    /// Each query with its labels by rule, in order of id.
    pub fn queries(&self) -> impl Iterator<Item = (&str, &BTreeMap<String, Label>)> {
        self.0.iter().map(|(query, labels)| (query.as_str(), labels))
    }

    /// A copy with only the labels that `keep` accepts. `keep` gets a query's id and one label.
    #[must_use]
    pub fn filtered(&self, keep: impl Fn(&str, &Label) -> bool) -> Self {
        let mut kept = self.clone();
        kept.0.iter_mut().for_each(|(query, labels)| labels.retain(|_, label| keep(query, label)));
        kept.0.retain(|_, labels| !labels.is_empty());
        kept
    }
}

/// Writes the labels in TREC's format.
impl fmt::Display for Qrels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut labels = self
            .0
            .iter()
            .flat_map(|(query, labels)| labels.iter().map(move |label| (query, label)));
        labels.try_for_each(|(query, (rule, label))| {
            writeln!(f, "{query}\t{}\t{rule}\t{}", label.source, label.grade)
        })
    }
}

impl Run {
    /// Reads `query Q0 rule rank score tag`. As in `trec_eval`, the rank is ignored.
    pub fn parse(text: &str) -> Result<Self> {
        // A query's lines are usually adjacent, so gathering them in blocks saves map look-ups.
        let mut blocks = Vec::<(&str, Vec<_>)>::new();
        read_rows(
            text,
            "`query Q0 rule rank score tag`, with a number as the score",
            |fields, number| {
                let ([query, _, rule, _, score] | [query, _, rule, _, score, _]) = *fields else {
                    return Ok(false);
                };
                let Some(score) = score.parse::<f64>().ok().filter(|score| !score.is_nan()) else {
                    return Ok(false);
                };
                match blocks.last_mut() {
                    Some((last, results)) if *last == query => {
                        results.push((rule, number, score as f32))
                    }
                    _ => blocks.push((query, vec![(rule, number, score as f32)])),
                }
                Ok(true)
            },
        )?;
        let mut by_query = BTreeMap::<_, Vec<_>>::new();
        blocks.into_iter().for_each(|(query, mut results)| {
            by_query.entry(query).or_default().append(&mut results)
        });
        let mut run = Self::default();
        for (query, results) in by_query {
            let mut seen = std::collections::HashSet::with_capacity(results.len());
            if let Some((rule, number, _)) = results.iter().find(|(rule, ..)| !seen.insert(*rule)) {
                return Err(Error::Invalid(format!("line {number} repeats {rule} for {query}")));
            }
            run.set(query, results.into_iter().map(|(rule, _, score)| (rule, score)));
        }
        Ok(run)
    }

    /// Sets a query's results. Among equal scores the higher id ranks first, as in `trec_eval`.
    pub fn set<'a>(&mut self, query: &str, results: impl IntoIterator<Item = (&'a str, f32)>) {
        // Adding 0.0 turns -0.0 into 0.0, so that `total_cmp` treats the two as a tie.
        let mut results: Vec<(Box<str>, _)> =
            results.into_iter().map(|(rule, score)| (rule.into(), score + 0.0)).collect();
        results.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| b.0.cmp(&a.0)));
        self.0.insert(query.to_owned(), results);
    }

    /// A query's rules, best first.
    pub fn ranking<'a>(&'a self, query: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.get(query).into_iter().flatten().map(|(rule, _)| &**rule)
    }
}

/// Writes the run in TREC's format.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut results = self.0.iter().flat_map(|(query, results)| {
            results.iter().zip(1..).map(move |result| (query, result))
        });
        results.try_for_each(|(query, ((rule, score), rank))| {
            writeln!(f, "{query} Q0 {rule} {rank} {score} writ")
        })
    }
}
