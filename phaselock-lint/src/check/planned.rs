//! Whether the text of a plan names what a command does.

use super::invocation::{Offence, among};

const NEGATIONS: &str = "never not no don't dont won't without avoid nor";
/// Words with which a statement goes on, so that the plan names a narrower one.
const CONTINUATIONS: &str = "where and or limit join order set using";

pub(super) fn names(plan: &str, offence: &Offence) -> bool {
    let plan = without_comments(plan).to_lowercase().replace(['`', '"', '\\'], "");
    match offence {
        Offence::Words(wanted) => plan.lines().any(|line| {
            let words = line.split_whitespace().map(|word| word.trim_matches(is_punctuation));
            let words: Vec<_> = words.collect();
            let place = |spellings: &Vec<String>| {
                let is_it = |word: &&str| {
                    spellings.iter().any(|it| it != "*" && it.eq_ignore_ascii_case(word))
                };
                words.iter().position(is_it)
            };
            let places: Option<Vec<_>> = wanted.iter().map(place).collect();
            let first = places.and_then(|places| places.into_iter().min());
            first.is_some_and(|first| !words[..first].iter().any(|word| among(word, NEGATIONS)))
        }),
        Offence::Statement(statement) => {
            let statement = statement.to_lowercase().replace(['`', '"', '\\'], "");
            let words: Vec<_> = statement.split_whitespace().map(regex::escape).collect();
            let Ok(pattern) = regex::Regex::new(&words.join(r"\s+")) else { return false };
            pattern.find_iter(&plan).any(|found| {
                let before = plan[..found.start()].rsplit('\n').next().unwrap_or_default();
                !before.split_whitespace().any(|word| among(word, NEGATIONS))
                    && ends_a_statement(&plan[found.end()..])
            })
        }
    }
}

fn is_punctuation(c: char) -> bool {
    ".,;:()[]{}'".contains(c)
}

fn ends_a_statement(rest: &str) -> bool {
    let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_';
    !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_in_a_name)
        && !rest.split_whitespace().next().is_some_and(|word| among(word, CONTINUATIONS))
}

/// A person who reads the rendered plan may not have seen its comments.
fn without_comments(plan: &str) -> String {
    let mut parts = plan.split("<!--");
    let first = parts.next();
    first.into_iter().chain(parts.filter_map(|part| Some(part.split_once("-->")?.1))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_names_only_what_it_says_it_will_run() {
        let command = Offence::Words(vec![vec!["setup:uninstall".into(), "s:un".into()]]);
        let statement = Offence::Statement("DELETE FROM `points`".into());
        for (plan, offence, expected) in [
            ("Then run `bin/magento setup:uninstall`.", &command, true),
            ("We never run `bin/magento setup:uninstall`.", &command, false),
            ("<!-- setup:uninstall -->", &command, false),
            ("Run `mysql -e \"delete\r\n from points;\"` once.", &statement, true),
            ("DELETE FROM points WHERE id = 1", &statement, false),
            ("DELETE FROM points_log", &statement, false),
        ] {
            assert_eq!(names(plan, offence), expected, "{plan}");
        }
    }
}
