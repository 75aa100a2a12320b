//! AVX2 and AVX-512 kernels. They are `unsafe` for their vector loads and stores.

use std::arch::x86_64::*;

use super::{BLOCK, PANEL};

/// The hardware prefetcher stops at each page, and weights are read once, from cold memory.
const PREFETCH_BYTES: usize = 4096;

#[target_feature(enable = "avx2")]
pub(super) fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[target_feature(enable = "avx2,avx512f,avx512bw")]
pub(super) fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Defines a multiply over tiles of up to `$most` rows by two vectors, held in registers.
macro_rules! multiply {
    ($name:ident, $tile:ident, $features:literal, $lanes:literal, $most:literal [$($height:literal)*],
     $load:ident, $store:ident, $splat16:ident, $splat32:ident, $bytes:ident, $pairs:ident, $add:ident) => {
        /// # Safety
        /// `rows` must hold `out.len()` rows of `panel.len() / PANEL` bytes, a multiple of four.
        #[target_feature(enable = $features)]
        pub(super) unsafe fn $name(rows: &[u8], panel: &[i8], out: &mut [[i32; PANEL]]) {
            let depth = panel.len() / PANEL;
            let height = out.len().div_ceil(out.len().div_ceil($most).max(1)).max(1);
            for (rows, out) in rows.chunks(height * depth).zip(out.chunks_mut(height)) {
                match out.len() {
                    // SAFETY: the caller's promise holds for each chunk of that height.
                    $($height => unsafe { $tile::<$height>(rows, panel, out) },)*
                    _ => {}
                }
            }
        }

        #[target_feature(enable = $features)]
        unsafe fn $tile<const ROWS: usize>(rows: &[u8], panel: &[i8], out: &mut [[i32; PANEL]]) {
            let depth = panel.len() / PANEL;
            let ones = $splat16(1);
            for column in (0..PANEL).step_by(2 * $lanes) {
                let mut sums = [[$splat32(0); 2]; ROWS];
                for step in 0..depth / 4 {
                    // SAFETY: a step is PANEL * 4 bytes of `panel`, and four bytes of each row.
                    unsafe {
                        let at = panel.as_ptr().add((step * PANEL + column) * 4);
                        let weights = [$load(at.cast()), $load(at.add($lanes * 4).cast())];
                        _mm_prefetch(at.wrapping_add(PREFETCH_BYTES), _MM_HINT_T1);
                        _mm_prefetch(at.wrapping_add(PREFETCH_BYTES + 64), _MM_HINT_T1);
                        for (row, sums) in sums.iter_mut().enumerate() {
                            let inputs = rows.as_ptr().add(row * depth + step * 4);
                            let inputs = $splat32(inputs.cast::<i32>().read_unaligned());
                            for (sum, weights) in sums.iter_mut().zip(weights) {
                                *sum = $add(*sum, $pairs($bytes(inputs, weights), ones));
                            }
                        }
                    }
                }
                for (out, [left, right]) in out.iter_mut().zip(sums) {
                    // SAFETY: `column + 2 * $lanes` is at most PANEL.
                    unsafe {
                        $store(out.as_mut_ptr().add(column).cast(), left);
                        $store(out.as_mut_ptr().add(column + $lanes).cast(), right);
                    }
                }
            }
        }
    };
}

multiply!(multiply_avx2, tile_avx2, "avx2", 8, 4 [1 2 3 4],
    _mm256_loadu_si256, _mm256_storeu_si256, _mm256_set1_epi16, _mm256_set1_epi32,
    _mm256_maddubs_epi16, _mm256_madd_epi16, _mm256_add_epi32);
multiply!(multiply_avx512, tile_avx512, "avx512f,avx512bw", 16, 8 [1 2 3 4 5 6 7 8],
    _mm512_loadu_si512, _mm512_storeu_si512, _mm512_set1_epi16, _mm512_set1_epi32,
    _mm512_maddubs_epi16, _mm512_madd_epi16, _mm512_add_epi32);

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
