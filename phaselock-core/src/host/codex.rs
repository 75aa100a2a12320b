//! Codex CLI. It speaks as Claude Code does, and drops a denial that has one key more.

use serde_json::json;

use super::{Protocol, Wiring, claude};

pub const PROTOCOL: Protocol = Protocol {
    name: "codex",
    wiring: Some(Wiring {
        file: ".codex/hooks.json",
        user_file: Some(".codex/hooks.json"),
        signs: &[".codex"],
        events: 7,
        sample: |path| {
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n+\n*** End Patch");
            json!({"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}})
        },
        person_must: Some(
            "trust the hooks with /hooks in Codex, and again whenever they change; until then Codex skips them silently",
        ),
        ..claude::WIRING
    }),
    ..claude::PROTOCOL
};
