//! Stores each rule's vector twice: as a row of int8 for scoring, and as a sketch of one bit for
//! each dimension, which is scanned to choose the rows worth scoring.

use ndarray::{Array1, ArrayView1, Axis};
use simsimd::SpatialSimilarity;

use super::best::Best;
use crate::{
    encoder::quantise,
    kernel::{BLOCK, Kernel, TABLE_LIMIT},
};

/// A row is `scale:f32 hubness:f32` and then the bytes, so that one page read serves all three.
const ROW_HEADER: usize = 8;
/// With more dimensions than this, the sums over a sketch could overflow sixteen bits.
pub(super) const MOST_DIMENSIONS: usize = 4096;

#[derive(Clone, PartialEq)]
pub(super) struct Quantised {
    pub scale: f32,
    pub bytes: Vec<i8>,
}

impl Quantised {
    pub fn new(vector: &[f32]) -> Self {
        Self::unscaled(ArrayView1::from(&crate::unit(vector)))
    }

    /// Keeps the vector's length, where [`new`](Self::new) makes it one.
    pub fn unscaled(vector: ArrayView1<f32>) -> Self {
        let (scale, bytes) = quantise(vector, 127.0);
        Self { scale, bytes }
    }

    pub fn from_row(row: &[u8]) -> Self {
        let (scale, _, bytes) = split_row(row);
        Self { scale, bytes: bytes.to_vec() }
    }

    /// The cosine with a row's vector, and the row's hubness.
    pub fn compare(&self, row: &[u8]) -> (f32, f32) {
        let (scale, hubness, bytes) = split_row(row);
        (i8::dot(&self.bytes, bytes).unwrap_or(0.0) as f32 * scale * self.scale, hubness)
    }

    pub fn restored(&self) -> Array1<f32> {
        ArrayView1::from(&self.bytes).mapv(|byte| f32::from(byte) * self.scale)
    }
}

pub(super) fn row_length(dimensions: usize) -> usize {
    ROW_HEADER + dimensions
}

pub(super) fn push_row(rows: &mut Vec<u8>, vector: &Quantised, hubness: f32) {
    rows.extend(vector.scale.to_le_bytes());
    rows.extend(hubness.to_le_bytes());
    rows.extend(bytemuck::cast_slice::<i8, u8>(&vector.bytes));
}

/// A row's scale, its hubness (how much it resembles the average rule) and its int8 vector.
fn split_row(row: &[u8]) -> (f32, f32, &[i8]) {
    let float = |at: usize| f32::from_le_bytes(std::array::from_fn(|n| row[at + n]));
    (float(0), float(4), bytemuck::cast_slice(&row[ROW_HEADER..]))
}

fn sketch_bytes(dimensions: usize) -> usize {
    dimensions.div_ceil(16) * 2
}

/// The rows, the sketch and the mean vector.
pub(super) fn build(vectors: &[Quantised], dimensions: usize) -> (Vec<u8>, Vec<u8>, Vec<f32>) {
    let sum = vectors.iter().fold(Array1::zeros(dimensions), |sum, vector| sum + vector.restored());
    let mean: Array1<f32> = sum / vectors.len().max(1) as f32;
    let width = sketch_bytes(dimensions);
    let mut rows = Vec::with_capacity(vectors.len() * (ROW_HEADER + dimensions));
    let mut sketch = vec![0; vectors.len().next_multiple_of(BLOCK) * width];
    for (n, vector) in vectors.iter().enumerate() {
        let restored = vector.restored();
        push_row(&mut rows, vector, restored.dot(&mean));
        for (byte, eight) in (restored - &mean).axis_chunks_iter(Axis(0), 8).enumerate() {
            let bits = eight.iter().enumerate().map(|(bit, x)| u8::from(*x > 0.0) << bit);
            sketch[(n / BLOCK * width + byte) * BLOCK + n % BLOCK] = bits.sum();
        }
    }
    (rows, sketch, mean.to_vec())
}

pub(super) struct Vectors<'a> {
    pub dimensions: usize,
    pub rows: &'a [u8],
    pub sketch: &'a [u8],
}

impl Vectors<'_> {
    pub fn holds(&self, rules: usize) -> bool {
        self.dimensions == 0
            || (self.dimensions <= MOST_DIMENSIONS
                && self.rows.len() == rules * (ROW_HEADER + self.dimensions)
                && self.sketch.len()
                    == rules.next_multiple_of(BLOCK) * sketch_bytes(self.dimensions))
    }

    /// The rules whose sketches agree most with `direction`. `allowed` has a bit for each rule.
    pub fn nearest(&self, direction: &[f32], allowed: &[u32], count: usize) -> Vec<u32> {
        let width = sketch_bytes(self.dimensions);
        let mut padded = direction.to_vec();
        padded.resize(width * 8, 0.0);
        let fours = padded.as_chunks::<4>().0;
        let widest = fours
            .iter()
            .map(|four| four.iter().map(|x| x.abs()).sum())
            .fold(f32::MIN_POSITIVE, f32::max);
        let table = |four: &[f32; 4]| -> [u8; 16] {
            let four = four.map(|x| x * (TABLE_LIMIT / widest));
            let mut sums = [0.5 - four.iter().map(|x| x.min(0.0)).sum::<f32>(); 16];
            for bits in 1..16usize {
                sums[bits] = sums[bits & (bits - 1)] + four[bits.trailing_zeros() as usize];
            }
            sums.map(|sum| (sum as u8).min(TABLE_LIMIT as u8))
        };
        let tables: Vec<_> = fours.iter().map(table).collect();
        let (kernel, mut best) = (Kernel::best(), Best::new(count));
        let blocks = self.sketch.as_chunks::<BLOCK>().0.chunks_exact(width);
        for (n, (block, allowed)) in
            blocks.zip(allowed).enumerate().filter(|(_, (_, allowed))| **allowed != 0)
        {
            let sums = kernel.look_up(block, &tables);
            kernel.vectorised(
                #[inline(always)]
                || best.offer(n, &sums.map(|sum| u32::from(sum) + 1), *allowed),
            );
        }
        best.finish()
    }
}
