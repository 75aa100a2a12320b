//! Takes the agent's lines out of a text that a person may have edited since.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

/// `now` without the edit that led from `before` to `after`. A line that a person has reworded is
/// theirs. Unlike an undo, this still takes out the agent's other lines around it.
pub fn edit(before: &str, after: &str, now: &str) -> String {
    if now == after {
        return before.to_owned();
    } else if now == before || now.is_empty() {
        return now.to_owned();
    }
    let [before, after, now] = [before, after, now].map(|text| Vec::from_iter(text.lines()));
    let [old, written, present] =
        [&before, &after, &now].map(|lines| lines.iter().copied().collect::<HashSet<_>>());
    let since = capture_diff_slices(Algorithm::Myers, &after, &now);
    let kept = since.iter().filter(|step| step.tag() == DiffTag::Equal);
    let place: HashMap<_, _> =
        kept.flat_map(|step| step.old_range().zip(step.new_range())).collect();
    let is_blank = |line: &str| line.trim().is_empty();
    // A line that only the agent wrote goes even if a person has moved it.
    let is_agents = |line: &str| !is_blank(line) && written.contains(line) && !old.contains(line);
    let mut dropped: HashSet<_> = (0..now.len()).filter(|at| is_agents(now[*at])).collect();
    let mut returned = HashMap::<_, Vec<_>>::new();
    let steps = capture_diff_slices(Algorithm::Myers, &after, &before);
    let changes = steps.iter().map(DiffOp::as_tag_tuple).filter(|(tag, ..)| *tag != DiffTag::Equal);
    for (_, added, removed) in changes {
        let places: Vec<_> = added.clone().filter_map(|line| place.get(&line).copied()).collect();
        let still_stands = match added.clone().all(|line| is_blank(after[line])) {
            true => before[removed.clone()].iter().any(|line| !present.contains(line)),
            false => places.iter().any(|at| !is_blank(now[*at])),
        };
        if still_stands {
            let next = (0..added.start).rev().find_map(|line| Some(place.get(&line)? + 1));
            let at = places.first().copied().or(next).unwrap_or(0);
            returned.entry(at).or_default().extend(&before[removed]);
            dropped.extend(places);
        }
    }
    let lines_at = |at| {
        let own = now.get(at).copied().filter(|_| !dropped.contains(&at));
        returned.remove(&at).into_iter().flatten().chain(own)
    };
    (0..=now.len()).flat_map(lines_at).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_agents_lines_go_and_a_persons_stay() {
        let text = |letters: &str| String::from_iter(letters.chars().flat_map(|it| [it, '\n']));
        for (before, after, now, expected) in [
            ("ab", "abX", "abX", "ab"),
            ("ab", "abX", "abXP", "abP"),
            ("ab", "abXY", "abPY", "abP"),
            ("ab", "abX", "Xab", "ab"),
            ("abc", "aXc", "PaXc", "Pabc"),
            ("abc", "aXc", "aPc", "aPc"),
            ("abc", "ac", "acP", "abcP"),
            ("abc", "ac", "abcP", "abcP"),
            ("ab", "", "", "ab"),
            ("ab", "a", "", ""),
        ] {
            let found = super::edit(&text(before), &text(after), &text(now));
            assert_eq!(found, text(expected), "{before} {after} {now}");
        }
    }
}
