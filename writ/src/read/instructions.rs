//! The instruction files of Cursor, Windsurf, Copilot and Claude, split into single rules.

use std::collections::HashSet;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::imports;
use crate::Rule;

/// A paragraph of only a few words, such as "Key principles", is a label for what follows and not a
/// rule. This is the limit in words.
const LONGEST_LABEL: usize = 6;

/// The values of these keys in the front matter. It is read line by line, because real files often
/// have front matter that is not valid YAML, such as `globs: **/*`.
fn values(front: &str, keys: &[&str]) -> Vec<String> {
    let mut lines = front.lines();
    let value = |line: &str| {
        line.split_once(':')
            .filter(|(key, _)| keys.contains(&key.trim()))
            .map(|(_, v)| v.to_owned())
    };
    let Some(first) = lines.find_map(value) else { return Vec::new() };
    let is_key = |line: &&str| line.contains(':') && !line.trim_start().starts_with(['-', '#']);
    let items =
        lines.take_while(|line| !is_key(line)).map(|line| line.trim().trim_start_matches('-'));
    let bare = |line: &str| format!(" {line}").split(" #").next().unwrap_or_default().to_owned();
    let mut depth = 0;
    let mut is_separator = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    let joined = std::iter::once(&*first).chain(items).map(bare).collect::<Vec<_>>().join(",");
    let values = joined
        .split(&mut is_separator)
        .map(|value| value.trim_matches([' ', '\t', '[', ']', '"', '\'']));
    let is_only_syntax =
        |value: &&str| matches!(*value, "" | ">" | ">-" | "|" | "|-" | "null" | "~");
    values.filter(|value| !is_only_syntax(value)).map(str::to_owned).collect()
}

pub(super) fn read(name: &str, front: &str, body: &str) -> Vec<Rule> {
    let mut paths = values(front, &["globs", "applyTo", "paths"]);
    if paths.iter().any(|glob| matches!(glob.as_str(), "*" | "**" | "**/*")) {
        paths.clear();
    }
    let always = values(front, &["alwaysApply", "always"]).concat().eq_ignore_ascii_case("true")
        || values(front, &["trigger"]) == ["always_on"];
    let file = name.rsplit(['/', '\\']).next().unwrap_or(name).trim_start_matches('.');
    let stem = file
        .split('.')
        .next()
        .unwrap_or(file)
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "-");
    let mut seen = HashSet::new();
    let rule = |(context, statement, details): (Vec<String>, String, String)| {
        let title = if context.is_empty() { stem.replace('-', " ") } else { context.join(": ") };
        // The id is a hash of the rule's content, so it stays the same when the file is moved or
        // its other rules are edited.
        let digest = blake3::hash(format!("{title}\n{statement}\n{}", paths.join(",")).as_bytes());
        let id = format!("{stem}-{}", &digest.to_hex()[..8]);
        seen.insert(id.clone()).then(|| Rule {
            details,
            always,
            paths: paths.clone(),
            ..Rule::new(id, title, statement)
        })
    };
    split(body, always).into_iter().filter_map(rule).collect()
}

/// Splits the text into list items and paragraphs, each with the headings above it and the code
/// below it. With `keeps_steps`, a numbered list stays in one piece: `always` rules are sent in no
/// particular order, which would shuffle the steps.
fn split(body: &str, keeps_steps: bool) -> Vec<(Vec<String>, String, String)> {
    let mut pieces: Vec<(Vec<String>, String, String)> = Vec::new();
    let mut headings: Vec<(usize, String)> = Vec::new();
    // A paragraph that introduces what follows, and whether anything has used it.
    let mut label: Option<(String, bool)> = None;
    let (mut read_to, mut section_start) = (0, 0);
    let context = |headings: &[(usize, String)]| {
        headings.iter().map(|(_, text)| text.clone()).collect::<Vec<_>>()
    };
    let blocks = Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter();
    for (event, span) in blocks.chain([(Event::Start(Tag::Emphasis), body.len()..body.len())]) {
        let Event::Start(tag) = event else { continue };
        let is_steps = keeps_steps && matches!(tag, Tag::List(Some(_)));
        if span.start < read_to || (matches!(tag, Tag::List(_)) && !is_steps) {
            continue;
        }
        read_to = span.end;
        let text = body[span].trim();
        let is_dependent = is_steps || matches!(tag, Tag::Item | Tag::CodeBlock(_) | Tag::Table(_));
        if !is_dependent
            && let Some((unused, false)) = label.take()
            && unused.split_whitespace().count() > 2
        {
            pieces.push((context(&headings), unused, String::new()));
        }
        match tag {
            Tag::Heading { level, .. } => {
                headings.retain(|(outer, _)| *outer < level as usize);
                let line = text.lines().next().unwrap_or_default();
                headings.push((level as usize, line.trim_matches(['#', ' ', '*']).to_owned()));
                section_start = pieces.len();
            }
            Tag::Item | Tag::List(_) => {
                let mut context = context(&headings);
                if let Some((label, is_used)) = &mut label {
                    *is_used = true;
                    context.push(label.trim_matches(['*', ':', ' ']).replace('\n', " "));
                }
                let item = text.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim());
                pieces.push((
                    context,
                    if is_steps { text } else { item }.to_owned(),
                    String::new(),
                ));
            }
            Tag::CodeBlock(_) | Tag::Table(_) => {
                match (label.take(), pieces[section_start..].last_mut()) {
                    (Some((label, false)), Some(last)) if label.split_whitespace().count() <= 3 => {
                        last.2 += &format!("\n\n{label}\n{text}")
                    }
                    (Some((label, false)), _) => {
                        pieces.push((context(&headings), label, text.to_owned()))
                    }
                    (_, Some(last)) => last.2 += &format!("\n\n{text}"),
                    (_, None) => pieces.push((context(&headings), text.to_owned(), String::new())),
                }
            }
            Tag::HtmlBlock if text.starts_with("<!--") => {}
            Tag::Paragraph if imports::are_all(text) => {}
            Tag::Paragraph
                if text.len() < 160
                    && (text.trim_end_matches('*').ends_with(':')
                        || (text.split_whitespace().count() <= LONGEST_LABEL
                            && !text.ends_with(['.', '!', '。']))) =>
            {
                label = Some((text.to_owned(), false));
            }
            // Skip the markers of GitHub's alerts, such as `> [!NOTE]`.
            Tag::BlockQuote(_) if text.starts_with("> [!") && !text.contains('\n') => {}
            Tag::Paragraph
                if text.lines().count() > 2
                    && text.lines().all(|line| line.trim_end().ends_with(['.', '!', '。'])) =>
            {
                pieces.extend(
                    text.lines()
                        .map(|line| (context(&headings), line.trim().to_owned(), String::new())),
                );
            }
            _ => pieces.push((context(&headings), text.to_owned(), String::new())),
        }
    }
    pieces.retain(|(_, statement, _)| {
        statement.contains(char::is_alphabetic) && !imports::are_all(statement)
    });
    pieces.iter_mut().for_each(|piece| piece.2 = piece.2.trim().to_owned());
    pieces
}
