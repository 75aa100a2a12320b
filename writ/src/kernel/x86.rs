//! AVX2 and AVX-512 kernels. They are `unsafe` for their vector loads and stores.

use std::arch::x86_64::*;

use super::{BLOCK, PANEL, RUN, Sums};

/// How far ahead to prefetch weights. They are read only once, so they are not in the cache, and
/// the hardware's own prefetcher stops at each page boundary.
const PREFETCH_BYTES: usize = 4096;

#[target_feature(enable = "avx2")]
pub(super) fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[target_feature(enable = "avx2,avx512f,avx512bw")]
pub(super) fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Defines a matrix multiplication for one instruction set. It keeps one run of weights, two
/// vectors wide, in registers while it loops over the input rows. The sums are widened to 32 bits
/// only once for each run, which saves three of every eight multiplications.
macro_rules! multiply {
    ($name:ident, $features:literal, $lanes:literal, $load:ident, $store:ident, $splat16:ident,
     $splat32:ident, $bytes:ident, $pairs:ident, $add16:ident, $add32:ident) => {
        /// # Safety
        /// `rows` must hold `out.len()` rows of `panel.len() / PANEL` bytes.
        #[target_feature(enable = $features)]
        pub(super) unsafe fn $name(rows: &[u8], panel: &[i8], out: &mut [Sums]) {
            let (depth, ones) = (panel.len() / PANEL, $splat16(1));
            out.fill(Sums([0; PANEL]));
            for (n, run) in panel.as_chunks::<{ RUN * PANEL }>().0.iter().enumerate() {
                for line in (0..RUN * PANEL).step_by(64) {
                    _mm_prefetch(run.as_ptr().wrapping_add(PREFETCH_BYTES + line), _MM_HINT_T1);
                }
                for column in (0..PANEL).step_by(2 * $lanes) {
                    // SAFETY: a run is RUN / 4 steps of PANEL * 4 bytes, and RUN bytes of each
                    // row; `column + 2 * $lanes` is at most PANEL.
                    unsafe {
                        let mut weights = [[ones; 2]; RUN / 4];
                        for (step, weights) in weights.iter_mut().enumerate() {
                            let at = run.as_ptr().add((step * PANEL + column) * 4);
                            *weights = [$load(at.cast()), $load(at.add($lanes * 4).cast())];
                        }
                        for (row, out) in out.iter_mut().enumerate() {
                            let inputs = rows.as_ptr().add(row * depth + n * RUN).cast::<i32>();
                            let mut sums = [$splat16(0); 2];
                            for (step, weights) in weights.iter().enumerate() {
                                let inputs = $splat32(inputs.add(step).read_unaligned());
                                for (sum, weights) in sums.iter_mut().zip(weights) {
                                    *sum = $add16(*sum, $bytes(inputs, *weights));
                                }
                            }
                            for (half, sum) in sums.into_iter().enumerate() {
                                let at = out.0.as_mut_ptr().add(column + half * $lanes);
                                $store(at.cast(), $add32($load(at.cast()), $pairs(sum, ones)));
                            }
                        }
                    }
                }
            }
        }
    };
}

multiply! { multiply_avx2, "avx2", 8, _mm256_loadu_si256, _mm256_storeu_si256, _mm256_set1_epi16,
_mm256_set1_epi32, _mm256_maddubs_epi16, _mm256_madd_epi16, _mm256_add_epi16, _mm256_add_epi32 }
multiply! { multiply_avx512, "avx512f,avx512bw", 16, _mm512_loadu_si512, _mm512_storeu_si512,
_mm512_set1_epi16, _mm512_set1_epi32, _mm512_maddubs_epi16, _mm512_madd_epi16, _mm512_add_epi16,
_mm512_add_epi32 }

#[target_feature(enable = "avx2")]
pub(super) fn look_up_avx2(block: &[[u8; BLOCK]], tables: &[[u8; 16]]) -> [u16; BLOCK] {
    let (nibble, zero) = (_mm256_set1_epi8(15), _mm256_setzero_si256());
    let (mut first, mut second) = (zero, zero);
    for (pair, tables) in block.as_chunks::<2>().0.iter().zip(tables.as_chunks::<4>().0) {
        let mut four = zero;
        for (bytes, tables) in pair.iter().zip(tables.as_chunks::<2>().0) {
            // SAFETY: `bytes` is 32 bytes long.
            let bytes = unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) };
            for (table, half) in tables.iter().zip([bytes, _mm256_srli_epi16(bytes, 4)]) {
                // SAFETY: `table` is 16 bytes long.
                let table = unsafe { _mm_loadu_si128(table.as_ptr().cast()) };
                let table = _mm256_broadcastsi128_si256(table);
                let entries = _mm256_shuffle_epi8(table, _mm256_and_si256(half, nibble));
                four = _mm256_add_epi8(four, entries);
            }
        }
        first = _mm256_add_epi16(first, _mm256_unpacklo_epi8(four, zero));
        second = _mm256_add_epi16(second, _mm256_unpackhi_epi8(four, zero));
    }
    let mut sums = [0u16; BLOCK];
    // SAFETY: `sums` is two vectors long.
    unsafe {
        let to = sums.as_mut_ptr().cast::<__m256i>();
        _mm256_storeu_si256(to, _mm256_permute2x128_si256(first, second, 0x20));
        _mm256_storeu_si256(to.add(1), _mm256_permute2x128_si256(first, second, 0x31));
    }
    sums
}
