//! The optional local log of prompts, and of the rules that each turned out to need.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{project::Project, state::journal, text::clip};

pub const PROMPTS: &str = "prompts";

const LONGEST_PROMPT: usize = 4000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub conversation: String,
    pub prompt: Option<String>,
    pub needed: BTreeSet<String>,
}

/// Replaces likely passwords, tokens and keys with `[removed]`, and cuts a long text short.
pub fn without_secrets(text: &str) -> String {
    static SECRETS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let kinds = [
            r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))",
            concat!(
                r"(?<name>(?i-u:",
                r"(?:passw(?:or)?d|pwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key)",
                r#"\w*["']?\s*(?:=>|[:=])\s*|--(?:password|token|secret|api-key)\s+))"#,
                r#"(?:"[^"]*"|'[^']*'|\S{4,})"#,
            ),
            // In prose such as "the key is ...", a value counts only if it has a digit or a symbol.
            concat!(
                r"(?<lead>(?i-u:(?:password|token|secret|key) is |bearer\s+|basic\s+))",
                r"[A-Za-z.-]*[0-9=+_!#$%&*@]\S*",
            ),
            r"(?<scheme>://[^\s/:@]*:)[^\s@]+@",
            concat!(
                r"(?-u:\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm)[-_][\w-]{10,}",
                r"|\b(?:AKIA|ASIA|AIza)[\w-]{12,}|\beyJ[\w.-]{20,}|\b[0-9a-fA-F]{32,}\b)",
            ),
            r"(?<run>[A-Za-z0-9+/_-]{32,}=*)",
        ];
        Regex::new(&kinds.join("|")).ok()
    });
    SECRETS.as_ref().map_or(String::new(), |secrets| {
        clip(&secrets.replace_all(&clip(text, 4 * LONGEST_PROMPT), redacted), LONGEST_PROMPT)
    })
}

/// The text that replaces one match. The words that lead up to a secret are kept.
fn redacted(found: &regex::Captures) -> String {
    if let Some(run) = found.name("run").filter(|run| is_name_or_path(run.as_str())) {
        return run.as_str().to_owned();
    }
    let kept = ["name", "lead", "scheme"].iter().find_map(|group| found.name(group));
    format!("{}[removed]", kept.map_or("", |kept| kept.as_str()))
}

/// Tells a long name or path from a secret: a name has few digits, and a path has short parts.
fn is_name_or_path(run: &str) -> bool {
    run.matches(char::is_numeric).count() < 3
        || (run.contains('/') && run.split('/').all(|part| part.len() < 16) && !run.ends_with('='))
}

/// Logs a prompt without its secrets, if the config asks for the log.
pub fn note_prompt(project: &Project, conversation: &str, prompt: &str) {
    if project.config.journal.prompts {
        journal::append(
            project,
            PROMPTS,
            &Record {
                conversation: conversation.into(),
                prompt: Some(without_secrets(prompt)),
                ..Record::default()
            },
        );
    }
}

/// Logs the rules behind new findings, as rules that the conversation's last prompt needed.
pub fn note_needed_rules(project: &Project, conversation: &str, needed: BTreeSet<String>) {
    if project.config.journal.prompts && !needed.is_empty() {
        journal::append(
            project,
            PROMPTS,
            &Record { conversation: conversation.into(), prompt: None, needed },
        );
    }
}
