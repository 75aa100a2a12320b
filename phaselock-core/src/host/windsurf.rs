//! Windsurf's Cascade agent. It reads only the exit status and stderr, and can only deny.

use serde_json::{Value, json};

use super::{
    Event, Instructions, Moment, Moment::*, Payload, Protocol, Reply, Tool, Verdict, Wiring, tools,
};

pub const PROTOCOL: Protocol = Protocol {
    name: "windsurf",
    events: &[
        ("pre_user_prompt", Prompt),
        ("pre_read_code", Before),
        ("pre_write_code", Before),
        ("post_write_code", After),
        ("pre_run_command", Before),
        ("post_run_command", After),
        ("pre_mcp_tool_use", Before),
        ("post_mcp_tool_use", After),
        ("post_cascade_response", End),
    ],
    read,
    reply,
    takes_context: &[],
    read_only_events: &["pre_read_code"],
    settings: &[".windsurf/hooks.json", ".devin/hooks.json"],
    user_settings: &[".codeium/windsurf/hooks.json"],
    instructions: Instructions {
        files: &["AGENTS.md", ".windsurfrules", ".windsurf/rules/*.md"],
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".windsurf/hooks.json",
        user_file: Some(".codeium/windsurf/hooks.json"),
        replaced_by: Some(".devin/hooks.json"),
        signs: &[".windsurf", ".windsurfrules"],
        wired_events: 9,
        entry: |entry| json!({"command": entry.command, "show_output": true}),
        no_opinion: "",
        shell: "bash",
        sample,
        rule_file: Some((".windsurf/rules/phaselock.md", "trigger: always_on")),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};

fn sample(path: &str) -> Value {
    json!({"agent_action_name": "pre_write_code", "tool_info": {"file_path": path}})
}

fn read(payload: &Payload, name: &str, moment: Moment) -> Result<Event, String> {
    let info = payload.value(&["tool_info"])?;
    let text = |key: &str| info[key].as_str().unwrap_or_default().to_owned();
    let tool = match name.split_once('_').map_or("", |(_, action)| action) {
        "write_code" => Tool::Files(tools::files(&info, false)?),
        "run_command" => tools::shell(&info)?,
        "mcp_tool_use" => tools::opaque(&text("mcp_tool_name"), &info["mcp_tool_arguments"]),
        "read_code" => Tool::Read(vec![text("file_path")]),
        _ => Tool::Inert,
    };
    Ok(Event { tool, text: text("user_prompt"), ..payload.outline(moment) })
}

fn reply(event: &str, verdict: Verdict) -> Reply {
    match verdict {
        Verdict::Deny(text) => Reply::blocking(text),
        // After a tool has run, exit status 2 blocks nothing, but the agent sees no text without
        // it.
        Verdict::Context(text) if event.starts_with("post_") => Reply::blocking(text),
        // Cascade shows whatever a hook prints to the person.
        _ => Reply::default(),
    }
}
