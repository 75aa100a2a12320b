//! Claude Code.

use serde_json::{Value, json};

use super::{
    Entry, Event, Instructions, Moment, Moment::*, Payload, Protocol, Reply, Tool, Tools,
    Transcripts, Verdict, Wiring,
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

pub const PROTOCOL: Protocol = Protocol {
    name: "claude",
    events: EVENTS,
    read,
    reply,
    tools: Tools {
        shells: "bash powershell monitor",
        writers: "write edit multiedit notebookedit",
        readers: "read notebookread grep glob ls lsp",
        inert: "agent task sendmessage todowrite todoread taskcreate taskupdate tasklist taskget \
            taskoutput taskstop bashoutput killshell webfetch websearch askuserquestion \
            enterplanmode exitplanmode schedulewakeup skill toolsearch",
        ..Tools::NONE
    },
    waits_in_background: true,
    program: Some("claude"),
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    always_names_project: true,
    settings: &[".claude/settings.json", ".claude/settings.local.json"],
    placeholders: &[
        ".bashrc",
        ".bash_profile",
        ".zshrc",
        ".zprofile",
        ".profile",
        ".gitconfig",
        ".gitmodules",
        ".ripgreprc",
        ".mcp.json",
        ".idea",
        ".vscode",
        ".claude/agents",
        ".claude/commands",
        ".claude/hooks",
        ".claude/skills",
    ],
    excludes_below: Some(".claude/"),
    switches_hooks_off: |settings| settings["disableAllHooks"] == true,
    transcripts: Some(Transcripts {
        folder: ".claude/projects",
        typed_prompt,
        project_of: |_| None,
    }),
    instructions: Instructions {
        files: &["CLAUDE.md", ".claude/CLAUDE.md", "**/CLAUDE.md", ".claude/rules/**/*.md"],
        fallback: Some(("AGENTS.md", &["CLAUDE.md", ".claude/CLAUDE.md"])),
        follows_imports: true,
    },
    wiring: Some(Wiring {
        file: ".claude/settings.json",
        local_file: Some(".claude/settings.local.json"),
        user_file: Some(".claude/settings.json"),
        signs: &[".claude", "CLAUDE.md"],
        wired_events: 8,
        entry,
        sample: |path| {
            let input = json!({"file_path": path});
            json!({"hook_event_name": "PreToolUse", "cwd": "", "tool_name": "Write",
                "tool_input": input})
        },
        person_must: Some("restart Claude Code if it is running, so that it loads the hooks"),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};

fn typed_prompt(record: &Value) -> Option<&Value> {
    let is_from_host =
        ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|flag| record[flag] == true);
    record.pointer("/message/content").filter(|_| record["type"] == "user" && !is_from_host)
}

/// One entry of an event's list of hooks, in Claude Code's settings.
pub fn entry(Entry { moment, command, timeout, is_in_background }: Entry) -> Value {
    let mut group = json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
    if is_in_background {
        group["hooks"][0]["asyncRewake"] = true.into();
    }
    if moment == Before {
        group["hooks"][0]["onFailure"] = "block".into();
    }
    if matches!(moment, Before | After) {
        group["matcher"] = "*".into();
    }
    group
}

/// Reads a payload in Claude Code's format, which several other hosts share.
pub fn read(payload: &Payload, name: &str, moment: Moment) -> Result<Event, String> {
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

/// The JSON that Claude Code expects for a verdict.
pub fn shape(event: &str, verdict: Verdict) -> Value {
    match verdict {
        Verdict::None => json!({}),
        Verdict::Deny(reason) => {
            json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }})
        }
        Verdict::Context(text) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
        }
        Verdict::BlockStop(reason) | Verdict::Wake(reason) => {
            json!({"decision": "block", "reason": reason})
        }
    }
}

pub fn reply(event: &str, verdict: Verdict) -> Reply {
    match verdict {
        Verdict::Wake(text) => Reply::blocking(text),
        verdict => Reply::json(&shape(event, verdict)),
    }
}
