//! Turns the published f32 model into the int8 file that the encoder maps.

use std::path::Path;

use ndarray::{Array2, ArrayView1, Axis, s};
use safetensors::SafeTensors;
use sha2::{Digest, Sha256};

use super::weights::{FORMAT, LAYERS, POSITIONS};
use crate::{
    container::Container,
    error::{Error, Result},
    kernel::{self, PANEL},
};

/// The files that a model is made from, with their SHA-256.
pub(super) const SOURCES: [(&str, &str); 2] = [
    ("vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
    ("model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
];

pub(super) fn pack(fetch: &mut dyn FnMut(&str) -> Result<Vec<u8>>, to: &Path) -> Result<()> {
    let mut pinned = |(name, expected): (&str, &str)| {
        let bytes = fetch(name)?;
        let found: String = Sha256::digest(&bytes).iter().map(|b| format!("{b:02x}")).collect();
        if found == expected {
            return Ok(bytes);
        }
        Err(Error::Model(format!(
            "{name} has SHA-256 {found}, not {expected}; get it again from {} at revision {}",
            super::MODEL_NAME,
            super::MODEL_REVISION
        )))
    };
    let (vocabulary, tensors) = (pinned(SOURCES[0])?, pinned(SOURCES[1])?);
    let vocabulary = String::from_utf8_lossy(&vocabulary);
    let mut pieces: Vec<_> = vocabulary.lines().zip(0u64..).collect();
    pieces.sort_unstable();
    let vocabulary = fst::Map::from_iter(pieces).map_err(failed)?;

    let tensors = SafeTensors::deserialize(&tensors).map_err(failed)?;
    let mut out = Packer { tensors, matrices: Vec::new(), floats: Vec::new() };
    let mut words = Vec::new();
    for row in out.tensor("embeddings.word_embeddings.weight")?.rows() {
        let (scale, bytes) = quantise(row, 127.0);
        out.floats.push(scale);
        words.extend(bytes);
    }
    let positions = out.tensor("embeddings.position_embeddings.weight")?;
    let segments = out.tensor("embeddings.token_type_embeddings.weight")?;
    out.floats.extend(&positions.slice(s![..POSITIONS, ..]) + &segments.row(0));
    out.norm("embeddings")?;
    for n in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{n}.{part}");
        out.linear(&["query", "key", "value"].map(|part| name(&format!("attention.self.{part}"))))?;
        out.linear(&[name("attention.output.dense")])?;
        out.norm(&name("attention.output"))?;
        out.linear(&[name("intermediate.dense")])?;
        out.linear(&[name("output.dense")])?;
        out.norm(&name("output"))?;
    }
    let sections = [
        vocabulary.as_fst().as_bytes(),
        bytemuck::cast_slice(&words),
        bytemuck::cast_slice(&out.matrices),
        bytemuck::cast_slice(&out.floats),
    ];
    Container::assemble(FORMAT, &sections)?.save(to)
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Model(format!("the model could not be packed: {error}"))
}

/// Scales a row so that its largest value is `limit`; returns the size of one step.
pub(crate) fn quantise(row: ArrayView1<f32>, limit: f32) -> (f32, Vec<i8>) {
    let scale = row.fold(f32::MIN_POSITIVE * limit, |top, x| top.max(x.abs())) / limit;
    (scale, row.iter().map(|x| (x / scale).round() as i8).collect())
}

/// Quantises a column as finely as is possible without overflowing the kernels' 16-bit sums.
fn finest_column(column: ArrayView1<f32>) -> (f32, Vec<i8>) {
    // This is a binary search for the largest weight. 16 is always safe, because a lane adds eight
    // products and 8 * 16 * 255 fits in an i16.
    let (mut fitting, mut too_fine) = (16u8, 128);
    while too_fine - fitting > 1 {
        let limit = fitting.midpoint(too_fine);
        if kernel::fit(&quantise(column, limit.into()).1) {
            fitting = limit
        } else {
            too_fine = limit
        }
    }
    quantise(column, fitting.into())
}

struct Packer<'a> {
    tensors: SafeTensors<'a>,
    matrices: Vec<i8>,
    floats: Vec<f32>,
}

impl Packer<'_> {
    fn tensor(&self, name: &str) -> Result<Array2<f32>> {
        let tensor = self.tensors.tensor(name).map_err(failed)?;
        let values: Vec<_> =
            tensor.data().as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect();
        let rows = tensor.shape().first().copied().unwrap_or(1);
        Array2::from_shape_vec((rows, values.len() / rows), values).map_err(failed)
    }

    fn norm(&mut self, name: &str) -> Result<()> {
        for part in ["weight", "bias"] {
            self.floats.extend(self.tensor(&format!("{name}.LayerNorm.{part}"))?);
        }
        Ok(())
    }

    /// Packs the named linear layers as one layer, whose output is their outputs side by side.
    fn linear(&mut self, names: &[String]) -> Result<()> {
        let (mut columns, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            let weight = self.tensor(&format!("{name}.weight"))?;
            columns.extend(weight.axis_iter(Axis(0)).map(finest_column));
            bias.extend(self.tensor(&format!("{name}.bias"))?);
        }
        let (scales, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        self.matrices.extend(columns.chunks(PANEL).flat_map(kernel::interleave));
        self.floats.extend(scales);
        self.floats.extend(columns.iter().map(|c| c.iter().map(|w| f32::from(*w)).sum::<f32>()));
        self.floats.extend(bias);
        Ok(())
    }
}
