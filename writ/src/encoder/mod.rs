//! Sentence embeddings from all-MiniLM-L6-v2, with int8 weights read in place from a mapping.

#[cfg(feature = "download")]
mod download;
mod forward;
mod math;
mod pack;
mod placement;
mod weights;
mod wordpiece;

use std::path::Path;

pub(crate) use pack::quantise;
use rayon::prelude::*;
use weights::{FORMAT, Weights};

use crate::{
    container::Container,
    error::{Error, Result},
    kernel::Kernel,
};

const MODEL_NAME: &str = "sentence-transformers/all-MiniLM-L6-v2";
const MODEL_REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
/// Text past this many word pieces is not read.
const MOST_PIECES: usize = 128;

/// The embedding model. Opening it costs microseconds; it may be shared between threads.
pub struct Encoder {
    file: Container,
    kernel: Kernel,
}

impl Encoder {
    /// Packs `vocab.txt` and `model.safetensors` from a folder into the file `to`.
    /// Both must be those of the pinned revision.
    pub fn pack(folder: &Path, to: &Path) -> Result<()> {
        let mut read = |name: &str| {
            let path = folder.join(name);
            std::fs::read(&path).map_err(Error::io(&path))
        };
        pack::pack(&mut read, to)
    }

    /// Downloads the pinned model from `endpoint`, such as `https://huggingface.co`, and packs
    /// it into the file `to`. `progress` gets the bytes received and expected for each file.
    #[cfg(feature = "download")]
    pub fn download(endpoint: &str, to: &Path, progress: &dyn Fn(u64, u64)) -> Result<()> {
        pack::pack(&mut |name| download::fetch(endpoint, name, progress), to)
    }

    /// Maps a packed model, checking its shape but not its checksum.
    pub fn open(path: &Path) -> Result<Self> {
        let encoder = Self { file: Container::open(FORMAT, path)?, kernel: Kernel::best() };
        #[cfg(target_os = "linux")]
        encoder.file.prefer_large_pages(weights::MATRIX_SECTION, weights::MATRIX_SECTION);
        encoder.weights()?;
        Ok(encoder)
    }

    /// Reads the whole file and checks its checksum.
    pub fn verify(&self) -> Result<()> {
        self.file.verify()
    }

    /// An identifier for this model's weights. Vectors from encoders with different ids must not be
    /// mixed.
    pub fn id(&self) -> String {
        format!("all-MiniLM-L6-v2@{}", &self.file.checksum().to_hex()[..16])
    }

    /// The word-piece ids of a text: at most 128, with the start and end markers.
    pub fn tokenize(&self, text: &str) -> Result<Vec<u32>> {
        let vocabulary = self.file.section(weights::VOCABULARY_SECTION);
        let ids = crate::with_fst(vocabulary, |fst| wordpiece::tokenize(fst, text, MOST_PIECES));
        ids.ok_or(FORMAT.damaged("its vocabulary is unreadable"))
    }

    /// A unit vector of 384 numbers for one text, computed on two cores where there are two.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        self.embed_on(text, placement::has_second_core())
    }

    /// The same vectors as [`embed`](Self::embed), for many texts on all cores.
    pub fn embed_all<T: AsRef<str> + Sync>(&self, texts: &[T]) -> Result<Vec<Vec<f32>>> {
        texts.par_iter().map(|text| self.embed_on(text.as_ref(), false)).collect()
    }

    fn embed_on(&self, text: &str, two_threads: bool) -> Result<Vec<f32>> {
        let sum = forward::run(&self.weights()?, self.kernel, &self.tokenize(text)?, two_threads);
        Ok(crate::unit(&sum))
    }

    fn weights(&self) -> Result<Weights<'_>> {
        Weights::view(&self.file).ok_or(FORMAT.damaged("a tensor is missing"))
    }
}

#[cfg(test)]
mod tests;
