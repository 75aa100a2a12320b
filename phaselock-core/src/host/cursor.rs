//! Cursor.

use serde_json::{Value, json};

use super::{
    Entry, Event, Instructions, Launch, Moment, Moment::*, Payload, Protocol, Reply, Tools,
    Verdict, Wiring, tools,
};

pub const PROTOCOL: Protocol = Protocol {
    name: "cursor",
    events: &[
        ("sessionStart", Start),
        ("beforeSubmitPrompt", Prompt),
        ("preToolUse", Before),
        ("postToolUse", After),
        ("postToolUseFailure", After),
        ("preCompact", Compaction),
        ("stop", Stop),
        ("beforeShellExecution", Before),
        ("afterShellExecution", After),
        ("beforeMCPExecution", Before),
        ("afterMCPExecution", After),
    ],
    read,
    reply,
    tools: Tools {
        shells: "shell",
        writers: "write editfile editnotebook strreplace searchreplace",
        removers: "delete deletefile",
        readers: "read readfile grep list listdir codebasesearch readlints",
        inert: "task askquestion",
    },
    program: Some("cursor-agent"),
    marker_key: Some("cursor_version"),
    settings: &[".cursor/hooks.json"],
    instructions: Instructions {
        files: &[
            "AGENTS.md",
            "**/AGENTS.md",
            "CLAUDE.md",
            ".cursorrules",
            ".cursor/rules/**/*.mdc",
        ],
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".cursor/hooks.json",
        user_file: Some(".cursor/hooks.json"),
        signs: &[".cursor", ".cursorrules"],
        is_versioned: true,
        wired_events: 7,
        entry,
        launch: Launch::PayloadInText,
        sample: |path| {
            json!({"hook_event_name": "preToolUse", "tool_name": "Write",
                "tool_input": {"file_path": path}})
        },
        rule_file: Some((".cursor/rules/phaselock.mdc", "alwaysApply: true")),
        person_must: Some("trust the workspace in Cursor"),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};

fn entry(Entry { moment, command, timeout, .. }: Entry) -> Value {
    match moment {
        Before => json!({"command": command, "timeout": timeout, "failClosed": true}),
        // Each decision at a desk counts toward this limit. Other blocks have our own bound.
        Stop => json!({"command": command, "timeout": timeout, "loop_limit": 100}),
        _ => json!({"command": command, "timeout": timeout}),
    }
}

fn read(payload: &Payload, name: &str, moment: Moment) -> Result<Event, String> {
    if name.ends_with("ShellExecution") {
        Ok(Event {
            tool: tools::shell(&json!({"command": payload.text(&["command"])}))?,
            ..payload.outline(moment)
        })
    } else if name.ends_with("MCPExecution") {
        Ok(Event {
            tool: tools::opaque(
                &payload.tool_name().unwrap_or_default(),
                &payload.value(&["tool_input"])?,
            ),
            ..payload.outline(moment)
        })
    } else if moment == Stop
        && payload.text(&["status"]).is_some_and(|status| status != "completed")
    {
        Ok(payload.outline(End))
    } else {
        payload.event(name, moment)
    }
}

fn reply(_: &str, verdict: Verdict) -> Reply {
    Reply::json(&match verdict {
        Verdict::None => json!({}),
        // Cursor's docs and its code disagree on which message the model reads, so both are set.
        Verdict::Deny(reason) => {
            json!({"permission": "deny", "user_message": reason, "agent_message": reason})
        }
        Verdict::Context(text) => json!({"additional_context": text}),
        Verdict::BlockStop(reason) | Verdict::Wake(reason) => json!({"followup_message": reason}),
    })
}
