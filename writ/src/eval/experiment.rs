//! The settings that a single run and a study share.

use std::path::Path;

use super::{DataSet, Question, search::PreparedQuery};
use crate::{
    Encoder, Index, IndexBuilder,
    error::{Error, Result},
};

/// A data set, and how to search it. [`Experiment::run`] measures one retriever on it, and
/// [`Experiment::study`] compares several.
#[derive(Clone, Copy)]
pub struct Experiment<'a> {
    pub(super) data: &'a DataSet,
    pub(super) encoder: Option<&'a Encoder>,
    known_language: bool,
    cache: Option<&'a Path>,
    progress: &'a dyn Fn(usize, usize),
}

impl<'a> Experiment<'a> {
    /// Starts with no model and no filter. Fails if the id of a rule or a query holds white
    /// space, because the run could not be written in TREC's format.
    pub fn new(data: &'a DataSet) -> Result<Self> {
        let rules = data.rules.iter().map(|rule| &rule.id);
        let mut ids = rules.chain(data.questions.iter().map(|question| &question.id));
        if let Some(id) = ids.find(|id| id.contains(char::is_whitespace)) {
            return Err(Error::Invalid(format!(
                "the id `{id}` has a space, which TREC's formats cannot hold"
            )));
        }
        Ok(Self { data, encoder: None, known_language: false, cache: None, progress: &|_, _| {} })
    }

    /// Embeds the rules and the queries with this encoder.
    #[must_use]
    pub fn encoder(self, encoder: impl Into<Option<&'a Encoder>>) -> Self {
        Self { encoder: encoder.into(), ..self }
    }

    /// Sets whether each query is filtered by its [`Question::languages`].
    #[must_use]
    pub fn known_language(self, known_language: bool) -> Self {
        Self { known_language, ..self }
    }

    /// Keeps the index in this file, so that the next experiment need not embed the rules again.
    #[must_use]
    pub fn cache(self, file: impl Into<Option<&'a Path>>) -> Self {
        Self { cache: file.into(), ..self }
    }

    /// Reports on embedding the rules, as [`IndexBuilder::progress`] does.
    #[must_use]
    pub fn progress(self, report: &'a dyn Fn(usize, usize)) -> Self {
        Self { progress: report, ..self }
    }

    /// Indexes all the rules. Only an index with vectors is worth writing to the cache.
    pub(super) fn build_index(&self) -> Result<Index> {
        let open = |file: &Path| {
            Index::open(file)
                .map_err(|error| Error::Invalid(format!("{}: {error}", file.display())))
        };
        let cached = self.cache.filter(|file| file.exists()).map(open).transpose()?;
        let index = IndexBuilder::new(self.data.rules.clone())
            .encoder(self.encoder)
            .reuse(cached.as_ref())
            .progress(self.progress)
            .build()?;
        if let (Some(file), Some(_)) = (self.cache, self.encoder) {
            index.save(file)?;
        }
        Ok(index)
    }

    pub(super) fn prepare(
        &self,
        questions: impl IntoIterator<Item = &'a Question>,
        index: &Index,
    ) -> Result<Vec<PreparedQuery<'a>>> {
        let prepare =
            |question| PreparedQuery::new(question, index, self.encoder, self.known_language);
        questions.into_iter().map(prepare).collect()
    }
}
