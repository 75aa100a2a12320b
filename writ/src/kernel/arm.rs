//! NEON kernels, with and without the dot-product instructions. They are `unsafe` for their vector
//! loads and stores, and for one instruction that stable Rust has no function for.
//!
//! NEON multiplies signed bytes only. So 128 is taken off each input, and 128 times the sum of a
//! column's weights is added to its result.

use std::arch::{aarch64::*, asm};

use super::{BLOCK, PANEL, RUN, Sums};

/// How many columns are worked on at a time: four vectors of four.
const COLUMNS: usize = 16;
/// How many rows share each load of weights. Their sums fill half of the registers.
const ROWS: usize = 4;

type Run = [[[i8; 16]; PANEL / 4]; RUN / 4];

/// Defines a multiplication from a function that gives the products of some rows with
/// [`COLUMNS`] columns.
macro_rules! multiply {
    ($name:ident, $features:literal, $products:ident, $rows:expr) => {
        #[target_feature(enable = $features)]
        pub(super) fn $name(rows: &[u8], panel: &[i8], out: &mut [Sums]) {
            let runs = panel.as_chunks().0.as_chunks().0.as_chunks().0;
            let rows: Vec<_> = rows.as_chunks::<RUN>().0.chunks_exact(runs.len()).collect();
            // With 128 taken off, these inputs are ones, so their products are the columns' sums.
            let ones = vec![[129; RUN]; runs.len()];
            for column in (0..PANEL).step_by(COLUMNS) {
                let [offset] = $products([&ones[..]], runs, column)
                    .map(|sums| sums.map(|sum| vshlq_n_s32::<7>(sum)));
                let mut out = out.iter_mut();
                let mut keep = |products: &[[int32x4_t; 4]]| {
                    for (products, Sums(sums)) in products.iter().zip(&mut out) {
                        let fours = sums[column..].as_chunks_mut::<4>().0;
                        for ((four, product), offset) in fours.iter_mut().zip(products).zip(offset)
                        {
                            // SAFETY: `four` is one vector long.
                            unsafe { vst1q_s32(four.as_mut_ptr(), vaddq_s32(*product, offset)) };
                        }
                    }
                };
                let (groups, rest) = rows.as_chunks::<{ $rows }>();
                groups.iter().for_each(|group| keep(&$products(*group, runs, column)));
                rest.iter().for_each(|row| keep(&$products([*row], runs, column)));
            }
        }
    };
}

multiply!(multiply_dot, "neon,dotprod", dot_products, ROWS);
multiply!(multiply_neon, "neon", widening_products, ROWS / 2);

#[inline]
#[target_feature(enable = "neon")]
fn load(bytes: &[u8; 16]) -> uint8x16_t {
    // SAFETY: `bytes` is one vector long.
    unsafe { vld1q_u8(bytes.as_ptr()) }
}

#[inline]
#[target_feature(enable = "neon")]
fn load_weights(weights: &[i8; 16]) -> int8x16_t {
    vreinterpretq_s8_u8(load(bytemuck::cast_ref(weights)))
}

/// For each step of a run, its four inputs less 128, repeated to fill a vector.
#[inline]
#[target_feature(enable = "neon")]
fn spread(inputs: &[u8; RUN]) -> [int8x16_t; RUN / 4] {
    let fours = vreinterpretq_s32_u8(veorq_u8(load(inputs), vdupq_n_u8(128)));
    [
        vreinterpretq_s8_s32(vdupq_laneq_s32::<0>(fours)),
        vreinterpretq_s8_s32(vdupq_laneq_s32::<1>(fours)),
        vreinterpretq_s8_s32(vdupq_laneq_s32::<2>(fours)),
        vreinterpretq_s8_s32(vdupq_laneq_s32::<3>(fours)),
    ]
}

#[inline]
#[target_feature(enable = "neon,dotprod")]
fn dot_products<const N: usize>(
    rows: [&[[u8; RUN]]; N],
    runs: &[Run],
    column: usize,
) -> [[int32x4_t; 4]; N] {
    let mut sums = [[vdupq_n_s32(0); 4]; N];
    for (n, run) in runs.iter().enumerate() {
        for (row, sums) in rows.iter().zip(&mut sums) {
            for (step, inputs) in run.iter().zip(spread(&row[n])) {
                for (sum, weights) in sums.iter_mut().zip(&step[column / 4..][..4]) {
                    // SAFETY: the instruction touches only these three registers.
                    unsafe {
                        asm!(
                            "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                            inout(vreg) *sum,
                            in(vreg) load_weights(weights),
                            in(vreg) inputs,
                            options(pure, nomem, nostack, preserves_flags),
                        );
                    }
                }
            }
        }
    }
    sums
}

/// A run's products are summed in 16 bits, which they [`fit`](super::fit), and only then widened.
#[inline]
#[target_feature(enable = "neon")]
fn widening_products<const N: usize>(
    rows: [&[[u8; RUN]]; N],
    runs: &[Run],
    column: usize,
) -> [[int32x4_t; 4]; N] {
    let mut halves = [[[vdupq_n_s32(0); 2]; 4]; N];
    for (n, run) in runs.iter().enumerate() {
        for (row, halves) in rows.iter().zip(&mut halves) {
            let inputs = spread(&row[n]);
            for (four, [low, high]) in halves.iter_mut().enumerate() {
                let (mut first, mut second) = (vdupq_n_s16(0), vdupq_n_s16(0));
                for (step, inputs) in run.iter().zip(inputs) {
                    let weights = load_weights(&step[column / 4 + four]);
                    first = vmlal_s8(first, vget_low_s8(weights), vget_low_s8(inputs));
                    second = vmlal_high_s8(second, weights, inputs);
                }
                (*low, *high) = (vpadalq_s16(*low, first), vpadalq_s16(*high, second));
            }
        }
    }
    halves.map(|row| row.map(|[low, high]| vpaddq_s32(low, high)))
}

#[target_feature(enable = "neon")]
pub(super) fn look_up(block: &[[u8; BLOCK]], tables: &[[u8; 16]]) -> [u16; BLOCK] {
    let mut totals = [[vdupq_n_u16(0); 2]; 2];
    for (bytes, [low, high]) in block.iter().zip(tables.as_chunks().0) {
        for (bytes, [first, second]) in bytes.as_chunks().0.iter().zip(&mut totals) {
            let bytes = load(bytes);
            let entries = vaddq_u8(
                vqtbl1q_u8(load(low), vandq_u8(bytes, vdupq_n_u8(15))),
                vqtbl1q_u8(load(high), vshrq_n_u8::<4>(bytes)),
            );
            *first = vaddw_u8(*first, vget_low_u8(entries));
            *second = vaddw_high_u8(*second, entries);
        }
    }
    let mut sums = [0; BLOCK];
    for (eight, total) in sums.as_chunks_mut::<8>().0.iter_mut().zip(totals.as_flattened()) {
        // SAFETY: `eight` is one vector long.
        unsafe { vst1q_u16(eight.as_mut_ptr(), *total) };
    }
    sums
}
