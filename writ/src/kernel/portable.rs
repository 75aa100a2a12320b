//! Kernels without SIMD. They run on any processor, and the SIMD kernels are tested against them.

use super::{BLOCK, PANEL, Sums};

pub(super) fn multiply(rows: &[u8], panel: &[i8], out: &mut [Sums]) {
    let steps = panel.as_chunks::<4>().0.as_chunks::<PANEL>().0;
    for (row, Sums(sums)) in rows.chunks_exact(steps.len() * 4).zip(out) {
        *sums = [0; PANEL];
        for (inputs, step) in row.as_chunks::<4>().0.iter().zip(steps) {
            for (sum, weights) in sums.iter_mut().zip(step) {
                *sum += (0..4).map(|n| i32::from(inputs[n]) * i32::from(weights[n])).sum::<i32>();
            }
        }
    }
}

pub(super) fn look_up(block: &[[u8; BLOCK]], tables: &[[u8; 16]]) -> [u16; BLOCK] {
    let mut sums = [0; BLOCK];
    for (bytes, [low, high]) in block.iter().zip(tables.as_chunks().0) {
        for (sum, byte) in sums.iter_mut().zip(bytes) {
            *sum += u16::from(low[usize::from(byte & 15)] + high[usize::from(byte >> 4)]);
        }
    }
    sums
}
