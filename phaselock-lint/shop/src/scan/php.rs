//! The facts in PHP: classes, dispatched events, and names that are given in code.

use std::{collections::BTreeSet, ops::Range};

use crate::{
    facts::{File, Kind, Record},
    names,
    php::{
        source::Source,
        tokens::{Sort, Tokens},
    },
};

/// Methods whose strings may name a block, a container or a handle.
const NAMING: [&str; 12] = [
    "createBlock",
    "addBlock",
    "addContainer",
    "addChild",
    "setChild",
    "setNameInLayout",
    "renameElement",
    "loadLayout",
    "load",
    "addUpdate",
    "setPageLayout",
    "addTab",
];

fn holds(name: &str, word: &str) -> bool {
    name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn scan(file: File, text: &str, record: &mut Record) {
    let source = Source::of(text);
    let tokens = &source.tokens;
    for found in &source.classes {
        let (class, offset) = (&found.class, tokens.at(found.at).offset);
        record.add(Kind::Class, &class.name, &class.encode(), offset);
        record.add(Kind::Namespace, source.namespace, "", offset);
        class.bases().for_each(|base| record.add(Kind::Heir, base, &class.name, offset));
    }
    let class = source.classes.first().map_or("", |found| &found.class.name);
    let is_script = !file.module.is_empty() && file.inner().starts_with("Setup/");
    data_keys(tokens, record);
    for (at, token) in tokens.all.iter().enumerate() {
        let (name, offset) = (token.text, token.offset);
        match (token.sort, tokens.code(at + 1)) {
            (Sort::Text, _) if is_script && names::is_identifier(name) => {
                let makes_tables = || text.contains("newTable") || text.contains("addColumn");
                let is_table = tokens.code(at.wrapping_sub(2)).contains("Table");
                if (is_table || tokens.before(at) == "=") && makes_tables() {
                    record.add(Kind::Table, name, "open", offset);
                }
            }
            (Sort::Text, _) if name.contains('/') && names::is_setting(name) => {
                let is_saved = is_script || tokens.code(at.wrapping_sub(2)).starts_with("save");
                record.add(Kind::SettingInCode, name, if is_saved { "saved" } else { "" }, offset);
            }
            (Sort::Name, "(") if name == "dispatch" => dispatch(&source, at + 1, class, record),
            (Sort::Name, "(") if matches!(name, "saveConfig" | "save") => {
                let is_computed =
                    tokens.list(at + 1).first().is_some_and(|path| tokens.text(path).is_none());
                let has_writer = || text.contains(r"Config\Storage\Writer");
                if is_computed && tokens.before(at) == "->" && (name != "save" || has_writer()) {
                    record.add(Kind::SavesSettings, file.module, "", offset);
                }
            }
            (Sort::Name, "(") if name == "class_alias" => {
                let alias = tokens.list(at + 1).get(1).map(|part| *tokens.at(part.start));
                let alias = alias.map(|alias| match alias.sort {
                    Sort::Name => source.resolve(alias.text),
                    _ => alias.text.replace("\\\\", "\\").trim_start_matches('\\').into(),
                });
                record.add(Kind::Word, &alias.unwrap_or_default(), "", offset);
            }
            (Sort::Name, "(") if NAMING.contains(&name) || name.contains("Handle") => {
                words(tokens, at + 1..tokens.after(at + 1), record);
            }
            (Sort::Name | Sort::Variable, "=" | "[") => {
                if holds(name, "handle") || holds(name, "layout") {
                    words(tokens, at..tokens.until(at, &[";", "{"]), record);
                } else if holds(name, "event") && tokens.is(at + 1, "=") {
                    let value = pattern(&source, at + 2..tokens.until(at, &[";", ","]));
                    if holds(name, "prefix") {
                        record.add(Kind::EventPrefix, &value, class, offset);
                    } else if !holds(name, "object") && value.contains('_') {
                        event(&value, "*", "", offset, record);
                    }
                }
            }
            _ => {}
        }
    }
}

fn data_keys(tokens: &Tokens, record: &mut Record) {
    let is_plain = |key: &str| key.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    let keys = tokens.all.iter().filter_map(|token| match token.sort {
        Sort::Name => token.text.strip_prefix("set").map(names::snake),
        Sort::Text if token.text.contains('_') && is_plain(token.text) => Some(token.text.into()),
        _ => None,
    });
    let keys: BTreeSet<String> = keys.filter(|key| key.contains('_')).collect();
    keys.iter().for_each(|key| record.add(Kind::DataKey, key, "", 0));
}

fn words(tokens: &Tokens, range: Range<usize>, record: &mut Record) {
    for (at, token) in range.map(|at| (at, tokens.at(at))) {
        let word = match token.sort {
            Sort::Text if tokens.is(at + 1, ".") => format!("{}*", token.text),
            Sort::Text => token.text.replace("%s", "*"),
            Sort::Woven => unweave(token.text),
            _ => continue,
        };
        if word.len() > 3 && !word.contains([' ', '/', '\\']) {
            record.add(Kind::Word, &word, "", token.offset);
        }
    }
}

/// A string with `*` in place of each variable in it.
fn unweave(text: &str) -> String {
    let Some(start) = text.find(['$', '{']) else { return text.into() };
    let rest = &text[start + 1..];
    let end = match text[start..].starts_with('{') || rest.starts_with('{') {
        true => rest.find('}').map(|end| end + 1),
        false => rest.find(|c: char| !c.is_alphanumeric() && !"_->".contains(c)),
    };
    format!("{}*{}", &text[..start], unweave(&rest[end.unwrap_or(rest.len())..]))
}

/// What an expression may come to, with `*` for each part that is not spelt out.
fn pattern(source: &Source, range: Range<usize>) -> String {
    let (tokens, mut at, mut found) = (&source.tokens, range.start, String::new());
    while at < range.end {
        let (token, end) = (tokens.at(at), tokens.until(at, &["."]).clamp(at, range.end));
        let constant = || {
            let mut constants = source.classes.iter().flat_map(|found| &found.class.constants);
            let constant = constants.find(|constant| constant.name == tokens.code(at + 2))?;
            Some(&*constant.value).filter(|value| end == at + 3 && !value.is_empty())
        };
        match token.sort {
            Sort::Text if end == at + 1 => found += token.text,
            Sort::Woven => found += &unweave(token.text),
            Sort::Name if token.text == "sprintf" && tokens.at(at + 2).sort == Sort::Text => {
                found += &tokens.at(at + 2).text.replace("%s", "*").replace("%d", "*");
            }
            Sort::Name if matches!(token.text, "self" | "static") => {
                found += constant().unwrap_or("*")
            }
            _ => found.push('*'),
        }
        at = end + 1;
    }
    found.replace("**", "*")
}

fn event(name: &str, keys: &str, class: &str, offset: usize, record: &mut Record) {
    if !name.contains('*') {
        record.add(Kind::Event, name, keys, offset);
    } else if name.bytes().filter(u8::is_ascii_alphabetic).count() > 3 {
        record.add(Kind::ComposedEvent, name, &format!("{keys}|{class}"), offset);
    }
}

fn dispatch(source: &Source, open: usize, class: &str, record: &mut Record) {
    let (tokens, arguments) = (&source.tokens, source.tokens.list(open));
    let Some(name) = arguments.first().filter(|_| tokens.before(open - 1) == "->") else { return };
    let keys = arguments.get(1).map(|data| keys(tokens, data.clone())).unwrap_or_default();
    let is_prefixed = tokens.is(name.start + 2, "_eventPrefix") && tokens.is(name.start, "$this");
    let class = if is_prefixed { class } else { "" };
    event(&pattern(source, name.clone()), &keys, class, tokens.at(open).offset, record);
}

/// The keys of an event's data. `@` stands for the key that the model names in `$_eventObject`.
fn keys(tokens: &Tokens, data: Range<usize>) -> String {
    let open = data.start + usize::from(tokens.is(data.start, "array"));
    if tokens.is(data.start + 2, "_getEventData") {
        return "data_object, @".into();
    } else if !matches!(tokens.code(open), "[" | "(") || tokens.after(open) != data.end {
        return "*".into();
    }
    let key = |item: Range<usize>| match tokens
        .text(&(item.start..tokens.until(item.start, &["=>", ","])))
    {
        Some(key) => key,
        None if tokens.is(item.start + 2, "_eventObject") => "@",
        None => "*",
    };
    tokens.list(open).into_iter().map(key).collect::<Vec<_>>().join(", ")
}
