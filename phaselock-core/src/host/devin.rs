//! Devin, the agent in Devin Desktop (once Windsurf) and the Devin CLI.

use serde_json::json;

use super::{Payload, Protocol, Wiring, claude};
use crate::{
    Reply,
    hook::{Moment::*, Verdict},
};

pub const PROTOCOL: Protocol = Protocol {
    name: "devin",
    // One name that it does not know voids the whole file.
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
    wiring: Some(Wiring {
        file: ".devin/hooks.v1.json",
        user_file: None,
        signs: &[".devin", ".windsurf", ".windsurfrules"],
        is_wrapped: false,
        events: 6,
        entry: |_, command| json!({"matcher": "", "hooks": [{"type": "command", "command": command, "timeout": 60}]}),
        sample: |path| json!({"hook_event_name": "PreToolUse", "tool_name": "write", "tool_input": {"file_path": path}}),
        person_must: Some("keep Devin out of Restricted Mode, which turns hooks off silently"),
        ..claude::WIRING
    }),
    ..claude::PROTOCOL
};

/// Its payloads name no folder, and its tools are in lower case.
pub fn sent(payload: &Payload) -> bool {
    let is_its_tool = |tool: String| {
        matches!(&*tool, "write" | "edit" | "exec" | "apply_patch" | "notebook_edit")
    };
    !payload.has("cwd")
        && (payload.tool_name().is_some_and(is_its_tool)
            || payload.text(&["hook_event_name"]).is_some_and(|name| name == "PostCompaction"))
}
