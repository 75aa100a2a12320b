//! Adds and removes our hooks in a host's JSON settings, keeping all else: comments and order too.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::hook_command::{self, Scope};
use crate::host::{
    Entry, Host, Moment, Wiring,
    settings::{self, WAIT_FLAG},
};

/// How long a host lets a hook run, in seconds.
const TIMEOUT: u64 = 60;

/// How long a stop hook waits for a decision, in seconds.
const LONGEST_WAIT: u64 = 4 * 3600;

/// Gives each unedited hook of an earlier release today's command, and the keys that it lacks. What
/// a team has set beside the command, such as a time-out, stays.
fn upgrade(host: Host, wiring: &Wiring, scope: Scope, event: (&str, Moment), list: &CstArray) {
    for hook in list.elements().iter().filter_map(|entry| entry.as_object()) {
        if let Some(inner) = hook.array_value("hooks") {
            upgrade(host, wiring, scope, event, &inner);
        }
        let present = hook.to_serde_value().unwrap_or_default();
        let command = present["command"].as_str().unwrap_or_default();
        let Some(arguments) = hook_command::earlier_arguments(host, command) else { continue };
        let command = hook_command::text(host, scope, event, arguments);
        let entry = Entry { moment: event.1, command, timeout: TIMEOUT, is_in_background: false };
        let fresh = (wiring.entry)(entry);
        for (key, value) in
            fresh.pointer("/hooks/0").unwrap_or(&fresh).as_object().into_iter().flatten()
        {
            match hook.get(key) {
                Some(property) if key == "command" => property.set_value(input(value.clone())),
                Some(_) => {}
                None => drop(hook.append(key, input(value.clone()))),
            }
        }
    }
}

/// The entries that an event's list lacks. An ordinary stop hook of ours that a waiting one
/// replaces is removed, unless a person has changed its command.
fn missing_entries(
    host: Host,
    wiring: &Wiring,
    scope: Scope,
    event: (&str, Moment),
    list: &CstArray,
) -> Vec<Entry> {
    let (protocol, (name, moment)) = (host.protocol(), event);
    let named = if wiring.names_event { format!(" {name}") } else { String::new() };
    let entry = |arguments: &str, timeout, is_in_background| {
        let command = hook_command::text(host, scope, event, arguments);
        Entry { moment, command, timeout, is_in_background }
    };
    let plain = entry(&named, TIMEOUT, false);
    let waits = format!("{named}{WAIT_FLAG}{LONGEST_WAIT}");
    let waiting = entry(&waits, LONGEST_WAIT + TIMEOUT, protocol.waits_in_background);
    let present = list.to_serde_value().unwrap_or_default();
    let ours = settings::our_commands(&present);
    let lacks = |waits: bool| ours.iter().all(|command| command.contains(WAIT_FLAG) != waits);
    if moment != Moment::Stop {
        Vec::from_iter(ours.is_empty().then_some(plain))
    } else if protocol.waits_in_background {
        lacks(false).then_some(plain).into_iter().chain(lacks(true).then_some(waiting)).collect()
    } else if ours.iter().all(|command| *command == plain.command) {
        remove_ours(list);
        vec![waiting]
    } else {
        Vec::new()
    }
}

/// Removes our hooks from an event's list, and says whether that emptied it.
fn remove_ours(list: &CstArray) -> bool {
    let count = list.elements().len();
    for entry in list.elements() {
        let is_ours = match entry.as_object().and_then(|group| group.array_value("hooks")) {
            Some(inner) => remove_ours(&inner),
            None => entry
                .to_serde_value()
                .is_some_and(|entry| !settings::our_commands(&entry).is_empty()),
        };
        if is_ours {
            entry.remove();
        }
    }
    count > 0 && list.elements().is_empty()
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            let mut fields: Vec<_> =
                fields.into_iter().map(|(key, value)| (key, input(value))).collect();
            fields.sort_by_key(|(key, _)| key != "matcher" && key != "type");
            CstInputValue::Object(fields)
        }
    }
}

/// Calls `change` with the settings' top object and their table of events. Gives the edited text,
/// and whether the settings are then empty.
fn edit(
    wiring: &Wiring,
    text: &str,
    change: impl FnOnce(&CstObject, &CstObject) -> std::result::Result<(), String>,
) -> std::result::Result<(String, bool), String> {
    let bare = text.trim_start_matches('\u{feff}');
    let options = settings::syntax();
    let root = CstRootNode::parse(bare, &options)
        .map_err(|error| format!("it is not valid JSON: {error}"))?;
    jsonc_parser::parse_to_serde_value::<Option<Value>>(bare, &options)
        .map_err(|error| format!("it is not valid JSON: {error}"))?;
    let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
    let events = if wiring.is_wrapped {
        top.object_value_or_create("hooks").ok_or("its `hooks` is not an object")?
    } else {
        top.clone()
    };
    change(&top, &events)?;
    let is_empty = top
        .properties()
        .iter()
        .all(|property| property.decoded_name().is_some_and(|name| name == "version"));
    Ok((format!("{}{root}", &text[..text.len() - bare.len()]), is_empty))
}

/// Gives the settings' text with a hook of ours added to each event that lacks one, and with
/// those of an earlier release upgraded.
pub fn wire(
    host: Host,
    wiring: &Wiring,
    scope: Scope,
    before: Option<&str>,
) -> std::result::Result<String, String> {
    if let Some(plugin) = wiring.plugin {
        return super::plugin::wire(plugin, scope, before);
    }
    let change = |top: &CstObject, events: &CstObject| {
        if wiring.is_versioned && top.get("version").is_none() {
            top.insert(0, "version", input(1.into()));
        }
        for (name, moment) in &host.protocol().events[..wiring.wired_events] {
            let list =
                events.array_value_or_create(name).ok_or(format!("its `{name}` is not a list"))?;
            upgrade(host, wiring, scope, (name, *moment), &list);
            for entry in missing_entries(host, wiring, scope, (name, *moment), &list) {
                // Prettier opens every container around a value that spans lines.
                top.ensure_multiline();
                events.ensure_multiline();
                list.ensure_multiline();
                list.append(input((wiring.entry)(entry)));
            }
        }
        Ok(())
    };
    Ok(edit(wiring, before.unwrap_or("{}\n"), change)?.0)
}

/// Gives the settings' text without our hooks, or `None` if nothing else is in the file.
pub fn unwire(wiring: &Wiring, text: &str) -> std::result::Result<Option<String>, String> {
    if wiring.plugin.is_some() {
        return Ok(None);
    }
    let (text, is_empty) = edit(wiring, text, |top, events| {
        events
            .properties()
            .into_iter()
            .filter(|event| event.array_value().is_some_and(|list| remove_ours(&list)))
            .for_each(|event| event.remove());
        top.get("hooks")
            .filter(|_| wiring.is_wrapped && events.properties().is_empty())
            .into_iter()
            .for_each(|hooks| hooks.remove());
        Ok(())
    })?;
    Ok((!is_empty || text.contains("//") || text.contains("/*")).then_some(text))
}
