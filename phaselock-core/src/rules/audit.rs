//! `rules check`: faults of the rule book, and proof of each check against its own examples.

use std::path::Path;

use phaselock_gate::shell::Shell;
use phaselock_lint::{Check, extension_for};
use writ::{Example, IndexBuilder, Rule, RuleBook};

use super::{bearing::cue::Cue, book, typos, unread};
use crate::{
    error::Result,
    host::LONGEST_CONTEXT,
    layout::{CONFIG, RULES},
    project::Project,
    sys::files,
};

/// The file name under which an example is checked. A code fence may give one after its language;
/// otherwise one is made up from the language.
fn file_of(example: &Example, rule: &Rule) -> String {
    let mut words = example.info.split_whitespace();
    let language = words.next().or(rule.languages.first().map(String::as_str)).unwrap_or("txt");
    words.next().map_or_else(|| format!("example.{}", extension_for(language)), str::to_owned)
}

/// Tries a rule's check on the rule's own examples, and gives a message for each fault.
pub fn disprove(rule: &Rule, root: &Path) -> Vec<String> {
    try_examples(rule, root).unwrap_or_else(|error| vec![error.to_string()])
}

fn try_examples(
    rule: &Rule,
    root: &Path,
) -> std::result::Result<Vec<String>, phaselock_lint::Error> {
    let checks: Vec<_> = book::checks_of(rule)?.into_iter().map(Check::anywhere).collect();
    checks.iter().try_for_each(Check::validate)?;
    let (on_commands, checks): (Vec<_>, Vec<_>) =
        checks.into_iter().partition(Check::concerns_commands);
    let mut faults = try_commands(rule, &on_commands, root);
    let is_tried =
        |example: &Example| checks.iter().any(|check| check.concerns(&file_of(example, rule)));
    let bad = rule.bad_examples();
    if !checks.is_empty() && !bad.is_empty() && !bad.iter().any(is_tried) {
        faults.push(format!(
            "no Bad example of rule {} is in a language of its check; \
             correct the word after the fence",
            rule.id
        ));
    }
    for (is_bad, examples, fault) in [
        (true, bad, "misses its own Bad example"),
        (false, rule.good_examples(), "objects to its own Good example"),
    ] {
        for example in examples.into_iter().filter(is_tried) {
            let found = Check::run_all(&checks, root, &file_of(&example, rule), &example.code)?;
            if found.is_empty() == is_bad {
                faults.push(format!("the check of rule {} {fault}; correct one of them", rule.id));
            }
        }
    }
    Ok(faults)
}

/// Tries checks on commands against the rule's shell examples, which are parsed and never run.
fn try_commands(rule: &Rule, checks: &[Check], root: &Path) -> Vec<String> {
    let analyse = |line: &str| Shell::new(root).analyse(line).unwrap_or_default();
    let only_reads = |line: &String| analyse(&format!("{line} x")).only_reads();
    let unseen = checks.iter().flat_map(Check::commands).filter(only_reads).map(|line| {
        format!("rule {} names `{line}`, but a command that only reads is never checked", rule.id)
    });
    let mut faults: Vec<_> = unseen.collect();
    let is_tried = |example: &&Example| {
        !checks.is_empty() && ["sh", "bash", "shell"].contains(&example.info.trim())
    };
    let is_caught = |example: &Example| {
        analyse(&example.code).calls.iter().any(|call| {
            checks.iter().any(|it| it.objection(&call.words, call.input.as_deref(), "").is_some())
        })
    };
    if !rule.bad_examples().iter().filter(is_tried).all(is_caught) {
        faults.push(format!("the check of rule {} misses its own Bad example", rule.id));
    }
    if rule.good_examples().iter().filter(is_tried).any(is_caught) {
        faults.push(format!("the check of rule {} objects to its own Good example", rule.id));
    }
    faults
}

/// A sentence for each `command` of the team's rules that could be meant in either of two ways.
pub fn ambiguous_checks(project: &Project) -> Vec<String> {
    let of_rule = |rule: &Rule| {
        let checks = book::checks_of(rule).unwrap_or_default();
        let sentences = checks.iter().filter_map(Check::ambiguity);
        sentences.map(|sentence| format!("{}: {sentence}", rule.source)).collect::<Vec<_>>()
    };
    book::team_rules(project, false).rules.iter().flat_map(of_rule).collect()
}

/// The faults that show from reading the team's rule files, without trying their checks.
pub fn faults_of_files(project: &Project) -> Vec<writ::Problem> {
    let book = book::with_sources(project);
    let mut problems = book.problems.clone();
    problems.extend(silent_faults(project, &book));
    problems
}

/// What keeps a rule of the team's from working although reading `book` found no problem with it.
fn silent_faults(project: &Project, book: &RuleBook) -> Vec<writ::Problem> {
    let is_typed =
        |rule: &&Rule| rule.source.starts_with(RULES) && !rule.source.ends_with(".jsonl");
    let mut found: Vec<_> = book.rules.iter().filter(is_typed).flat_map(typos::in_rule).collect();
    found.extend(unread::lost_denials(project, book));
    found.retain(|problem| !book.problems.contains(problem));
    let names = files::files_below(&project.root.join(RULES)).map(|file| project.relative(&file));
    let misnamed = names.filter(|name| name.ends_with(".md.txt") || name.ends_with(".markdown"));
    found.extend(
        misnamed.map(|name| writ::Problem::new(name, "it is not read; end its name in .md")),
    );
    found
}

/// The rules in force, with every problem that an audit finds.
pub fn check_rules(project: &Project) -> Result<RuleBook> {
    let mut book = book::load(project, true);
    let mut problems = [book.problems.clone(), silent_faults(project, &book)].concat();
    for rule in book.rules.iter().filter(|rule| rule.check.is_some()) {
        problems.extend(
            disprove(rule, &project.root)
                .into_iter()
                .map(|fault| writ::Problem::new(&rule.source, fault)),
        );
    }
    for rule in &book.rules {
        let faults = rule.cues.iter().filter_map(|cue| Some((cue, Cue::parse(cue).fault()?)));
        problems.extend(faults.map(|(cue, fault)| {
            let message = format!("the cue `{cue}` of rule {} never counts: {fault}", rule.id);
            writ::Problem::new(&rule.source, message)
        }));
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
