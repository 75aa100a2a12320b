//! Brings the rules that a team already has into its rule book.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use phaselock_gate::path::resolve;
use serde::Serialize;
use writ::{Rule, RuleBook};

use super::{book, imports, propose};
use crate::{
    error::{Error, Result},
    layout::RULES,
    project::{Project, local},
    state::journal,
    sys::files,
    text::{json, short_digest, slashed},
};

/// What an import did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// Rules that are new, or changed since their last import.
    pub added: usize,
    /// Rules that were there already.
    pub skipped: usize,
    /// What could not be read.
    pub problems: Vec<writ::Problem>,
}

/// Keys by which rules that say the same are recognised. An `always` rule also gets the key of the
/// same rule without `always`, because it makes that one redundant.
fn gists(rule: &Rule) -> impl Iterator<Item = String> {
    let forms = [false].into_iter().chain(rule.always.then_some(true));
    forms.map(|always| json(&(&rule.title, &rule.statement, &rule.paths, &rule.languages, always)))
}

/// The file that will keep an imported rule, and the rule's text there. All rules of one `.jsonl`
/// corpus share a file.
fn stored(rule: &Rule) -> (String, String) {
    if !rule.source.ends_with(".jsonl") {
        return (format!("{RULES}/imported/{}", propose::file_name(&rule.id)), rule.to_markdown());
    }
    let text = format!("{}\n{}", rule.statement, rule.details);
    let line = serde_json::json!({
        "_id": rule.id,
        "title": rule.title,
        "text": text,
        "metadata": {"language": rule.languages},
    });
    (
        format!("{RULES}/imported/corpus-{}.jsonl", &short_digest(&rule.source)[..8]),
        format!("{line}\n"),
    )
}

/// Imports rule files, and the rule files in folders. A second import adds nothing.
pub fn import_rules(project: &Project, paths: &[PathBuf]) -> Result<Imported> {
    let mut outcome = Imported::default();
    let incoming = read_rules(project, &rule_files(paths)?, &mut outcome)?;
    let files = merge(book::team_rules(project, true).rules, incoming, &mut outcome);
    write_changed(project, files)?;
    journal::log(project, "import", &format!("{} rules", outcome.added));
    Ok(outcome)
}

/// The given files, and the rule files below the given folders. Finding none is an error.
fn rule_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for path in paths.iter().cloned() {
        if path.metadata().map_err(Error::io(&path))?.is_dir() {
            sources
                .extend(files::files_below(&path).filter(|file| RuleBook::reads(&slashed(file))));
        } else {
            sources.push(path);
        }
    }
    if sources.is_empty() {
        return Err(Error::Invalid(
            "there is no rule file there; give .md, .mdc, .jsonl, \
             .cursorrules or .windsurfrules files"
                .into(),
        ));
    }
    Ok(sources)
}

/// Reads the files, and those that they import. An import may not lead out of the project, or out
/// of the folder of a file that was given from elsewhere, because its text would be committed.
fn read_rules(project: &Project, sources: &[PathBuf], outcome: &mut Imported) -> Result<Vec<Rule>> {
    let given: HashSet<_> = sources.iter().map(|file| resolve(file, false)).collect();
    let mut starts = Vec::new();
    for source in sources {
        std::fs::File::open(source).map_err(Error::io(source))?;
        starts.push(resolve(source, false));
    }
    let read = |file: &Path| {
        if given.contains(file) {
            return Ok((file.to_owned(), std::fs::read(file).map_err(|error| error.to_string())?));
        }
        let real = resolve(file, true);
        let mut folders = given.iter().filter_map(|file| file.parent()).chain([&*project.root]);
        match folders.any(|folder| real.starts_with(folder)) {
            true => Ok((real.clone(), imports::content_of(&real)?)),
            false => Err("it lies outside the project; name it on the command line too".into()),
        }
    };
    let mut followed = imports::follow(project, &starts, read);
    outcome.problems.append(&mut followed.problems);
    let mut incoming = Vec::new();
    for (file, content) in followed.files {
        let mut book = RuleBook::default();
        book.read(&project.relative(&file), &content);
        outcome.problems.append(&mut book.problems);
        incoming.append(&mut book.rules);
    }
    Ok(incoming)
}

/// Decides which incoming rules to keep, and gives the text of each file that will hold them.
fn merge(
    existing: Vec<Rule>,
    mut incoming: Vec<Rule>,
    outcome: &mut Imported,
) -> BTreeMap<String, String> {
    // Of two rules that say the same the first is kept, so `always` rules go first.
    incoming.sort_by_key(|rule| !rule.always);
    let mut said: HashSet<_> = existing.iter().flat_map(gists).collect();
    let mut known: HashMap<_, _> =
        existing.into_iter().map(|rule| (rule.id.clone(), rule)).collect();
    let mut files = BTreeMap::<String, String>::new();
    for rule in incoming {
        let (path, text) = stored(&rule);
        let (old, is_said) = (known.get(&rule.id), gists(&rule).all(|gist| said.contains(&gist)));
        said.extend(gists(&rule));
        let is_new = match old {
            Some(old) if old.source == path => old.to_markdown() != rule.to_markdown(),
            None if !is_said || path.ends_with(".jsonl") => true,
            _ => {
                let taken = old.filter(|_| !is_said).map(|old| {
                    format!("the id {} is taken by {}; rename one", rule.id, old.source)
                });
                outcome
                    .problems
                    .extend(taken.map(|message| writ::Problem::new(&rule.source, message)));
                outcome.skipped += 1;
                continue;
            }
        };
        *(if is_new { &mut outcome.added } else { &mut outcome.skipped }) += 1;
        *files.entry(path).or_default() += &text;
        known.insert(rule.id.clone(), rule);
    }
    files
}

/// Writes the files whose text has changed, after saving a copy of each one that is replaced.
fn write_changed(project: &Project, mut files: BTreeMap<String, String>) -> Result<()> {
    files.retain(|path, text| files::read_source(&project.root.join(path)).as_ref() != Some(text));
    for (path, old) in
        files.keys().filter_map(|path| Some((path, files::read_source(&project.root.join(path))?)))
    {
        local::prepare(project)?;
        files::write(&project.local("replaced").join(&short_digest(&old)[..8]).join(path), old)?;
    }
    files::apply(&project.root, files.into_iter().map(|(path, text)| (path, Some(text))))
}
