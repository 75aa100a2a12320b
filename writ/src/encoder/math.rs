//! Floating-point steps, written as loops over lanes that the compiler turns into vectors.
//! All are inlined into [`Kernel::vectorised`](crate::kernel::Kernel::vectorised).

use super::weights::{Norm, WIDTH};

pub(super) const LANES: usize = 16;
/// Adding this (1.5 * 2^23) to a small float rounds it, and leaves the resulting integer in the low
/// bits of the sum.
const ROUNDER: f32 = 12_582_912.0;

/// Folds a slice whose length is a multiple of [`LANES`], in a fixed order.
#[inline(always)]
fn fold(
    values: &[f32],
    start: f32,
    map: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let mut lanes = [start; LANES];
    for chunk in values.as_chunks::<LANES>().0 {
        for n in 0..LANES {
            lanes[n] = join(lanes[n], map(chunk[n]));
        }
    }
    // Without this barrier the compiler vectorises across chunks, with slow gathers.
    let lanes = std::hint::black_box(lanes);
    let four: [f32; 4] = std::array::from_fn(|n| {
        join(join(lanes[n], lanes[n + 4]), join(lanes[n + 8], lanes[n + 12]))
    });
    join(join(four[0], four[1]), join(four[2], four[3]))
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// `e^x`, to about one part in 100,000.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let power = smaller(larger(x, -80.0), 80.0) * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDER;
    let r = (power - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0 + r * (1.0 + r * (0.499_99 + r * (0.167_9 + r * 0.041_9)));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// GELU in its logistic form, within 0.0005 of the exact one.
#[inline(always)]
pub(super) fn gelu(x: f32) -> f32 {
    x / (1.0 + exp(x * (-1.595_769 - 0.071_354_8 * x * x)))
}

/// Replaces scores by their exponentials, and returns the sum to divide by.
#[inline(always)]
pub(super) fn softmax(scores: &mut [f32]) -> f32 {
    let top = fold(scores, f32::MIN, |x| x, larger);
    for score in scores.iter_mut() {
        *score = exp(*score - top);
    }
    fold(scores, 0.0, |x| x, |a, b| a + b)
}

#[inline(always)]
pub(super) fn normalise(rows: &mut [f32], norm: &Norm) {
    for row in rows.chunks_exact_mut(WIDTH) {
        let mean = fold(row, 0.0, |x| x, |a, b| a + b) / WIDTH as f32;
        let variance = fold(row, 0.0, |x| (x - mean) * (x - mean), |a, b| a + b) / WIDTH as f32;
        let scale = 1.0 / (variance + 1e-12).sqrt();
        for ((x, gain), bias) in row.iter_mut().zip(norm.gain).zip(norm.bias) {
            *x = (*x - mean) * scale * gain + bias;
        }
    }
}

/// Quantises a row to bytes. Returns the size of one step, and the value that byte 0 stands for.
#[inline(always)]
pub(super) fn quantise(row: &[f32], bytes: &mut [u8]) -> (f32, f32) {
    let low = fold(row, f32::MAX, |x| x, smaller);
    let step = larger(fold(row, f32::MIN, |x| x, larger) - low, 1e-6) / 255.0;
    let inverse = 1.0 / step;
    for (byte, x) in bytes.iter_mut().zip(row) {
        *byte = ((x - low) * inverse + ROUNDER).to_bits() as u8;
    }
    (step, low)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_close_to_the_library() {
        for x in (-600..=600).map(|n| n as f32 / 10.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-4, "{x}");
        }
    }
}
