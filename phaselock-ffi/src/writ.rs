//! Writ: build, open and search an index.

use std::{ffi::c_char, path::PathBuf};

use phaselock_core::Engine;
use serde::{Deserialize, Serialize};
use writ::{Encoder, Index, IndexBuilder, Query, Results, Rule};

use crate::boundary::{
    Failure, PhaselockStatus, answer, borrow, boxed, free, guard, invalid, items, json, parse, text,
};

/// A searchable rule book, with the model that embeds its queries.
pub struct PhaselockIndex {
    index: Index,
    encoder: Option<Encoder>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    pub model: Option<Model>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "true, false or the path of a packed model")]
pub(crate) enum Model {
    IsWanted(bool),
    File(PathBuf),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    texts: Vec<String>,
    k: Option<usize>,
    #[serde(default)]
    languages: Vec<String>,
    #[serde(default)]
    paths: Vec<String>,
}

#[derive(Serialize)]
struct Batch {
    results: Vec<Results>,
}

impl Options {
    pub fn encoder(self) -> Result<Option<Encoder>, Failure> {
        let installed = || Engine::new(".", crate::engine::environment()).encoder();
        match self.model {
            None => Ok(installed()),
            Some(Model::IsWanted(false)) => Ok(None),
            Some(Model::IsWanted(true)) => installed()
                .map(Some)
                .ok_or_else(|| invalid("the model is not installed; run `phaselock init`")),
            Some(Model::File(file)) => Ok(Some(Encoder::open(&file)?)),
        }
    }
}

/// Builds an index in memory. `rules` is [{"id", "title", "statement", "languages"?, ...}].
/// `options` is {"model"?}: by default the installed model if there is one, true to insist on it,
/// false for none, or a packed model's path. With `count` above zero, `vectors` holds one row for
/// each rule, made by a model of your own, and Phaselock's model is not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_index_build(
    rules: *const c_char,
    options: *const c_char,
    vectors: *const f32,
    count: usize,
    out: *mut *mut PhaselockIndex,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let (rules, vectors) =
                (parse::<Vec<Rule>>(rules, "rules")?, items(vectors, count, "vectors")?);
            if let Some(n) = rules.iter().position(|rule| rule.id.is_empty()) {
                return Err(invalid(format!("rule {n} has no `id`")));
            }
            let (encoder, dimensions) = (
                parse::<Options>(options, "options")?.encoder()?.filter(|_| count == 0),
                count / rules.len().max(1),
            );
            let builder = IndexBuilder::new(rules).encoder(encoder.as_ref());
            let index =
                if count == 0 { builder } else { builder.vectors(vectors, dimensions) }.build()?;
            Ok(boxed(PhaselockIndex { index, encoder }))
        })
    }
}

/// Opens a saved index. `options` is as for `phaselock_index_build`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_index_open(
    path: *const c_char,
    options: *const c_char,
    out: *mut *mut PhaselockIndex,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let encoder = parse::<Options>(options, "options")?.encoder()?;
            Ok(boxed(PhaselockIndex { index: Index::open(text(path, "path")?.as_ref())?, encoder }))
        })
    }
}

/// Frees an index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_index_free(index: *mut PhaselockIndex) {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { free(index) }
}

/// Writes an index to a file, replacing any earlier one in one step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_index_save(
    index: *const PhaselockIndex,
    path: *const c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    guard(|| unsafe { Ok(borrow(index)?.index.save(text(path, "path")?.as_ref())?) })
}

/// How many rules an index holds; zero for a null one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_index_length(index: *const PhaselockIndex) -> usize {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { borrow(index) }.map_or(0, |handle| handle.index.len())
}

/// Searches for each text. `request` is {"texts": [...], "k"?, "languages"?, "paths"?}. With
/// `count` above zero, `vectors` holds one row for each text. Writes
/// {"results": [{"hits": [{"id", "title", "score"}], "evidence"}]}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_index_search(
    index: *const PhaselockIndex,
    request: *const c_char,
    vectors: *const f32,
    count: usize,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let (PhaselockIndex { index, encoder }, request) =
                (borrow(index)?, parse::<Search>(request, "request")?);
            if !count.is_multiple_of(request.texts.len()) {
                return Err(invalid("give one vector for each text"));
            }
            let mut rows = items(vectors, count, "vectors")?
                .chunks((count / request.texts.len().max(1)).max(1));
            let search = |text: &String| {
                let mut query = if count == 0 {
                    index.query(text, encoder.as_ref())?
                } else {
                    Query::new(text)
                };
                query.vector = rows.next().map(<[f32]>::to_vec).or(query.vector);
                (query.languages, query.paths) = (request.languages.clone(), request.paths.clone());
                query.limit = request.k.unwrap_or(query.limit);
                index.search(&query)
            };
            json(&Batch { results: request.texts.iter().map(search).collect::<Result<_, _>>()? })
        })
    }
}
