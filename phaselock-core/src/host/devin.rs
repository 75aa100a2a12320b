//! Devin, the agent in Devin Desktop (once Windsurf) and the Devin CLI.

use serde_json::json;

use super::{Instructions, Moment::*, Payload, Protocol, Reply, Tools, Verdict, Wiring, claude};

pub const PROTOCOL: Protocol = Protocol {
    name: "devin",
    // Devin ignores the whole settings file if it holds an event that Devin does not know.
    events: &[
        ("SessionStart", Start),
        ("UserPromptSubmit", Prompt),
        ("PreToolUse", Before),
        ("PostToolUse", After),
        ("PostCompaction", Compaction),
        ("Stop", Stop),
    ],
    reply: |event, verdict| match verdict {
        Verdict::Deny(reason) => Reply::json(&json!({"decision": "block", "reason": reason})),
        verdict => claude::reply(event, verdict),
    },
    read: claude::read,
    tools: Tools {
        shells: "exec",
        writers: "write edit applypatch notebookedit",
        readers: "read grep findfilebyname",
        ..Tools::NONE
    },
    program: Some("devin"),
    sent_as_claude,
    project_variable: Some("DEVIN_PROJECT_DIR"),
    announcing_variable: Some("DEVIN_PROJECT_DIR"),
    settings: &[".devin/hooks.v1.json", ".devin/config.json", ".devin/config.local.json"],
    user_settings: &[".config/devin/"],
    instructions: Instructions {
        files: &["AGENTS.md", "CLAUDE.md", ".devin/rules/*.md", ".windsurf/rules/*.md"],
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".devin/hooks.v1.json",
        signs: &[".devin", ".windsurf", ".windsurfrules"],
        is_wrapped: false,
        wired_events: 6,
        entry: |it| {
            let hook = json!({"type": "command", "command": it.command, "timeout": it.timeout});
            json!({"matcher": "", "hooks": [hook]})
        },
        sample: |path| {
            json!({"hook_event_name": "PreToolUse", "tool_name": "write",
                "tool_input": {"file_path": path}})
        },
        person_must: Some("keep Devin out of Restricted Mode, which turns hooks off silently"),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};

/// Recognises Devin's payloads: they have no `cwd`, and their tool names are in lower case.
fn sent_as_claude(payload: &Payload) -> bool {
    let is_its_tool = |tool: String| {
        matches!(&*tool, "write" | "edit" | "exec" | "apply_patch" | "notebook_edit")
    };
    !payload.has("cwd")
        && (payload.tool_name().is_some_and(is_its_tool)
            || payload.text(&["hook_event_name"]).is_some_and(|name| name == "PostCompaction"))
}
