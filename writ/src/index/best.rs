//! Selects the highest few of many scores, without sorting them all.

use crate::kernel::BLOCK;

/// Keeps the highest positive scores. Among equal scores, the lower rule number wins.
pub(super) struct Best {
    count: usize,
    floor: u32,
    /// Each entry has the inverted score in its high 32 bits and the rule's number in its low 32
    /// bits, so a smaller entry is a better one.
    kept: Vec<u64>,
}

impl Best {
    pub fn new(count: usize) -> Self {
        Self { count, floor: 0, kept: Vec::with_capacity(2 * count + BLOCK) }
    }

    /// Offers the scores of one block; blocks must come in order.
    #[inline(always)]
    pub fn offer(&mut self, block: usize, scores: &[u32; BLOCK], allowed: u32) {
        let mut above = 0;
        for (n, score) in scores.iter().enumerate() {
            above |= u32::from(*score > self.floor) << n;
        }
        above &= allowed;
        while above != 0 {
            let n = above.trailing_zeros() as usize;
            self.kept.push(u64::from(!scores[n]) << 32 | (block * BLOCK + n) as u64);
            above &= above - 1;
        }
        if self.kept.len() >= 2 * self.count {
            self.prune();
        }
    }

    fn prune(&mut self) {
        if self.kept.len() > self.count {
            self.floor = !(*self.kept.select_nth_unstable(self.count).1 >> 32) as u32;
            self.kept.truncate(self.count);
        }
    }

    /// The numbers of the best rules, in no particular order.
    pub fn finish(mut self) -> Vec<u32> {
        self.prune();
        self.kept.into_iter().map(|entry| entry as u32).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{array::uniform32, collection::vec, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn agrees_with_a_full_sort(
            blocks in vec((uniform32(0..20u32), any::<u32>()), 0..12),
            count in 1..40usize,
        ) {
            let (mut best, mut all) = (Best::new(count), Vec::new());
            for (block, (scores, allowed)) in blocks.iter().enumerate() {
                best.offer(block, scores, *allowed);
                let present = (0..BLOCK).filter(|n| allowed >> n & 1 == 1 && scores[*n] > 0);
                let entry = |n: usize| (std::cmp::Reverse(scores[n]), (block * BLOCK + n) as u32);
                all.extend(present.map(entry));
            }
            all.sort();
            let mut found = best.finish();
            let mut expected: Vec<_> = all.iter().take(count).map(|(_, rule)| *rule).collect();
            found.sort();
            expected.sort();
            prop_assert_eq!(found, expected);
        }
    }
}
