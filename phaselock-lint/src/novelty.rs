//! Tells new findings from old ones, however lines have moved.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{Finding, finding::OWN_TOOL};

/// A finding is compared with at most this many old ones that have the same lines around them.
const MOST_TRIED: usize = 100;

/// Records the source around each finding of one file. [`only_new`] compares by that.
pub fn anchor<'a>(findings: impl IntoIterator<Item = &'a mut Finding>, source: &str) {
    let lines: Vec<_> = source.lines().collect();
    for finding in findings {
        let line = |n: Option<u32>| {
            let text = n.and_then(|n| lines.get(n as usize)).copied().unwrap_or_default();
            text.trim().chars().take(400).collect()
        };
        finding.anchor = [2, 1, 0].map(|back| line(finding.line.checked_sub(back)));
    }
}

/// The findings of one file that were not already in `old`. Each old finding cancels at most one
/// current finding, so a second copy of an old mistake is new.
pub fn only_new(now: Vec<Finding>, old: &[Finding]) -> Vec<Finding> {
    let mut old: Vec<_> = old.iter().map(|finding| (kind(finding), finding)).collect();
    let mut now: Vec<_> = now.into_iter().map(|finding| (kind(&finding), finding)).collect();
    // The most similar pairs cancel first, so that of two equal lines the added one is reported.
    // Each step names the lines that must be equal: above, the finding's own, and below.
    for lines in [&[0, 1, 2][..], &[0, 1], &[1, 2], &[1]] {
        cancel(&mut now, &mut old, lines, |_, _| true);
    }
    cancel(&mut now, &mut old, &[0, 2], is_same_name_on_an_edited_line);
    now.into_iter().map(|(_, finding)| finding).collect()
}

type Kind = (String, String, String);

/// Removes each pair of one kind that agrees in these lines of its anchor, and is `alike`.
fn cancel(
    now: &mut Vec<(Kind, Finding)>,
    old: &mut Vec<(Kind, &Finding)>,
    lines: &[usize],
    alike: fn(&Finding, &Finding) -> bool,
) {
    if now.is_empty() || old.is_empty() {
        return;
    }
    fn key<'a>(kind: &'a Kind, it: &'a Finding, lines: &[usize]) -> (&'a Kind, Vec<&'a str>) {
        (kind, lines.iter().map(|n| &*it.anchor[*n]).collect())
    }
    let mut unclaimed = HashMap::<_, VecDeque<usize>>::new();
    for (n, (kind, finding)) in old.iter().enumerate() {
        unclaimed.entry(key(kind, finding, lines)).or_default().push_back(n);
    }
    let claims = now.iter().map(|(kind, finding)| {
        let others = unclaimed.get_mut(&key(kind, finding, lines))?;
        others.remove(others.iter().take(MOST_TRIED).position(|n| alike(old[*n].1, finding))?)
    });
    let claims: Vec<_> = claims.collect();
    let claimed: HashSet<_> = claims.iter().flatten().collect();
    let (mut claims, mut numbers) = (claims.iter(), 0..);
    now.retain(|_| claims.next().is_some_and(Option::is_none));
    old.retain(|_| numbers.next().is_some_and(|n| !claimed.contains(&n)));
}

/// The tool, code and message, which two findings must share to be the same. Digits are left out
/// of the message, because it may quote a line number or a length that has changed.
fn kind(finding: &Finding) -> Kind {
    let message = finding.message.replace(|c: char| c.is_ascii_digit(), "");
    (finding.tool.clone(), finding.rule.clone(), message)
}

/// Whether a linter objects to the same quoted name on a line that was edited in place, so that
/// at least half of it is unchanged.
fn is_same_name_on_an_edited_line(old: &Finding, new: &Finding) -> bool {
    let (before, after) = (old.anchor[1].as_bytes(), new.anchor[1].as_bytes());
    let start = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
    old.tool != OWN_TOOL
        && old.message == new.message
        && old.message.contains(['`', '\'', '"', '$'])
        && 2 * (start + end) >= before.len()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Severity;

    /// A linter that objects to every line starting with "bad".
    fn lint(lines: &[String]) -> Vec<Finding> {
        let bad = lines.iter().zip(1..).filter(|(line, _)| line.trim().starts_with("bad"));
        let finding =
            |n| Finding::new("t", "R", Severity::Error, "f", &format!("see line {n}")).at(n, 1);
        let mut findings: Vec<_> = bad.map(|(_, n)| finding(n)).collect();
        anchor(&mut findings, &lines.join("\n"));
        findings
    }

    fn lines_and_a_shuffle() -> impl Strategy<Value = (Vec<String>, Vec<String>)> {
        vec("(bad|ok) [ab]", 0..12)
            .prop_flat_map(|lines| (Just(lines.clone()), Just(lines).prop_shuffle()))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn moving_and_indenting_lines_hides_nothing_and_adds_nothing(
            (before, mut after) in lines_and_a_shuffle(),
            added in vec(("(bad|ok) [abc]", 0..12usize), 0..4),
        ) {
            after.iter_mut().for_each(|line| line.insert(0, '\t'));
            for (line, at) in &added {
                after.insert((*at).min(after.len()), line.clone());
            }
            let new = only_new(lint(&after), &lint(&before));
            let mut found: Vec<_> = new.into_iter().map(|f| f.anchor[1].clone()).collect();
            let added = added.into_iter().map(|(line, _)| line);
            let mut expected: Vec<_> = added.filter(|line| line.starts_with("bad")).collect();
            found.sort();
            expected.sort();
            prop_assert_eq!(found, expected);
        }
    }
}
