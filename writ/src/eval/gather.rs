//! Builds a data set: adds queries, picks results for a person to judge, and saves both.

use std::{collections::BTreeSet, io::Write, path::Path};

use super::{DataSet, Mode, Qrels, Question, search::PreparedQuery};
use crate::{
    Encoder, Index, Rule,
    error::{Error, Result},
};

/// How many of each retriever's best results go into the pool.
const POOL_DEPTH: usize = 3;

impl DataSet {
    /// Adds a query to the part `set` of the data, and returns its id, such as `commit-7` for the
    /// set `commit`. If a query with this text exists already, only returns that one's id.
    pub fn add_question(&mut self, text: &str, set: &str) -> String {
        if let Some(known) = self.questions.iter().find(|question| question.text == text) {
            return known.id.clone();
        }
        let id = (self.questions.len() + 1..)
            .map(|number| format!("{set}-{number}"))
            .find(|id| self.questions.iter().all(|question| question.id != *id))
            .unwrap_or_default();
        let mut question = Question::new(&id, text);
        question.metadata.insert("set".into(), set.into());
        self.questions.push(question);
        id
    }

    /// Labels a rule as relevant to a query, and returns true. If the pair has a label already,
    /// keeps that one and returns false, so that an automatic label never replaces a judgement.
    pub fn add_relevant(&mut self, query: &str, rule: &str, source: &str) -> bool {
        let is_new = self.qrels.label(query, rule).is_none();
        if is_new {
            self.qrels.set(query, rule, 1, source);
        }
        is_new
    }

    /// Replaces the folder's `queries.jsonl` in one step. On Unix only its owner can read it.
    pub fn save_questions(&self, folder: &Path) -> Result<()> {
        let lines = self.questions.iter().map(|one| Ok(serde_json::to_string(one)? + "\n"));
        let text: serde_json::Result<String> = lines.collect();
        let text = text.map_err(|error| Error::Invalid(error.to_string()))?;
        save_privately(folder, "queries.jsonl", &text)
    }

    /// Replaces the folder's `qrels.tsv` in one step. On Unix only its owner can read it.
    pub fn save_labels(&self, folder: &Path) -> Result<()> {
        save_privately(folder, "qrels.tsv", &self.qrels.to_string())
    }
}

fn save_privately(folder: &Path, name: &str, content: &str) -> Result<()> {
    let file = folder.join(name);
    let save = || {
        std::fs::create_dir_all(folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(content.as_bytes())?;
        staged.persist(&file)?;
        Ok(())
    };
    save().map_err(Error::io(&file))
}

/// The rules that a person should judge next for a query: the best three from each of BM25,
/// vectors and Writ, without those that have a label.
///
/// They come in order of id, so that no retriever's ranking sways the judge.
pub fn unjudged_pool(
    question: &Question,
    qrels: &Qrels,
    index: &Index,
    encoder: Option<&Encoder>,
) -> Result<Vec<Rule>> {
    let mut prepared = PreparedQuery::new(question, index, encoder, false)?;
    let mut pool = BTreeSet::new();
    for mode in [Mode::Bm25, Mode::Vector, Mode::Hybrid] {
        let results = prepared.search(index, mode.stages(), POOL_DEPTH)?;
        pool.extend(results.hits.into_iter().map(|hit| hit.id));
    }
    pool.retain(|id| qrels.label(&question.id, id).is_none());
    Ok(pool.iter().filter_map(|id| index.rule(id).ok()?).collect())
}
