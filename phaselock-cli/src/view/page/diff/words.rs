//! The words that differ between a removed line and the one that replaced it.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

const LONGEST_LINE: usize = 500;

/// The line's words and other characters, and the offset of each and of the line's end.
fn split(line: &str) -> (Vec<&str>, Vec<usize>) {
    let (mut starts, mut was_in_word) = (Vec::new(), false);
    for (start, c) in line.char_indices() {
        let is_in_word = c.is_alphanumeric() || c == '_';
        starts.extend((!is_in_word || !was_in_word).then_some(start));
        was_in_word = is_in_word;
    }
    starts.push(line.len());
    (starts.windows(2).map(|ends| &line[ends[0]..ends[1]]).collect(), starts)
}

/// The changed bytes of each line. Lines that have little in common get no marks.
pub fn changed(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    if old.len().max(new.len()) > LONGEST_LINE {
        return Default::default();
    }
    let [(old_words, old_starts), (new_words, new_starts)] = [old, new].map(split);
    let (mut in_old, mut in_new, mut common) = (Vec::new(), Vec::new(), 0);
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words) {
        let (tag, removed, added) = step.as_tag_tuple();
        let removed = old_starts[removed.start]..old_starts[removed.end];
        if tag == DiffTag::Equal {
            common += old[removed].trim().len();
        } else {
            in_old.push(removed);
            in_new.push(new_starts[added.start]..new_starts[added.end]);
        }
    }
    match 2 * common >= old.trim().len().min(new.trim().len()) && common > 0 {
        true => [in_old, in_new],
        false => Default::default(),
    }
}

#[cfg(test)]
mod tests {
    use super::changed;

    #[test]
    fn whole_words_are_marked_unless_the_line_was_rewritten() {
        let new = "total = größe + tax";
        assert_eq!(&new[changed("total = price + tax", new)[1][0].clone()], "größe");
        assert!(changed("    import os", "    return total").iter().all(Vec::is_empty));
    }
}
