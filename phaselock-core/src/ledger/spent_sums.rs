//! Keeps a review from bringing back the edits of a spent one that it was stacked on.
//!
//! A review signs its own edit last, after its sums with each reviewed edit before it, so that a
//! squash still passes. A sum that reaches back into a spent review would let those lines in again
//! after the base has reverted them.

use std::collections::HashMap;

use phaselock_gate::SignedChange;

/// Takes such sums out of `counting`.
pub fn drop<'a>(counting: &mut [&mut SignedChange], spent: impl Iterator<Item = &'a SignedChange>) {
    let mut starting_at = HashMap::<_, Vec<usize>>::new();
    for (at, change) in counting.iter().enumerate() {
        starting_at.entry((change.path.clone(), change.before.clone())).or_default().push(at);
    }
    for change in spent {
        let (mut end, mut depth) = (change.after.clone(), 1);
        // Where several reviews start from one version, the order of their sums says nothing.
        while let Some(&[at]) = starting_at.remove(&(change.path.clone(), end)).as_deref() {
            let patches = &mut counting[at].patches;
            patches.drain(..patches.len().saturating_sub(depth));
            (end, depth) = (counting[at].after.clone(), depth + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::ledger::blobs::change;

    #[test]
    fn each_review_keeps_only_the_sums_that_start_after_the_spent_one() {
        let review = |before: &str, after: &str, sums: &[&str]| {
            let mut review = change("f", Some(before.into()), Some(after.into()));
            review.patches = sums.iter().map(ToString::to_string).collect();
            review
        };
        let (mut second, mut third) =
            (review("b", "c", &["ac", "bc"]), review("c", "d", &["ad", "bd", "cd"]));
        super::drop(&mut [&mut third, &mut second], [review("a", "b", &["ab"])].iter());
        assert_eq!(second.patches, ["bc"]);
        assert_eq!(third.patches, ["bd", "cd"]);
    }
}
