//! pip's requirements files, written by hand or compiled.

use std::collections::BTreeMap;

use serde_json::json;

use super::lock::{Lock, Package};
use super::python::{Requirement, normal};

pub(super) fn read(source: &str) -> Result<Lock, String> {
    let mut lock = Lock::default();
    let (mut direct, mut other) = (Vec::new(), Vec::new());
    let mut needs: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for Line { text, via } in lines(source)? {
        let Some((requirement, hashes)) = parse(&text) else {
            other.push(text);
            continue;
        };
        let mut package = Package::new(&requirement.name, requirement.range);
        package.set_registry("the configured index");
        package.hashes = hashes.into_iter().map(String::from).collect();
        package.needs_may_grow = true;
        // A compiled file says in comments what brought each package: another one, or a file.
        if via.is_empty() || via.iter().any(|from| from.starts_with("-r") || from.contains('(')) {
            direct.push(requirement.masked());
        }
        for from in via {
            needs.entry(normal(&from)).or_default().push(package.name.clone());
        }
        lock.packages.push(package);
    }
    for package in &mut lock.packages {
        package.needs.extend(needs.get(&package.name).into_iter().flatten().cloned());
    }
    direct.sort();
    let is_compiled = !needs.is_empty();
    lock.settings = json!({"requirements": direct, "options": other, "via comments": is_compiled});
    Ok(lock)
}

/// A requirement with no option but hashes.
fn parse(line: &str) -> Option<(Requirement<'_>, Vec<&str>)> {
    let (requirement, options) = line.split_at(line.find(" -").unwrap_or(line.len()));
    let hashes = options.split_whitespace().map(|option| {
        let is_digest = |hash: &&str| hash.chars().all(|c| c.is_ascii_alphanumeric() || c == ':');
        option.strip_prefix("--hash=").filter(is_digest)
    });
    Some((Requirement::parse(requirement)?, hashes.collect::<Option<_>>()?))
}

struct Line {
    text: String,
    via: Vec<String>,
}

fn lines(source: &str) -> Result<Vec<Line>, String> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut continued, mut in_via) = (false, false);
    for (index, line) in source.replace('\t', " ").split('\n').enumerate() {
        let number = index + 1;
        // Python ends a line at more characters than a diff does.
        if line.contains(|c: char| c.is_control() || (c.is_whitespace() && c != ' ')) {
            return Err(format!("line {number} has a control character or an unusual space"));
        }
        let is_comment = |at: &usize| *at == 0 || line[..*at].ends_with(' ');
        let start = line.match_indices('#').map(|(at, _)| at).find(is_comment);
        let (code, comment) = line.split_at(start.unwrap_or(line.len()));
        if comment.ends_with('\\') && !code.trim().is_empty() {
            return Err(format!("the comment on line {number} runs on into the next line"));
        }
        if number <= 2 && (comment.contains("coding:") || comment.contains("coding=")) {
            lines.push(Line { text: comment.into(), via: Vec::new() });
        }
        let text = code.strip_suffix('\\').unwrap_or(code);
        match lines.last_mut() {
            Some(last) if continued => last.text.push_str(text),
            _ if text.trim().is_empty() => {}
            _ => lines.push(Line { text: text.trim_start().into(), via: Vec::new() }),
        }
        continued = code.ends_with('\\') && (continued || !text.trim().is_empty());
        let first =
            comment.strip_prefix("# via").filter(|rest| rest.is_empty() || rest.starts_with(' '));
        let names = first.or(comment.strip_prefix("#   ").filter(|_| in_via));
        in_via = names.is_some();
        if let (Some(names), Some(last)) = (names, lines.last_mut()) {
            let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
            last.via.extend(names.map(String::from));
        }
    }
    Ok(lines)
}
