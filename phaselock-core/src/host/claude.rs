//! Claude Code.

use serde_json::{Value, json};

use super::{Payload, Protocol, Wiring};
use crate::{
    Reply,
    hook::{Event, Moment, Moment::*, Tool, Verdict},
};

pub const EVENTS: &[(&str, Moment)] = &[
    ("SessionStart", Start),
    ("UserPromptSubmit", Prompt),
    ("PreToolUse", Before),
    ("PostToolUse", After),
    ("SubagentStart", Start),
    ("Stop", Stop),
    ("SubagentStop", End),
    ("PostToolUseFailure", After),
    ("PreCompact", Compaction),
    ("PostCompact", Compaction),
    ("SessionEnd", End),
];

pub const WIRING: Wiring = Wiring {
    file: ".claude/settings.json",
    user_file: Some(".claude/settings.json"),
    replaced_by: None,
    signs: &[".claude", "CLAUDE.md"],
    is_wrapped: true,
    is_versioned: false,
    events: 8,
    entry,
    names_event: false,
    sample: |path| json!({"hook_event_name": "PreToolUse", "cwd": "", "tool_name": "Write", "tool_input": {"file_path": path}}),
    rule_file: None,
    person_must: Some("restart Claude Code if it is running, so that it loads the hooks"),
};

pub const PROTOCOL: Protocol = Protocol {
    name: "claude",
    events: EVENTS,
    read,
    reply,
    takes_context: &[Start, Prompt, After],
    wiring: Some(WIRING),
};

fn entry(moment: Moment, command: String) -> Value {
    let mut group = json!({"hooks": [{"type": "command", "command": command, "timeout": 60}]});
    if moment == Before {
        group["hooks"][0]["onFailure"] = "block".into();
    }
    if matches!(moment, Before | After) {
        group["matcher"] = "*".into();
    }
    group
}

fn read(payload: &Payload, name: &str, moment: Moment) -> Result<Event, String> {
    let mut event = payload.event(name, moment)?;
    if name == "PostToolUse" && payload.tool_name().is_some_and(|tool| tool == "ExitPlanMode") {
        let plan_in = |key| Some(payload.value(&[key]).ok()?["plan"].as_str()?.to_owned());
        event.tool = plan_in("tool_response")
            .or_else(|| plan_in("tool_input"))
            .map_or(Tool::Inert, Tool::PlanAccepted);
    } else if event.text.trim_start().starts_with("<task-notification>") {
        event.text.clear();
    }
    Ok(event)
}

pub fn shape(event: &str, verdict: Verdict) -> Value {
    match verdict {
        Verdict::None => json!({}),
        Verdict::Deny(reason) => {
            json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}})
        }
        Verdict::Context(text) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
        }
        Verdict::BlockStop(reason) => json!({"decision": "block", "reason": reason}),
    }
}

pub fn reply(event: &str, verdict: Verdict) -> Reply {
    Reply::json(&shape(event, verdict))
}
