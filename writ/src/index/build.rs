//! Builds the one immutable index file.

use std::collections::{BTreeSet, HashMap};

use super::{
    FORMAT, Index, Meta, lexicon,
    vectors::{self, MOST_DIMENSIONS, Quantised},
    wordings,
};
use crate::{
    Encoder, Rule,
    container::Container,
    error::{Error, Result},
};

/// How many texts are embedded between two reports of progress.
const BATCH: usize = 256;

/// Gathers what an [`Index`] is built from. With no vectors, the index works lexically.
pub struct IndexBuilder<'a> {
    rules: Vec<Rule>,
    encoder: Option<&'a Encoder>,
    given: Option<(&'a [f32], usize)>,
    previous: Option<&'a Index>,
    progress: Option<&'a dyn Fn(usize, usize)>,
    note: String,
}

impl<'a> IndexBuilder<'a> {
    /// Starts an index of these rules, whose ids must be unique.
    pub fn new(rules: Vec<Rule>) -> Self {
        Self {
            rules,
            encoder: None,
            given: None,
            previous: None,
            progress: None,
            note: String::new(),
        }
    }

    /// Embeds the rules with this encoder.
    #[must_use]
    pub fn encoder(self, encoder: impl Into<Option<&'a Encoder>>) -> Self {
        Self { encoder: encoder.into(), ..self }
    }

    /// Takes vectors from any model instead: one row of `dimensions` for each rule, in order.
    #[must_use]
    pub fn vectors(self, rows: &'a [f32], dimensions: usize) -> Self {
        Self { given: Some((rows, dimensions)), ..self }
    }

    /// Takes the vectors of unchanged rules from an earlier index.
    #[must_use]
    pub fn reuse(self, previous: impl Into<Option<&'a Index>>) -> Self {
        Self { previous: previous.into(), ..self }
    }

    /// Reports how many of the statements and asks that need embedding are done, and how many
    /// need it.
    #[must_use]
    pub fn progress(self, report: &'a dyn Fn(usize, usize)) -> Self {
        Self { progress: Some(report), ..self }
    }

    /// Stores a text of the caller's, such as a stamp of the sources. See [`Index::note`].
    #[must_use]
    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Builds the index in memory, on all cores.
    pub fn build(self) -> Result<Index> {
        let vectors = match (self.given, self.encoder) {
            (Some((rows, dimensions)), _) => given_vectors(rows, dimensions, self.rules.len())?,
            (None, Some(encoder)) => self.embed(encoder)?,
            (None, None) => Vec::new(),
        };
        // Rules are numbered in order of id, so that ties in ranking do not depend on the order in
        // which the rules were given.
        let mut vectors = vectors.into_iter();
        let mut entries: Vec<_> =
            self.rules.into_iter().map(|rule| (rule, vectors.next())).collect();
        entries.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0.id == pair[1].0.id) {
            return Err(Error::Invalid(format!("two rules have the id {}", pair[0].0.id)));
        }
        let (rules, vectors): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let vectors: Vec<_> = vectors.into_iter().flatten().collect();
        let wordings = wordings::build(&vectors);
        let vectors: Vec<_> = vectors.into_iter().map(|texts| wordings::mean(&texts)).collect();
        let dimensions = vectors.first().map_or(0, |vector| vector.bytes.len());
        let (rows, sketch, mean) = vectors::build(&vectors, dimensions);
        let (lexicon, postings) = lexicon::build(&rules)?;

        let invalid = |error: serde_json::Error| Error::Invalid(error.to_string());
        let (mut texts, mut offsets) = (Vec::new(), vec![0u64]);
        for rule in &rules {
            serde_json::to_writer(&mut texts, rule).map_err(invalid)?;
            offsets.push(texts.len() as u64);
        }
        // The rules' outlines follow, as far as the last rule that has cues.
        let last_cued = rules.iter().rposition(|rule| !rule.cues.is_empty());
        for rule in &rules[..last_cued.map_or(0, |last| last + 1)] {
            if !rule.cues.is_empty() {
                serde_json::to_writer(&mut texts, &outline(rule)).map_err(invalid)?;
            }
            offsets.push(texts.len() as u64);
        }
        let severities: Vec<_> = rules.iter().map(|rule| rule.severity as u8).collect();
        let meta = Meta {
            dimensions,
            model: self.encoder.filter(|_| self.given.is_none()).map(Encoder::id),
            globs: rules.iter().flat_map(|rule| rule.paths.clone()).collect::<BTreeSet<_>>(),
            note: self.note,
        };
        let meta = serde_json::to_vec(&meta).map_err(invalid)?;
        let sections = [
            &meta[..],
            bytemuck::cast_slice(&mean),
            &wordings,
            &severities,
            bytemuck::cast_slice(&offsets),
            &sketch,
            &lexicon,
            &postings,
            &rows,
            &texts,
        ];
        Index::new(Container::assemble(FORMAT, &sections)?)
    }

    /// The vectors of each rule's texts.
    fn embed(&self, encoder: &Encoder) -> Result<Vec<Vec<Quantised>>> {
        let mut known = HashMap::new();
        let is_reusable = |index: &&Index| index.is_embedded_by(encoder) && !index.is_outdated();
        if let Some(previous) = self.previous.filter(is_reusable) {
            for (rule, n) in previous.rules().zip(0..) {
                let rule = rule?;
                let rows =
                    if rule.asks.is_empty() { previous.row(n)? } else { previous.wordings(n) };
                let rows = rows.chunks_exact(vectors::row_length(previous.meta.dimensions));
                let rows = rows.map(Quantised::from_row);
                known.extend(wordings::texts(&rule).into_iter().zip(rows));
            }
        }
        let texts: Vec<_> = self.rules.iter().map(wordings::texts).collect();
        let missing: BTreeSet<_> =
            texts.iter().flatten().filter(|text| !known.contains_key(*text)).collect();
        let missing: Vec<_> = missing.into_iter().collect();
        for (n, batch) in missing.chunks(BATCH).enumerate() {
            let vectors = encoder.embed_all(batch)?;
            known.extend(
                batch
                    .iter()
                    .zip(vectors)
                    .map(|(text, vector)| ((*text).clone(), Quantised::new(&vector))),
            );
            self.progress.inspect(|report| report(n * BATCH + batch.len(), missing.len()));
        }
        Ok(texts
            .iter()
            .map(|texts| texts.iter().map(|text| known[text].clone()).collect())
            .collect())
    }
}

/// What is needed to tell whether a rule bears on some work, which every write asks of every rule
/// that has cues.
fn outline(rule: &Rule) -> serde_json::Value {
    let Rule { id, severity, languages, paths, always, cues, .. } = rule;
    serde_json::json!({
        "id": id, "severity": severity, "languages": languages, "paths": paths, "always": always,
        "cues": cues,
    })
}

fn given_vectors(rows: &[f32], dimensions: usize, rules: usize) -> Result<Vec<Vec<Quantised>>> {
    if !(1..=MOST_DIMENSIONS).contains(&dimensions) || rows.len() != rules * dimensions {
        let message = format!(
            "give one vector of 1 to {MOST_DIMENSIONS} numbers for each of the {rules} rules"
        );
        return Err(Error::Invalid(message));
    } else if !rows.iter().all(|x| x.is_finite()) {
        return Err(Error::Invalid("a vector holds NaN or infinity".into()));
    }
    Ok(rows.chunks(dimensions).map(|row| vec![Quantised::new(row)]).collect())
}
