//! Gemini CLI. Its `PreCompress` fires before every request, so it does not show a compaction.

use serde_json::json;

use super::{Payload, Protocol, Wiring, claude};
use crate::{
    Reply,
    hook::{Event, Moment, Moment::*, Verdict},
};

pub const PROTOCOL: Protocol = Protocol {
    name: "gemini",
    events: &[
        ("SessionStart", Start),
        ("BeforeAgent", Prompt),
        ("BeforeTool", Before),
        ("AfterTool", After),
        ("AfterAgent", Stop),
        ("SessionEnd", End),
    ],
    read,
    reply,
    takes_context: &[Start, Prompt, After],
    wiring: Some(Wiring {
        file: ".gemini/settings.json",
        user_file: Some(".gemini/settings.json"),
        signs: &[".gemini", "GEMINI.md"],
        events: 5,
        entry: |_, command| json!({"hooks": [{"type": "command", "command": command, "timeout": 60_000}]}),
        sample: |path| json!({"hook_event_name": "BeforeTool", "tool_name": "write_file", "tool_input": {"file_path": path}}),
        person_must: Some("trust the folder in Gemini CLI, and confirm its notice about new hooks"),
        ..claude::WIRING
    }),
};

fn read(payload: &Payload, name: &str, moment: Moment) -> Result<Event, String> {
    let mut event = payload.event(name, moment)?;
    // It puts the context from the session's start in front of the prompt.
    if let Some((_, prompt)) = event
        .text
        .split_once("</hook_context>")
        .filter(|_| event.text.starts_with("<hook_context>"))
    {
        event.text = prompt.trim().to_owned();
    }
    Ok(event)
}

fn reply(event: &str, verdict: Verdict) -> Reply {
    // It turns angle brackets into entities, but leaves JSON's own escapes alone.
    let protect = |line: &str| {
        if line.starts_with("{\"findings\"") {
            line.replace('<', "\\u003c").replace('>', "\\u003e")
        } else {
            line.to_owned()
        }
    };
    match verdict {
        Verdict::Deny(reason) => Reply::json(&json!({"decision": "deny", "reason": reason})),
        Verdict::Context(text) => claude::reply(
            event,
            Verdict::Context(text.split_inclusive('\n').map(protect).collect()),
        ),
        verdict => claude::reply(event, verdict),
    }
}
