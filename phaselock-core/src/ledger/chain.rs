//! Follows one file's signed reviews from the base, to find which of its versions are reviewed.

use std::collections::BTreeSet;

use phaselock_gate::SignedChange;

use super::blobs::GitVersion;

/// The most versions of one file that are tried, where reviews must be matched by their edits.
pub const MOST_VERSIONS: usize = 40;

/// The versions of a file that a chain of reviews leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reviewed {
    /// The first is the base's.
    pub versions: Vec<GitVersion>,
    /// Where the newest review ends: what a person last saw of the file.
    pub last: GitVersion,
    /// Each link of the chain: the review's place in the list, and the versions that it joins.
    links: Vec<(usize, GitVersion, GitVersion)>,
}

impl Reviewed {
    /// The places of the reviews that lead from the base to this version.
    pub fn route_to(&self, version: &GitVersion) -> BTreeSet<usize> {
        let (mut route, mut ends) = (BTreeSet::new(), vec![version]);
        while let Some(end) = ends.pop() {
            for (age, from, _) in self.links.iter().filter(|(.., to)| to == end) {
                ends.extend((route.insert(*age) && *from != self.versions[0]).then_some(from));
            }
        }
        route
    }
}

/// `reviews` are of one file, the oldest first. A review leads from the version that it names to
/// the next. After a rebase the versions differ, so it also leads to any of `others` that the
/// same edit gives, as `edit_digest` tells.
pub fn follow(
    base: &GitVersion,
    reviews: &[&SignedChange],
    others: &[GitVersion],
    edit_digest: impl Fn(&GitVersion, &GitVersion) -> Option<String>,
) -> Reviewed {
    let (mut versions, mut newest) = (vec![base.clone()], (0, base.clone()));
    let (mut next, mut links) = (0, Vec::new());
    while let Some(from) = versions.get(next).cloned() {
        let exact = reviews.iter().enumerate().filter(|(_, review)| review.before == from);
        let mut steps: Vec<_> = exact.map(|(age, review)| (age, review.after.clone())).collect();
        for to in others.iter().filter(|to| !versions.contains(to)) {
            let Some(edit) = edit_digest(&from, to) else { continue };
            let has_edit =
                |review: &&SignedChange| review.before != from && review.patches.contains(&edit);
            steps.extend(reviews.iter().rposition(has_edit).map(|age| (age, to.clone())));
        }
        for (age, to) in steps {
            if age >= newest.0 {
                newest = (age, to.clone());
            }
            links.push((age, from.clone(), to.clone()));
            versions.extend((!versions.contains(&to)).then_some(to));
        }
        next += 1;
    }
    Reviewed { versions, last: newest.1, links }
}

#[cfg(test)]
mod tests {
    use super::{super::blobs::change, *};

    fn version(name: char) -> GitVersion {
        Some(name.into())
    }

    /// Each pair of letters is a review, from one version to another.
    fn follow_from_a(reviews: &[&str]) -> (String, String) {
        let review = |pair: &&str| change("f", Some(pair[..1].into()), Some(pair[1..].into()));
        let reviews: Vec<_> = reviews.iter().map(review).collect();
        let found = follow(&version('a'), &Vec::from_iter(&reviews), &[], |_, _| None);
        (found.versions.into_iter().flatten().collect(), found.last.unwrap())
    }

    #[test]
    fn only_an_unbroken_chain_from_the_base_counts() {
        assert_eq!(follow_from_a(&[]), ("a".into(), "a".into()));
        assert_eq!(follow_from_a(&["ab", "bc"]), ("abc".into(), "c".into()));
        assert_eq!(follow_from_a(&["ab", "xc"]), ("ab".into(), "b".into()));
    }

    #[test]
    fn the_last_version_is_the_newest_reviews_even_after_a_revert() {
        assert_eq!(follow_from_a(&["ab", "ba"]).1, "a");
        assert_eq!(follow_from_a(&["ab", "ba", "ac"]).1, "c");
    }

    #[test]
    fn the_same_edit_counts_on_another_base_and_no_other_edit_does() {
        let mut review = change("f", version('x'), version('y'));
        review.patches.push("ab".into());
        let digest = |from: &GitVersion, to: &GitVersion| Some(from.clone()? + to.as_ref()?);
        let found = follow(&version('a'), &[&review], &[version('c'), version('b')], digest);
        assert_eq!((found.versions, found.last), (vec![version('a'), version('b')], version('b')));
    }
}
