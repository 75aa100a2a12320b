//! Writ's own format: one rule, as YAML front matter and Markdown.

use serde::Deserialize;

use super::{Fault, markdown};
use crate::{Rule, Severity};

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    #[serde(rename = "version")]
    _version: Option<u32>,
    id: String,
    severity: Option<Severity>,
    languages: Option<Names>,
    paths: Option<Names>,
    always: Option<bool>,
    depends_on: Option<Names>,
    conflicts_with: Option<Names>,
    related: Option<Names>,
    lint: Option<Names>,
    asks: Option<Names>,
    cues: Option<Names>,
    check: Option<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a text or a list, with quotes around a number or a text that has `: `"
)]
pub(super) enum Names {
    One(String),
    Many(Vec<String>),
}

pub(super) fn list(names: Option<Names>) -> Vec<String> {
    match names {
        Some(Names::One(name)) => vec![name],
        Some(Names::Many(names)) => names,
        None => Vec::new(),
    }
}

/// Whether front matter has a key that only this format uses.
pub(super) fn claims(front: &str) -> bool {
    let mut keys = front.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
    keys.any(|key| matches!(key, "id" | "severity" | "check" | "lint" | "depends_on"))
}

pub(super) fn read(front: &str, body: &str) -> Result<Rule, Fault> {
    let version = |line: &str| line.strip_prefix("version:")?.trim().parse::<u32>().ok();
    if let Some(found) = front.lines().find_map(version).filter(|found| *found > VERSION) {
        return Err((1, format!("this rule has format version {found}; upgrade to read it")));
    }
    let front: FrontMatter = serde_saphyr::from_str(front).map_err(|error| {
        let line = error.location().map_or(1, |at| at.line() as usize);
        let hint = match () {
            () if front.contains('\u{a0}') => ", which holds a no-break space",
            () if front.contains(" *") && error.to_string().contains("alias") => {
                ", and put quotes around a glob that starts with `*`"
            }
            () => "",
        };
        (line, format!("{}; correct the front matter{hint}", error.without_snippet()))
    })?;
    if front.id.is_empty() || front.id.contains(char::is_whitespace) {
        return Err((2, "`id` must be one word, such as PHP-DEBUG-001".into()));
    }
    let headings = markdown::headings(body);
    let title = headings.first().filter(|h| h.level == 1 || body[..h.span.start].trim().is_empty());
    let start = title.map_or(0, |heading| heading.span.end);
    let end = headings.get(usize::from(title.is_some())).map_or(body.len(), |h| h.span.start);
    let title = title.map_or(front.id.clone(), |heading| heading.text.clone());
    Ok(Rule {
        details: body[end..].trim().to_owned(),
        severity: front.severity.unwrap_or_default(),
        languages: list(front.languages),
        paths: list(front.paths),
        always: front.always.unwrap_or_default(),
        depends_on: list(front.depends_on),
        conflicts_with: list(front.conflicts_with),
        related: list(front.related),
        lint: list(front.lint),
        asks: list(front.asks),
        cues: list(front.cues),
        check: front.check,
        ..Rule::new(front.id, title, body[start..end].trim())
    })
}

impl Rule {
    /// The rule in Writ's own Markdown format.
    pub fn to_markdown(&self) -> String {
        use serde_json::json;
        let mut text = format!("---\nid: {}\nseverity: {}\n", json!(self.id), json!(self.severity));
        let lists = [
            ("languages", &self.languages),
            ("paths", &self.paths),
            ("depends_on", &self.depends_on),
            ("conflicts_with", &self.conflicts_with),
            ("related", &self.related),
            ("lint", &self.lint),
            ("asks", &self.asks),
            ("cues", &self.cues),
        ];
        for (key, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
            text += &format!("{key}: {}\n", json!(names));
        }
        if self.always {
            text += "always: true\n";
        }
        if let Some(check) = &self.check {
            text += &format!("check: {check}\n");
        }
        text += &format!("---\n# {}\n\n{}\n", self.title.replace('\n', " "), self.statement);
        match self.details.as_str() {
            "" => text,
            details if details.starts_with("##") => format!("{text}\n{details}\n"),
            details => format!("{text}\n## Details\n\n{details}\n"),
        }
    }
}
