//! Gemini CLI. Its `PreCompress` event is not used: that fires before every request, whether or not
//! a compaction follows.

use serde_json::json;

use super::{
    Event, Instructions, Launch, Moment, Moment::*, Payload, Protocol, Reply, Tools, Transcripts,
    Verdict, Wiring, claude,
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
    tools: Tools {
        shells: "runshellcommand",
        writers: "writefile replace",
        readers: "readfile readmanyfiles listdirectory searchfilecontent glob",
        inert: "invokeagent completetask writetodos googlewebsearch webfetch askuser activateskill",
        ..Tools::NONE
    },
    program: Some("gemini"),
    settings: &[".gemini/settings.json"],
    switches_hooks_off: |settings| settings["hooksConfig"]["enabled"] == false,
    transcripts: Some(Transcripts {
        folder: ".gemini/tmp",
        typed_prompt: |record| record.get("content").filter(|_| record["type"] == "user"),
        project_of: |file| {
            let root =
                crate::sys::files::read_source(&file.ancestors().nth(2)?.join(".project_root"));
            Some(root?.trim().into())
        },
    }),
    instructions: Instructions {
        files: &["GEMINI.md", "**/GEMINI.md"],
        follows_imports: true,
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".gemini/settings.json",
        user_file: Some(".gemini/settings.json"),
        signs: &[".gemini", "GEMINI.md"],
        wired_events: 5,
        shell: "bash",
        launch: Launch::Expanded,
        entry: |it| {
            let hook =
                json!({"type": "command", "command": it.command, "timeout": it.timeout * 1000});
            json!({"hooks": [hook]})
        },
        sample: |path| {
            json!({"hook_event_name": "BeforeTool", "tool_name": "write_file",
                "tool_input": {"file_path": path}})
        },
        person_must: Some("trust the folder in Gemini CLI, and confirm its notice about new hooks"),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};

fn read(payload: &Payload, name: &str, moment: Moment) -> Result<Event, String> {
    let mut event = payload.event(name, moment)?;
    // Gemini puts the context from the session's start in front of the prompt.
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
    // Gemini rewrites `<` and `>` as HTML entities, so the findings spell them as JSON escapes.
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
