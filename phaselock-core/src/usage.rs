//! Real prompts, and the rules that they turned out to need: the raw material of an evaluation.

use std::{collections::BTreeSet, path::Path, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Engine,
    error::{Error, Result},
    project::Project,
    store,
    text::clip,
};

const PROMPTS: &str = "prompts";
const LONGEST_PROMPT: usize = 4000;

/// Something that a person asked, with likely secrets removed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RealQuery {
    /// The words.
    pub text: String,
    /// `journal`, `transcript` or `commit`.
    pub source: &'static str,
    /// Rules that it is known to have needed.
    pub needed: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    conversation: String,
    prompt: Option<String>,
    needed: BTreeSet<String>,
}

fn without_secrets(text: &str) -> String {
    static SECRETS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let kinds = [
            r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))",
            r#"(?<name>(?i-u:(?:passw(?:or)?d|pwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key)\w*["']?\s*(?:=>|[:=])\s*|--(?:password|token|secret|api-key)\s+))(?:"[^"]*"|'[^']*'|\S{4,})"#,
            // After ordinary words, only a value that is no word.
            r"(?<lead>(?i-u:(?:password|token|secret|key) is |bearer\s+|basic\s+))[A-Za-z.-]*[0-9=+_!#$%&*@]\S*",
            r"(?<scheme>://[^\s/:@]*:)[^\s@]+@",
            r"(?-u:\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm)[-_][\w-]{10,}|\b(?:AKIA|ASIA|AIza)[\w-]{12,}|\beyJ[\w.-]{20,}|\b[0-9a-fA-F]{32,}\b)",
            r"(?<run>[A-Za-z0-9+/_-]{32,}=*)",
        ];
        Regex::new(&kinds.join("|")).ok()
    });
    let replace = |found: &regex::Captures| match found.name("run") {
        // Long names and paths have few digits.
        Some(run)
            if run.as_str().matches(char::is_numeric).count() < 3
                || (run.as_str().contains('/')
                    && run.as_str().split('/').all(|part| part.len() < 16)
                    && !run.as_str().ends_with('=')) =>
        {
            run.as_str().to_owned()
        }
        _ => format!(
            "{}[removed]",
            ["name", "lead", "scheme"]
                .iter()
                .find_map(|group| found.name(group))
                .map_or("", |kept| kept.as_str())
        ),
    };
    SECRETS.as_ref().map_or(String::new(), |secrets| {
        clip(&secrets.replace_all(&clip(text, 4 * LONGEST_PROMPT), replace), LONGEST_PROMPT)
    })
}

impl Project<'_> {
    pub fn note_prompt(&self, conversation: &str, prompt: &str) {
        if self.config.journal.prompts {
            self.append(
                PROMPTS,
                &Record {
                    conversation: conversation.into(),
                    prompt: Some(without_secrets(prompt)),
                    ..Record::default()
                },
            );
        }
    }

    /// A check, or a linter's code that a rule lists, has fired.
    pub fn note_needed_rules(&self, conversation: &str, needed: BTreeSet<String>) {
        if self.config.journal.prompts && !needed.is_empty() {
            self.append(
                PROMPTS,
                &Record { conversation: conversation.into(), prompt: None, needed },
            );
        }
    }
}

/// What a person typed, if this record of a host's transcript is that.
fn typed_in(record: &Value) -> Option<String> {
    let is_hosts =
        ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|flag| record[flag] == true);
    let content = match record["type"].as_str().filter(|_| !is_hosts)? {
        "user" => record.pointer("/message/content").or(record.get("content"))?,
        "user.message" => &record["data"]["content"],
        "response_item" if record["payload"]["role"] == "user" => &record["payload"]["content"],
        _ => return None,
    };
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

impl Engine {
    /// Prompts from the local journal, and from transcripts: the given files and folders, or else
    /// those that the hosts keep for this project.
    pub fn collect_prompts(&self, transcripts: &[impl AsRef<Path>]) -> Result<Vec<RealQuery>> {
        let project = self.project()?;
        let mut queries = Vec::<(String, RealQuery)>::new();
        for Record { conversation, prompt, needed } in project.records(PROMPTS) {
            match prompt {
                Some(text) => {
                    queries.push((conversation, RealQuery { text, source: "journal", needed }))
                }
                None => queries
                    .iter_mut()
                    .rfind(|(known, _)| *known == conversation)
                    .into_iter()
                    .for_each(|(_, query)| query.needed.extend(needed.clone())),
            }
        }
        let mut queries: Vec<_> = queries.into_iter().map(|(_, query)| query).collect();
        let mut places: Vec<_> = transcripts.iter().map(|path| self.folder.join(path)).collect();
        places.iter().try_for_each(|place| place.metadata().map(drop).map_err(Error::io(place)))?;
        if let Some(other) = places
            .iter()
            .find(|place| place.is_file() && place.extension().is_none_or(|end| end != "jsonl"))
        {
            return Err(Error::Invalid(format!(
                "{} is no transcript; those are .jsonl files",
                other.display()
            )));
        } else if places.is_empty() {
            places.extend(
                [".claude/projects", ".codex/sessions", ".gemini/tmp", ".copilot/session-state"]
                    .map(|name| self.environment.user_home.join(name)),
            );
        }
        let mention = crate::text::json(&project.root);
        for file in places.iter().flat_map(|place| {
            store::files_below(place).chain(place.is_file().then(|| place.clone()))
        }) {
            let Some(text) = file
                .extension()
                .filter(|end| *end == "jsonl")
                .and_then(|_| store::read_source(&file))
            else {
                continue;
            };
            let gemini_root = file
                .ancestors()
                .nth(2)
                .and_then(|folder| store::read_source(&folder.join(".project_root")));
            if !transcripts.is_empty()
                || text.contains(&format!("\"cwd\":{mention}"))
                || gemini_root.is_some_and(|root| Path::new(root.trim()) == project.root)
            {
                let typed = text
                    .trim_start_matches('\u{feff}')
                    .lines()
                    .filter_map(|line| typed_in(&serde_json::from_str(line).ok()?));
                queries.extend(typed.map(|text| RealQuery {
                    text: without_secrets(&text),
                    source: "transcript",
                    needed: BTreeSet::new(),
                }));
            }
        }
        Ok(queries)
    }

    /// The subjects of commits whose message names a rule or one of its linter codes, less the name.
    pub fn mine_commits(&self) -> Result<Vec<RealQuery>> {
        let project = self.project()?;
        let mut named = std::collections::HashMap::<String, BTreeSet<String>>::new();
        for rule in project.rule_book(true).rules {
            // A name that is a plain word would match by chance.
            let names = rule.lint.iter().chain([&rule.id]).filter(|name| {
                name.len() > 2
                    && !name.chars().all(char::is_alphabetic)
                    && name.contains(char::is_alphabetic)
            });
            names.for_each(|name| named.entry(name.clone()).or_default().extend([rule.id.clone()]));
        }
        let query = |message: &String| {
            let words = message
                .split(|c: char| !c.is_alphanumeric() && !"-_./:@".contains(c))
                .map(|word| word.trim_matches(['.', ':', '-']));
            let mut names: Vec<_> = words.filter(|word| named.contains_key(*word)).collect();
            names.sort_by_key(|name| std::cmp::Reverse(name.len()));
            let subject = names.iter().fold(message.lines().next()?.to_owned(), |subject, name| {
                subject.replace(name, "")
            });
            let words: Vec<_> = subject
                .split_whitespace()
                .filter(|word| word.contains(char::is_alphanumeric))
                .collect();
            let needed = names.iter().flat_map(|name| named[*name].clone()).collect();
            (!names.is_empty() && words.len() >= 2).then(|| RealQuery {
                text: without_secrets(&words.join(" ")),
                source: "commit",
                needed,
            })
        };
        Ok(project
            .git()
            .names(&["log", "-z", "--no-merges", "--format=%B"])?
            .iter()
            .filter_map(query)
            .collect())
    }
}
