//! What a tool does, by the names and arguments that the hosts give it.

use phaselock_gate::shell::agent_patch;
use serde_json::{Value, json};

use super::{Edit, FileEdit, Host, Replacement, Tool};

/// A host's tools, by what they do. Each field lists names separated by spaces, in lower case and
/// without underscores.
pub struct Tools {
    pub shells: &'static str,
    pub writers: &'static str,
    pub removers: &'static str,
    pub readers: &'static str,
    /// Tools that only talk, plan or delegate. Delegating is safe because each of a subagent's own
    /// calls reaches the hook.
    pub inert: &'static str,
}

impl Tools {
    pub const NONE: Self = Self { shells: "", writers: "", removers: "", readers: "", inert: "" };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Shell,
    Writer,
    Remover,
    Reader,
    Inert,
}

const PATHS: &[&str] = &[
    "file_path",
    "path",
    "notebook_path",
    "filePath",
    "absolute_path",
    "target_file",
    "target_notebook",
];

fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

/// Looks a tool up in every host's lists, because hosts run one another's hook settings and borrow
/// one another's tools.
fn kind_of(name: &str) -> Option<Kind> {
    // As an opaque tool, our own `wait` would void the very decision that it waits for.
    let waits = ["mcp__phaselock__wait", "mcp_phaselock_wait", "phaselock-wait", "phaselock_wait"];
    if waits.contains(&name) {
        return Some(Kind::Inert);
    }
    let name = plain(name);
    let mut lists = Host::all().map(|host| &host.protocol().tools).flat_map(|tools| {
        [
            (tools.shells, Kind::Shell),
            (tools.writers, Kind::Writer),
            (tools.removers, Kind::Remover),
            (tools.readers, Kind::Reader),
            (tools.inert, Kind::Inert),
        ]
    });
    lists
        .find(|(names, _)| names.split_ascii_whitespace().any(|known| known == name))
        .map(|list| list.1)
}

pub fn cannot_write(name: &str) -> bool {
    matches!(kind_of(name), Some(Kind::Reader | Kind::Inert))
}

fn text(input: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| input[key].as_str()).map(str::to_owned)
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Works out what a tool call does, from the tool's name and its arguments.
pub fn classify(name: &str, input: Value) -> Result<Tool, String> {
    // Some hosts send the arguments as JSON inside a string.
    let input = input
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .filter(Value::is_object)
        .unwrap_or(input);
    let only_views = plain(name) == "strreplaceeditor" && input["command"] == "view";
    match if only_views { Some(Kind::Reader) } else { kind_of(name) } {
        // Claude Code's `Monitor` can listen to a WebSocket in place of running a command.
        Some(Kind::Shell)
            if input["ws"].is_object() && input["command"].is_null() && name == "Monitor" =>
        {
            Ok(Tool::Inert)
        }
        Some(Kind::Shell) => shell(&input),
        Some(Kind::Reader) => {
            let paths = strings(&input).into_iter().filter(|text| text.contains('/'));
            Ok(Tool::Read(paths.map(str::to_owned).chain(text(&input, PATHS)).collect()))
        }
        Some(Kind::Writer) => files(&input, false).map(Tool::Files),
        Some(Kind::Remover) => files(&input, true).map(Tool::Files),
        Some(Kind::Inert) => Ok(Tool::Inert),
        None => Ok(opaque(name, &input)),
    }
    .map(|tool| with_name(tool, name))
}

fn with_name(mut tool: Tool, given: &str) -> Tool {
    if let Tool::Shell { name, .. } = &mut tool {
        *name = given.to_lowercase();
    }
    tool
}

/// Reads the command and the folder from a shell tool's arguments.
pub fn shell(input: &Value) -> Result<Tool, String> {
    let quoted = |words: &Vec<Value>| {
        words
            .iter()
            .flat_map(strings)
            .map(|word| format!("'{}' ", word.replace('\'', r"'\''")))
            .collect()
    };
    let command = text(input, &["command", "cmd", "command_line"])
        .or_else(|| input["command"].as_array().map(quoted));
    let folder = text(input, &["cwd", "workdir", "dir_path", "directory"])
        .filter(|folder| !folder.is_empty());
    let command = command.ok_or("its command is missing, or is not text")?;
    let is_word_list = input["command"].is_array();
    Ok(Tool::Shell { command, folder, name: String::new(), is_word_list })
}

/// A tool that we do not know. If its name says that it writes, its absolute paths count as
/// writes. Its relative paths do not, since they may be on another machine.
pub fn opaque(name: &str, input: &Value) -> Tool {
    let action = name.rsplit("__").next().unwrap_or(name).to_lowercase();
    let is_writer = ["write_file", "edit_file", "move_file", "delete_file", "create_file"]
        .iter()
        .any(|verb| action.ends_with(verb));
    let paths =
        PATHS.iter().chain(&["source", "destination"]).filter_map(|key| input[key].as_str());
    let writes =
        paths.filter(|path| is_writer && path.starts_with('/')).map(str::to_owned).collect();
    Tool::Opaque { text: format!("{name} {}", strings(input).join(" ")), writes }
}

/// Reads the edits from a file tool's arguments: one file, several, or a patch.
pub fn files(input: &Value, removes: bool) -> Result<Vec<FileEdit>, String> {
    if let Some(path) = text(input, PATHS).filter(|path| !path.is_empty()) {
        return Ok(vec![FileEdit { edit: if removes { Edit::Remove } else { edit(input) }, path }]);
    }
    let parts = ["replacements", "files"].iter().find_map(|key| input[key].as_array());
    if let Some(parts) = parts.filter(|parts| !parts.is_empty()) {
        return Ok(parts
            .iter()
            .map(|part| match part {
                Value::String(path) => files(&json!({"path": path}), removes),
                part => files(part, removes),
            })
            .collect::<Result<Vec<_>, _>>()?
            .concat());
    }
    let patched = strings(input).into_iter().flat_map(agent_patch).map(|file| {
        let replacements = file
            .hunks
            .into_iter()
            .map(|(old, new)| Replacement { old, new, is_everywhere: false })
            .collect();
        let edit = if file.is_removed {
            Edit::Remove
        } else {
            Edit::Replace { source: file.source, replacements }
        };
        FileEdit { path: file.path, edit }
    });
    Some(patched.collect::<Vec<_>>())
        .filter(|files| !files.is_empty())
        .ok_or("it names no file to write".into())
}

fn edit(input: &Value) -> Edit {
    let replacement = |part: &Value| {
        let is_everywhere = part["replace_all"] == true
            || part["replaceAll"] == true
            || part["allow_multiple"] == true
            || part["expected_replacements"].as_u64() > Some(1);
        Some(Replacement {
            old: text(part, &["old_string", "old_str", "oldString"])?,
            new: text(part, &["new_string", "new_str", "newString"])?,
            is_everywhere,
        })
    };
    let parts = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    match (
        text(input, &["content", "contents", "file_text"]),
        parts.iter().map(replacement).collect(),
    ) {
        (Some(content), _) => Edit::Whole(content),
        (None, Some(replacements)) => Edit::Replace { source: text(input, PATHS), replacements },
        (None, None) => Edit::Unknown,
    }
}
