//! Finds rule files that were meant to deny something, and are not in force.

use std::{collections::HashSet, fs, path::PathBuf};

use writ::{Problem, RuleBook};

use super::book;
use crate::{layout::RULES, project::Project, sys::files};

/// One problem for each of the team's rule files that was meant to deny writes, but whose check did
/// not load into `book`. An unreadable file is reported too, because it may hold such a check.
pub fn lost_denials(project: &Project, book: &RuleBook) -> Vec<Problem> {
    let with_check = book.rules.iter().filter(|rule| rule.check.is_some());
    let in_force: HashSet<_> = with_check.map(|rule| rule.source.as_str()).collect();
    let mut lost = Vec::new();
    for path in candidates(project) {
        let name = project.relative(&path);
        if in_force.contains(name.as_str()) {
            continue;
        }
        match fs::read(&path) {
            Err(error) => lost.push(Problem::new(name, format!("{error}; make it readable"))),
            Ok(content) if was_meant_to_deny(project, &content) => lost.push(fault_of(book, name)),
            Ok(_) => {}
        }
    }
    lost
}

/// Every path that may hold a check, with the links and folders that cannot be opened.
fn candidates(project: &Project) -> Vec<PathBuf> {
    let top = project.root.join(RULES);
    let inner = files::walk(&top).into_iter().filter(|(_, found)| found.is_dir());
    let folders = inner.map(|(path, _)| path).chain(top.is_dir().then(|| top.clone()));
    let (open, mut paths): (Vec<_>, Vec<_>) = folders.partition(|path| path.read_dir().is_ok());
    let may_hold_a_check = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Emacs marks a file that is being edited with a broken link of this name.
        let is_lock = name.starts_with(".#");
        RuleBook::reads(&name) && !name.ends_with(".jsonl") && !is_lock && !path.is_dir()
    };
    paths.extend(open.iter().flat_map(|folder| files::entries(folder)).filter(may_hold_a_check));
    paths.sort();
    paths
}

fn fault_of(book: &RuleBook, name: String) -> Problem {
    let known = book.problems.iter().find(|problem| problem.source == name).cloned();
    let advice = "its `check` is not read; start the file with the front matter, between two \
        lines of `---`";
    known.unwrap_or_else(|| Problem::new(name, advice))
}

fn was_meant_to_deny(project: &Project, content: &[u8]) -> bool {
    let keys = declaration(content);
    let id = keys.lines().find_map(|line| value_of("id", line));
    asks_to_deny(&keys) && !id.is_some_and(|id| book::is_off(project, id))
}

fn value_of<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    let (name, value) = line.split_once(':')?;
    name.eq_ignore_ascii_case(key).then(|| value.trim_matches([' ', '"', '\'']))
}

/// The lines that were meant as a rule's front matter, however broken the file is.
fn declaration(content: &[u8]) -> String {
    // Dropping all but ASCII also reads the keys of a file in UTF-16.
    let ascii = content.iter().filter(|byte| (1..128).contains(*byte));
    let text: String = ascii.map(|byte| char::from(*byte)).collect();
    let lines = outside_code(text.trim_start());
    let is_fence = |line: &&str| line.trim() == "---";
    let has_opening = lines.first().is_some_and(is_fence);
    let is_key = |line: &&str| ["id", "check"].iter().any(|key| value_of(key, line).is_some());
    let Some(start) = (if has_opening { Some(1) } else { lines.iter().position(is_key) }) else {
        return String::new();
    };
    let rest = &lines[start..];
    // Without a closing line, the keys end at the title or at the first gap.
    let is_body = |line: &&str| line.starts_with("# ") || line.trim().is_empty();
    let end = rest.iter().position(is_fence).or_else(|| rest.iter().position(is_body));
    let mut keys = rest[..end.unwrap_or(rest.len())].to_vec();
    let has_id = keys.iter().any(|line| value_of("id", line).is_some());
    keys.retain(|line| !line.trim().starts_with('#') && value_of("description", line).is_none());
    if has_opening || has_id { keys.join("\n") } else { String::new() }
}

fn outside_code(text: &str) -> Vec<&str> {
    let (mut lines, mut open) = (Vec::new(), None);
    for line in text.lines().map(str::trim_end) {
        let fence = ["```", "~~~"].into_iter().find(|fence| line.trim_start().starts_with(fence));
        match (open, fence) {
            (None, None) => lines.push(line),
            (None, _) => open = fence,
            _ if open == fence => open = None,
            _ => {}
        }
    }
    lines
}

/// Whether YAML or JSON says `action: deny`, allowing for a slip in either word.
pub fn asks_to_deny(keys: &str) -> bool {
    let keys = keys.to_lowercase();
    let words = keys.split(|c: char| !c.is_alphanumeric() && c != '-');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.windows(2).any(|pair| match pair {
        ["action", value] => value.starts_with('d') || matches!(*value, "block" | "error"),
        [key, "deny"] => key.starts_with("ac") || key.ends_with("ion"),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::{asks_to_deny, declaration};

    const KEYS: &str = "id: A-1\ncheck: {regex: old, action: deny}\n";

    #[test]
    fn a_deny_is_seen_in_a_broken_file() {
        let whole = format!("---\n{KEYS}---\n# Title\n");
        for text in [
            whole.replace("check", "chek"),
            whole.replace("action", "acton"),
            whole.replace("deny", "Denny"),
            whole.replace('}', ""),
            whole.replace('\n', "\r\n"),
            format!("<!-- note -->\n\n{whole}"),
            format!("---\n{KEYS}# Title\n"),
            format!("{KEYS}---\n# Title\n"),
        ] {
            assert!(asks_to_deny(&declaration(text.as_bytes())), "{text}");
        }
        let utf16 = format!("\u{feff}{whole}");
        let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(asks_to_deny(&declaration(&utf16)));
    }

    #[test]
    fn prose_examples_comments_and_warnings_are_no_deny() {
        for text in [
            "# Firewall\nSet action: deny by default.\n".to_owned(),
            format!("# Writing rules\n```yaml\n---\n{KEYS}---\n```\n"),
            "# Writing rules\n\n    id: A-1\n    check: {action: deny}\n".to_owned(),
            "---\nid: A-1\nseverty: low\n---\n# Firewall\naction: deny\n".to_owned(),
            "---\nid: A-1\n# Firewall\naction: deny\n".to_owned(),
            "---\ndescription: When to use action: deny\n---\n".to_owned(),
            "---\nid: A-1\n# check: {regex: old, action: deny}\n---\n".to_owned(),
            "---\nid: ACL-DENY-1\nchek: {regex: deny, action: warn}\n---\n".to_owned(),
        ] {
            assert!(!asks_to_deny(&declaration(text.as_bytes())), "{text}");
        }
    }
}
