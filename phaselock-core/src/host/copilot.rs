//! GitHub Copilot. From Claude Code's settings, and in VS Code, it uses Claude's event names.

use serde_json::json;

use super::{Payload, Protocol, Wiring, claude};
use crate::{
    Reply,
    hook::{Moment::*, Verdict},
};

pub const PROTOCOL: Protocol = Protocol {
    name: "copilot",
    events: &[
        ("sessionStart", Start),
        ("userPromptSubmitted", Prompt),
        ("preToolUse", Before),
        ("postToolUse", After),
        ("postToolUseFailure", After),
        ("subagentStart", Start),
        ("preCompact", Compaction),
        ("agentStop", Stop),
        ("sessionEnd", End),
        ("SessionStart", Start),
        ("UserPromptSubmit", Prompt),
        ("PreToolUse", Before),
        ("PostToolUse", After),
        ("PostToolUseFailure", After),
        ("SubagentStart", Start),
        ("PreCompact", Compaction),
        ("Stop", Stop),
    ],
    read: |payload, name, moment| payload.event(name, moment),
    reply,
    takes_context: &[Start, Prompt, After],
    wiring: Some(Wiring {
        file: ".github/hooks/phaselock.json",
        user_file: Some(".copilot/hooks/phaselock.json"),
        signs: &[".github/copilot-instructions.md", ".github/hooks", ".github/copilot"],
        is_versioned: true,
        events: 8,
        entry: |_, command| json!({"type": "command", "command": command, "timeoutSec": 60}),
        names_event: true,
        sample: |path| json!({"toolName": "create", "toolArgs": {"path": path}}),
        person_must: Some("trust the folder in Copilot"),
        ..claude::WIRING
    }),
};

/// For a hook command that does not name its event.
pub fn guess_event(payload: &Payload) -> Option<String> {
    let signs = [
        ("toolResult", "postToolUse"),
        ("toolName", "preToolUse"),
        ("prompt", "userPromptSubmitted"),
        ("stop_hook_active", "agentStop"),
        ("source", "sessionStart"),
        ("sessionId", ""),
    ];
    signs.into_iter().find(|(key, _)| payload.has(key)).map(|(_, name)| name.to_owned())
}

fn reply(event: &str, verdict: Verdict) -> Reply {
    let mut shape = match (&verdict, event.starts_with(char::is_uppercase)) {
        (Verdict::Deny(reason), false) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (Verdict::Context(_), false) => json!({}),
        _ => claude::shape(event, verdict.clone()),
    };
    if let Verdict::Context(text) = verdict {
        shape["additionalContext"] = text.into();
    }
    Reply::json(&shape)
}
