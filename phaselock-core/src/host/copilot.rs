//! GitHub Copilot. It uses Claude Code's event names in two cases: when it runs in VS Code, and
//! when the hook comes from Claude Code's settings.

use serde_json::json;

use super::{
    Instructions, Moment::*, Payload, Protocol, Reply, Tools, Transcripts, Verdict, Wiring, claude,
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
    reply,
    guess_event,
    tools: Tools {
        shells: "bash runinterminal",
        writers: "create edit createfile editnotebookfile strreplaceeditor replacestringinfile \
            multireplacestringinfile inserteditintofile editfiles applypatch",
        readers: "view rg glob readfile listdir grepsearch filesearch semanticsearch",
        inert: "task runsubagent readagent listagents updatetodo readbash stopbash reportintent",
        ..Tools::NONE
    },
    program: Some("copilot"),
    sent_as_claude: |payload| payload.has("timestamp"),
    announcing_variable: Some("COPILOT_PROJECT_DIR"),
    settings: &[
        ".github/hooks/phaselock.json",
        ".github/hooks/",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
        ".copilot/hooks/",
    ],
    transcripts: Some(Transcripts {
        folder: ".copilot/session-state",
        typed_prompt: |record| {
            (record["type"] == "user.message").then(|| &record["data"]["content"])
        },
        project_of: |_| None,
    }),
    instructions: Instructions {
        files: &[
            "AGENTS.md",
            "CLAUDE.md",
            "GEMINI.md",
            ".github/copilot-instructions.md",
            ".github/instructions/**/*.instructions.md",
            ".claude/rules/**/*.md",
        ],
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".github/hooks/phaselock.json",
        user_file: Some(".copilot/hooks/phaselock.json"),
        signs: &[".github/copilot-instructions.md", ".github/hooks", ".github/copilot"],
        is_versioned: true,
        wired_events: 8,
        entry: |it| json!({"type": "command", "command": it.command, "timeoutSec": it.timeout}),
        names_event: true,
        shell: "bash",
        // Copilot drops the reason of a hook that exits with 2, so the denial is printed as JSON.
        printed_denial: Some(
            |reason| json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        ),
        sample: |path| json!({"toolName": "create", "toolArgs": {"path": path}}),
        person_must: Some("trust the folder in Copilot"),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};

/// Guesses the event from the payload's keys. Copilot's payloads do not name their event, and a
/// hand-written hook command may not name it either.
fn guess_event(payload: &Payload) -> Option<String> {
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
