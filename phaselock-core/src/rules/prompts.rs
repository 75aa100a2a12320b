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

pub fn without_secrets(text: &str) -> String {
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

/// A check, or a linter's code that a rule lists, has fired.
pub fn note_needed_rules(project: &Project, conversation: &str, needed: BTreeSet<String>) {
    if project.config.journal.prompts && !needed.is_empty() {
        journal::append(
            project,
            PROMPTS,
            &Record { conversation: conversation.into(), prompt: None, needed },
        );
    }
}
