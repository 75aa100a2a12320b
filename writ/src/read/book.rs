//! Rule books with many rules in a file, each between `RULE START` and `RULE END` comments.

use super::{Fault, markdown};
use crate::{Rule, Severity};

fn marker<'a>(line: &'a str, kind: &str) -> Option<&'a str> {
    let inner = line.trim().strip_prefix("<!--")?.strip_suffix("-->")?;
    Some(inner.trim().strip_prefix(kind)?.trim())
}

pub(super) fn claims(text: &str) -> bool {
    text.contains("RULE START:") && text.lines().any(|line| marker(line, "RULE START:").is_some())
}

pub(super) fn read(text: &str) -> Vec<Result<Rule, Fault>> {
    let mut rules = Vec::new();
    let mut open: Option<(&str, usize, String)> = None;
    let unclosed = |(id, line, _)| {
        Err((line, format!("rule {id} is never closed; add <!-- RULE END: {id} -->")))
    };
    for (line, number) in text.lines().zip(1..) {
        if let Some(id) = marker(line, "RULE START:") {
            rules.extend(open.replace((id, number, String::new())).map(unclosed));
        } else if let Some(id) = marker(line, "RULE END:") {
            rules.push(match open.take() {
                Some((started, _, body)) if started == id => Ok(rule(id, &body)),
                Some(other) => unclosed(other),
                None => Err((
                    number,
                    format!("rule {id} ends but never starts; add <!-- RULE START: {id} -->"),
                )),
            });
        } else if let Some((_, _, body)) = &mut open {
            body.extend([line, "\n"]);
        }
    }
    rules.extend(open.map(unclosed));
    rules
}

fn rule(id: &str, body: &str) -> Rule {
    let headings = markdown::headings(body);
    let field = |name: &str| {
        let plain = body
            .lines()
            .filter(|line| line.contains("**"))
            .map(|line| line.replace('*', "").to_lowercase());
        plain.into_iter().find_map(|line| {
            Some(line.trim().strip_prefix(name)?.strip_prefix(':')?.trim().to_owned())
        })
    };
    let (mut statement, mut details) = (Vec::new(), String::new());
    let has_title =
        headings.first().is_some_and(|first| first.text.contains(id) || first.level <= 2);
    for (n, heading) in headings.iter().enumerate().skip(usize::from(has_title)) {
        let end = headings.get(n + 1).map_or(body.len(), |next| next.span.start);
        match heading.text.to_lowercase().as_str() {
            "trigger" | "statement" => statement.push(body[heading.span.end..end].trim()),
            _ => details += &body[heading.span.start..end],
        }
    }
    let title = headings.first().filter(|_| has_title).map_or(id, |first| {
        first
            .text
            .split_once(id)
            .map_or(&*first.text, |(_, rest)| rest.trim_start_matches([':', ' ', '-', '—']))
    });
    // An id has the shape ABC-DEF-001.
    let is_id = |word: &&str| {
        word.contains('-')
            && word.starts_with(|c: char| c.is_ascii_uppercase())
            && word
                .rsplit('-')
                .next()
                .is_some_and(|end| end.len() >= 3 && end.bytes().all(|b| b.is_ascii_digit()))
    };
    let words = body.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let mut related: Vec<_> = words
        .filter(is_id)
        .filter(|word| *word != id && word.matches('-').count() >= id.matches('-').count().min(2))
        .map(str::to_owned)
        .collect();
    related.sort();
    related.dedup();
    let severity =
        field("severity").and_then(|word| serde_json::from_value::<Severity>(word.into()).ok());
    Rule {
        details: details.trim().to_owned(),
        severity: severity.unwrap_or_default(),
        always: field("mandatory").map_or(id.starts_with("ENF-"), |value| value == "true"),
        related,
        ..Rule::new(
            id,
            title,
            if statement.is_empty() { body.trim().to_owned() } else { statement.join(" ") },
        )
    }
}
