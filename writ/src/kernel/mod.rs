//! The inner loops, chosen for the processor at run time. All kernels give identical results.

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod arm;
mod portable;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod vnni;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use std::sync::LazyLock;

/// How many output columns of a weight matrix are stored together, as one panel. The layout is
/// `[panel][depth / 4][column][4]`.
pub(crate) const PANEL: usize = 32;
/// How many inputs make a run. A run's products are summed in two 16-bit lanes, and only then
/// widened to 32 bits.
pub(crate) const RUN: usize = 16;
/// How many rules' sketches are stored together, as one block. The layout is `[block][byte][rule]`.
pub(crate) const BLOCK: usize = 32;
/// The largest entry of a look-up table. The sum of four entries must fit in a byte.
pub(crate) const TABLE_LIMIT: f32 = 63.0;

/// The products of one input row with a panel's columns. It is aligned because a store that crosses
/// two cache lines takes twice as long.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(crate) struct Sums(pub [i32; PANEL]);

/// Whether the kernels can multiply this column of weights by any input bytes without overflowing a
/// 16-bit lane.
pub(crate) fn fit(column: &[i8]) -> bool {
    column.chunks(RUN).all(|run| {
        let mut sums = [[0; 2]; 2];
        for (n, weight) in run.iter().enumerate() {
            sums[n / 2 % 2][usize::from(*weight < 0)] += i32::from(weight.unsigned_abs());
        }
        sums.as_flattened().iter().all(|sum| sum * i32::from(u8::MAX) <= i32::from(i16::MAX))
    })
}

/// Lays [`PANEL`] columns out as a panel.
pub(crate) fn interleave(columns: &[Vec<i8>]) -> Vec<i8> {
    let steps = (0..columns[0].len()).step_by(4);
    steps
        .flat_map(|at| columns.iter().flat_map(move |column| &column[at..at + 4]))
        .copied()
        .collect()
}

/// An instruction set. The type is private, so that other code cannot choose one that the processor
/// lacks.
#[derive(Clone, Copy, Debug)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx2Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernel(Level);

impl Kernel {
    pub const PORTABLE: Self = Self(Level::Portable);

    /// Every kernel that this processor runs, slowest first.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut)]
        let mut kernels = vec![Self::PORTABLE];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            kernels.push(Self(Level::Avx2));
            kernels.extend(is_x86_feature_detected!("avxvnni").then_some(Self(Level::Avx2Vnni)));
            if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") {
                kernels.push(Self(Level::Avx512));
                let has_vnni = is_x86_feature_detected!("avx512vnni");
                kernels.extend(has_vnni.then_some(Self(Level::Avx512Vnni)));
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            kernels.push(Self(Level::Neon));
            if std::arch::is_aarch64_feature_detected!("dotprod") {
                kernels.push(Self(Level::NeonDot));
            }
        }
        kernels
    }

    pub fn best() -> Self {
        static BEST: LazyLock<Kernel> =
            LazyLock::new(|| Kernel::available().pop().unwrap_or(Kernel::PORTABLE));
        *BEST
    }
}

#[allow(unsafe_code)]
impl Kernel {
    /// Runs `work`, compiled for this kernel's vector width. For that, the closure must be marked
    /// `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorised<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Portable => work(),
            // All code for this architecture is compiled with NEON already.
            #[cfg(target_arch = "aarch64")]
            Level::Neon | Level::NeonDot => work(),
            // SAFETY: `available` detected that the processor has this feature.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::Avx2Vnni => unsafe { x86::with_avx2(work) },
            // SAFETY: `available` detected that the processor has these features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Avx512Vnni => unsafe { x86::with_avx512(work) },
        }
    }

    /// Multiplies rows of `depth` bytes by one panel of weights, whose columns must [`fit`].
    pub fn multiply(self, rows: &[u8], panel: &[i8], out: &mut [Sums]) {
        let depth = panel.len() / PANEL;
        assert!(depth.is_multiple_of(RUN) && rows.len() == depth * out.len());
        match self.0 {
            Level::Portable => portable::multiply(rows, panel, out),
            // SAFETY: `available` detected the feature.
            #[cfg(target_arch = "aarch64")]
            Level::Neon => unsafe { arm::multiply_neon(rows, panel, out) },
            // SAFETY: `available` detected the features.
            #[cfg(target_arch = "aarch64")]
            Level::NeonDot => unsafe { arm::multiply_dot(rows, panel, out) },
            // SAFETY: `available` detected the feature, and the slices' lengths are checked above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::multiply_avx2(rows, panel, out) },
            // SAFETY: `available` detected the features, and the slices' lengths are checked above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::multiply_avx512(rows, panel, out) },
            // SAFETY: `available` detected the features, and the slices' lengths are checked above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2Vnni => unsafe { vnni::multiply_256(rows, panel, out) },
            // SAFETY: `available` detected the features, and the slices' lengths are checked above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Vnni => unsafe { vnni::multiply_512(rows, panel, out) },
        }
    }

    /// For each rule of a block, sums one table entry for every half byte of its sketch.
    pub fn look_up(self, block: &[[u8; BLOCK]], tables: &[[u8; 16]]) -> [u16; BLOCK] {
        match self.0 {
            Level::Portable => portable::look_up(block, tables),
            // SAFETY: both levels imply NEON.
            #[cfg(target_arch = "aarch64")]
            Level::Neon | Level::NeonDot => unsafe { arm::look_up(block, tables) },
            // SAFETY: every other level on this architecture implies AVX2.
            #[cfg(target_arch = "x86_64")]
            _ => unsafe { x86::look_up_avx2(block, tables) },
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    /// Generates a column of weights that is close to overflowing the 16-bit sums.
    fn column() -> impl Strategy<Value = Vec<i8>> {
        vec(any::<i8>(), 2 * RUN).prop_map(|mut column| {
            while !fit(&column) {
                column.iter_mut().for_each(|weight| *weight -= weight.signum());
            }
            column
        })
    }

    /// Otherwise the tests below would compare the portable kernel with itself.
    #[cfg(target_arch = "aarch64")]
    #[test]
    fn a_neon_kernel_is_available() {
        assert!(matches!(Kernel::best().0, Level::Neon | Level::NeonDot));
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn every_kernel_multiplies_like_the_portable_one(
            count in 1..20usize,
            rows in vec(prop_oneof![Just(255u8), Just(0), any::<u8>()], 20 * 2 * RUN),
            columns in vec(column(), PANEL),
        ) {
            let panel = interleave(&columns);
            let run = |kernel: Kernel| {
                let mut out = vec![Sums([7; PANEL]); count];
                kernel.multiply(&rows[..count * 2 * RUN], &panel, &mut out);
                out
            };
            for kernel in Kernel::available() {
                prop_assert_eq!(run(kernel), run(Kernel::PORTABLE));
            }
        }

        #[test]
        fn every_kernel_scores_sketches_like_the_portable_one(
            block in vec(any::<[u8; BLOCK]>(), 48),
            tables in vec(proptest::array::uniform16(0..=63u8), 96),
        ) {
            for kernel in Kernel::available() {
                let plain = Kernel::PORTABLE.look_up(&block, &tables);
                prop_assert_eq!(kernel.look_up(&block, &tables), plain);
            }
        }
    }
}
