//! Kernels for x86 processors with VNNI, which multiplies bytes and adds the products to 32-bit
//! sums in one instruction. They are `unsafe` for their vector loads and stores.

use std::arch::x86_64::*;

use super::{PANEL, Sums};

/// Defines a matrix multiplication for one vector width. It keeps the sums of up to `$most` rows,
/// two vectors wide, in registers while it passes over the weights.
macro_rules! multiply {
    ($name:ident, $features:literal, $lanes:literal, $most:literal, [$($fewer:literal)*],
     $load:ident, $store:ident, $splat:ident, $dot:ident) => {
        /// # Safety
        /// `rows` must hold `out.len()` rows of `panel.len() / PANEL` bytes.
        #[target_feature(enable = $features)]
        pub(super) unsafe fn $name(mut rows: &[u8], panel: &[i8], mut out: &mut [Sums]) {
            #[inline]
            #[target_feature(enable = $features)]
            unsafe fn group<const N: usize>(rows: &[u8], panel: &[i8], out: &mut [Sums]) {
                let depth = panel.len() / PANEL;
                for column in (0..PANEL).step_by(2 * $lanes) {
                    let mut sums = [[$splat(0); 2]; N];
                    for (n, step) in panel.as_chunks::<{ 4 * PANEL }>().0.iter().enumerate() {
                        // The next panel is not in the cache, since each is read only once.
                        for line in (0..8 * $lanes).step_by(64) {
                            let ahead = panel.len() + 4 * column + line;
                            _mm_prefetch(step.as_ptr().wrapping_add(ahead), _MM_HINT_T1);
                        }
                        // SAFETY: a step holds four weights for each of PANEL columns, and there
                        // is one step for every four bytes of a row.
                        unsafe {
                            let at = step.as_ptr().add(4 * column);
                            let left = $load(at.cast());
                            let right = $load(at.add(4 * $lanes).cast());
                            for (row, [first, second]) in sums.iter_mut().enumerate() {
                                let inputs = rows.as_ptr().add(row * depth + 4 * n).cast::<i32>();
                                let inputs = $splat(inputs.read_unaligned());
                                *first = $dot(*first, inputs, left);
                                *second = $dot(*second, inputs, right);
                            }
                        }
                    }
                    for (Sums(out), sums) in out[..N].iter_mut().zip(sums) {
                        for (lanes, sum) in out[column..].chunks_exact_mut($lanes).zip(sums) {
                            // SAFETY: `lanes` is one vector long.
                            unsafe { $store(lanes.as_mut_ptr().cast(), sum) };
                        }
                    }
                }
            }

            // Groups are of even size, because a small one cannot hide the instruction's latency.
            for groups_left in (1..=out.len().div_ceil($most)).rev() {
                let count = out.len().div_ceil(groups_left);
                // SAFETY: `rows` holds a row for each of `out`, and so at least `count`.
                unsafe {
                    match count {
                        $($fewer => group::<$fewer>(rows, panel, out),)*
                        _ => group::<$most>(rows, panel, out),
                    }
                }
                (rows, out) = (&rows[count * (panel.len() / PANEL)..], &mut out[count..]);
            }
        }
    };
}

multiply! { multiply_256, "avx2,avxvnni", 8, 6, [1 2 3 4 5], _mm256_loadu_si256,
_mm256_storeu_si256, _mm256_set1_epi32, _mm256_dpbusd_avx_epi32 }
multiply! { multiply_512, "avx512f,avx512vnni", 16, 8, [1 2 3 4 5 6 7], _mm512_loadu_si512,
_mm512_storeu_si512, _mm512_set1_epi32, _mm512_dpbusd_epi32 }
