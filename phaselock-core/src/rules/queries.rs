//! Real queries for an evaluation, from the log of prompts, the hosts' transcripts and commits.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    book,
    prompts::{self, PROMPTS, Record},
};
use crate::{
    error::{Error, Result, invalid},
    host::{Host, Transcripts},
    project::Project,
    state::journal,
    sys::files,
};

/// Something that a person asked, with likely secrets removed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RealQuery {
    /// The query itself.
    pub text: String,
    /// `journal`, `transcript` or `commit`.
    pub source: &'static str,
    /// The ids of the rules that the query is known to have needed.
    pub needed: BTreeSet<String>,
}

/// The text of a transcript's record, if a person typed it.
fn typed_in(record: &Value) -> Option<String> {
    let content = transcript_formats().find_map(|format| (format.typed_prompt)(record))?;
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice).iter();
    let texts = parts
        .filter_map(|part| part.as_str().or(part["text"].as_str()))
        .map(|text| text.rsplit("</hook_context>").next().unwrap_or(text).trim());
    let notices = ["<", "# AGENTS.md", "[Request interrupted", "Phaselock", "Stop hook feedback"];
    Some(
        texts
            .filter(|text| !notices.iter().any(|start| text.starts_with(start)))
            .collect::<Vec<_>>()
            .join("\n"),
    )
    .filter(|text| !text.is_empty())
}

fn logged_prompts(project: &Project) -> Vec<RealQuery> {
    let mut queries = Vec::<(String, RealQuery)>::new();
    for Record { conversation, prompt, needed } in journal::records(project, PROMPTS) {
        if let Some(text) = prompt {
            queries.push((conversation, RealQuery { text, source: "journal", needed }));
        } else if let Some((_, query)) = queries.iter_mut().rfind(|(of, _)| *of == conversation) {
            query.needed.extend(needed);
        }
    }
    queries.into_iter().map(|(_, query)| query).collect()
}

fn transcript_formats() -> impl Iterator<Item = &'static Transcripts> {
    Host::all().filter_map(|host| host.protocol().transcripts.as_ref())
}

fn is_transcript(file: &Path) -> bool {
    file.extension().is_some_and(|end| end == "jsonl")
}

/// Whether a transcript was recorded in this project.
fn is_from(root: &Path, file: &Path, records: &[Value]) -> bool {
    let names_root = |record: &Value| {
        let places = ["/cwd", "/payload/cwd", "/data/cwd", "/data/context/cwd"];
        places.iter().any(|place| record.pointer(place).and_then(Value::as_str) == root.to_str())
    };
    records.iter().any(names_root)
        || transcript_formats().any(|format| (format.project_of)(file).as_deref() == Some(root))
}

/// Prompts from the local log, and from the given transcripts or else this project's.
pub fn collect_prompts(project: &Project, given: &[PathBuf]) -> Result<Vec<RealQuery>> {
    for place in given {
        if place.metadata().map_err(Error::io(place))?.is_file() && !is_transcript(place) {
            let name = place.display();
            return invalid(format!("{name} is no transcript; those are .jsonl files"));
        }
    }
    let usual =
        transcript_formats().map(|format| project.environment.user_home.join(format.folder));
    let places = given.iter().cloned().chain(usual.filter(|_| given.is_empty()));
    let transcripts = places.flat_map(|place| files::files_below(&place).chain([place]));
    let mut queries = logged_prompts(project);
    for file in transcripts.filter(|file| is_transcript(file)) {
        let text = files::read_source(&file).unwrap_or_default();
        let lines = text.trim_start_matches('\u{feff}').lines();
        let records: Vec<Value> =
            lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
        if !given.is_empty() || is_from(&project.root, &file, &records) {
            queries.extend(records.iter().filter_map(typed_in).map(|text| RealQuery {
                text: prompts::without_secrets(&text),
                source: "transcript",
                needed: BTreeSet::new(),
            }));
        }
    }
    Ok(queries)
}

/// Makes queries from commits whose message names a rule or one of its linter codes. The query is
/// the commit's subject with that name removed.
pub fn mine_commits(project: &Project) -> Result<Vec<RealQuery>> {
    let mut named = HashMap::<String, BTreeSet<String>>::new();
    for rule in book::load(project, true).rules {
        // A name that is a plain word would match by chance.
        let names = rule.lint.iter().chain([&rule.id]).filter(|name| {
            name.len() > 2
                && !name.chars().all(char::is_alphabetic)
                && name.contains(char::is_alphabetic)
        });
        names.for_each(|name| named.entry(name.clone()).or_default().extend([rule.id.clone()]));
    }
    let messages = project.git().names(&["log", "-z", "--no-merges", "--format=%B"])?;
    Ok(messages.iter().filter_map(|message| query_of_commit(message, &named)).collect())
}

/// `named` maps each rule id and linter code to the rules that it stands for.
fn query_of_commit(message: &str, named: &HashMap<String, BTreeSet<String>>) -> Option<RealQuery> {
    let words = message
        .split(|c: char| !c.is_alphanumeric() && !"-_./:@".contains(c))
        .map(|word| word.trim_matches(['.', ':', '-']));
    let mut names: Vec<_> = words.filter(|word| named.contains_key(*word)).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let subject = names
        .iter()
        .fold(message.lines().next()?.to_owned(), |subject, name| subject.replace(name, ""));
    let words: Vec<_> =
        subject.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).collect();
    let needed = names.iter().flat_map(|name| named[*name].clone()).collect();
    (!names.is_empty() && words.len() >= 2).then(|| RealQuery {
        text: prompts::without_secrets(&words.join(" ")),
        source: "commit",
        needed,
    })
}
