//! `rules check`: faults of the rule book, and proof of each check against its own examples.

use std::path::Path;

use phaselock_lint::{Check, extension_for};
use writ::{Example, IndexBuilder, Rule, RuleBook};

use super::book;
use crate::{error::Result, host::LONGEST_CONTEXT, layout::CONFIG, project::Project};

/// A fence may name its file after the language.
fn file_of(example: &Example, rule: &Rule) -> String {
    let mut words = example.info.split_whitespace();
    let language = words.next().or(rule.languages.first().map(String::as_str)).unwrap_or("txt");
    words.next().map_or_else(|| format!("example.{}", extension_for(language)), str::to_owned)
}

/// What is wrong with a rule's check.
pub fn disprove(rule: &Rule, root: &Path) -> Vec<String> {
    let prove = || -> std::result::Result<_, phaselock_lint::Error> {
        let checks: Vec<_> = book::checks_of(rule)?.into_iter().map(Check::anywhere).collect();
        checks.iter().try_for_each(Check::validate)?;
        let mut faults = Vec::new();
        let is_tried =
            |example: &Example| checks.iter().any(|check| check.concerns(&file_of(example, rule)));
        if !checks.is_empty()
            && !rule.bad_examples().is_empty()
            && !rule.bad_examples().iter().any(is_tried)
        {
            faults.push(format!(
                "no Bad example of rule {} is in a language of its check; \
             correct the word after the fence",
                rule.id
            ));
        }
        for (is_bad, examples) in [(true, rule.bad_examples()), (false, rule.good_examples())] {
            for example in examples {
                let file = file_of(&example, rule);
                if checks.iter().any(|check| check.concerns(&file))
                    && Check::run_all(&checks, root, &file, &example.code)?.is_empty() == is_bad
                {
                    let fault = if is_bad {
                        "misses its own Bad example"
                    } else {
                        "objects to its own Good example"
                    };
                    faults.push(format!(
                        "the check of rule {} {fault}; correct one of them",
                        rule.id
                    ));
                }
            }
        }
        Ok(faults)
    };
    prove().unwrap_or_else(|error| vec![error.to_string()])
}

/// The rules in force, with every problem that an audit finds.
pub fn check_rules(project: &Project) -> Result<RuleBook> {
    let mut book = book::load(project, true);
    let mut problems = book.problems.clone();
    for rule in book.rules.iter().filter(|rule| rule.check.is_some()) {
        problems.extend(
            disprove(rule, &project.root)
                .into_iter()
                .map(|fault| writ::Problem::new(&rule.source, fault)),
        );
    }
    let unknown = project
        .config
        .rules
        .severity
        .keys()
        .chain(&project.config.rules.off)
        .filter(|id| !id.contains('*') && !book.has(id));
    problems.extend(unknown.map(|id| {
        writ::Problem::new(CONFIG, format!("there is no rule {id}; correct or remove it"))
    }));
    problems.extend(IndexBuilder::new(book.rules.clone()).build()?.audit(LONGEST_CONTEXT)?);
    book.problems = problems;
    Ok(book)
}
