//! Takes one edit out of a text that may have been edited further.

use std::collections::{BTreeMap, HashMap, HashSet};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Undoes in `now` the edit that led from `before` to `after`. A part of that edit whose lines have
/// been changed again is left as it is; the flag says whether there was such a part.
pub fn undo(before: &[u8], after: &[u8], now: &[u8]) -> (Vec<u8>, bool) {
    let [before, after, now] = [before, after, now].map(lines);
    let since = capture_diff_slices(Algorithm::Myers, &after, &now);
    let kept = since.iter().filter(|step| step.tag() == DiffTag::Equal);
    let place: HashMap<_, _> =
        kept.flat_map(|step| step.old_range().zip(step.new_range())).collect();
    let (mut dropped, mut returned, mut is_partial) = (HashSet::new(), BTreeMap::new(), false);
    let steps = capture_diff_slices(Algorithm::Myers, &after, &before);
    for (tag, written, replaced) in steps.iter().map(DiffOp::as_tag_tuple) {
        let places: Vec<_> = written.clone().filter_map(|line| place.get(&line)).collect();
        if tag == DiffTag::Equal {
            continue;
        } else if places.len() < written.len() {
            is_partial = true;
            continue;
        }
        let after_last_kept = (0..written.start).rev().find_map(|line| Some(place.get(&line)? + 1));
        let at = places.first().map_or(after_last_kept.unwrap_or(0), |first| **first);
        returned.entry(at).or_insert_with(Vec::new).extend_from_slice(&before[replaced]);
        dropped.extend(places.into_iter().copied());
    }
    let mut text: Vec<&[u8]> = Vec::new();
    for at in 0..=now.len() {
        text.extend(returned.remove(&at).into_iter().flatten());
        text.extend(now.get(at).filter(|_| !dropped.contains(&at)));
    }
    (text.concat(), is_partial)
}

#[cfg(test)]
mod tests {
    #[test]
    fn later_edits_stay_even_beside_the_undone_one() {
        let text =
            |letters: &str| letters.bytes().flat_map(|letter| [letter, b'\n']).collect::<Vec<_>>();
        for (before, after, now, expected, is_partial) in [
            ("abc", "aXbc", "aXbc", "abc", false),
            ("abc", "aXbc", "aXPbcQ", "aPbcQ", false),
            ("abc", "aXc", "PaXQc", "PabQc", false),
            ("abc", "ac", "Pac", "Pabc", false),
            ("abc", "bc", "bcP", "abcP", false),
            ("abc", "XabY", "PabY", "Pabc", true),
        ] {
            let undone = super::undo(&text(before), &text(after), &text(now));
            assert_eq!(undone, (text(expected), is_partial), "{before} {after} {now}");
        }
    }
}
