//! Codex CLI. It uses Claude Code's events and replies, and ignores a reply with any further key.

use serde_json::json;

use super::{Instructions, Protocol, Tools, Transcripts, Wiring, claude};

pub const PROTOCOL: Protocol = Protocol {
    name: "codex",
    events: claude::EVENTS,
    read: claude::read,
    reply: claude::reply,
    tools: Tools {
        shells: "shell execcommand localshell",
        writers: "applypatch",
        readers: "viewimage",
        inert: "spawnagent waitagent closeagent sendinput updateplan",
        ..Tools::NONE
    },
    program: Some("codex"),
    settings: &[".codex/config.toml", ".codex/hooks.json"],
    transcripts: Some(Transcripts {
        folder: ".codex/sessions",
        typed_prompt: |record| {
            let is_typed = record["type"] == "response_item" && record["payload"]["role"] == "user";
            is_typed.then(|| &record["payload"]["content"])
        },
        project_of: |_| None,
    }),
    instructions: Instructions {
        files: &["AGENTS.override.md"],
        fallback: Some(("AGENTS.md", &["AGENTS.override.md"])),
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".codex/hooks.json",
        user_file: Some(".codex/hooks.json"),
        signs: &[".codex"],
        wired_events: 7,
        entry: claude::entry,
        sample: |path| {
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n+\n*** End Patch");
            json!({"hook_event_name": "PreToolUse", "tool_name": "apply_patch",
                "tool_input": {"command": patch}})
        },
        person_must: Some(
            "trust the hooks with /hooks in Codex, and again whenever they change; \
             until then Codex skips them silently",
        ),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};
