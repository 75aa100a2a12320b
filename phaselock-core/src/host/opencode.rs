//! OpenCode. It has no command hooks, so `init` writes a plugin that passes its events on.

use serde_json::json;

use super::{Instructions, Moment::*, Protocol, Tools, Wiring, generic};

pub const PROTOCOL: Protocol = Protocol {
    name: "opencode",
    events: &[
        ("session.created", Start),
        ("chat.message", Prompt),
        ("tool.execute.before", Before),
        ("tool.execute.after", After),
        ("session.compacted", Compaction),
        ("session.idle", Stop),
    ],
    reply: generic::PROTOCOL.reply,
    tools: Tools {
        shells: "bash",
        writers: "write edit applypatch",
        readers: "read glob grep",
        inert: "task todowrite webfetch websearch skill question",
        ..Tools::NONE
    },
    program: Some("opencode"),
    // Custom tools are loaded into the same process as plugins, so they can undo one.
    settings: &[
        "opencode.json",
        "opencode.jsonc",
        ".opencode/plugins/phaselock.js",
        ".opencode/plugin/",
        ".opencode/plugins/",
        ".opencode/tool/",
        ".opencode/tools/",
    ],
    user_settings: &[
        ".config/opencode/config.json",
        ".config/opencode/opencode.json",
        ".config/opencode/opencode.jsonc",
        ".config/opencode/plugins/phaselock.js",
        ".config/opencode/plugin/",
        ".config/opencode/plugins/",
        ".config/opencode/tool/",
        ".config/opencode/tools/",
    ],
    instructions: Instructions {
        files: &["AGENTS.md"],
        fallback: Some(("CLAUDE.md", &["AGENTS.md"])),
        ..Instructions::NONE
    },
    wiring: Some(Wiring {
        file: ".opencode/plugins/phaselock.js",
        user_file: Some(".config/opencode/plugins/phaselock.js"),
        plugin: Some(include_str!("../../assets/opencode-plugin.js")),
        signs: &[".opencode", "opencode.json", "opencode.jsonc"],
        wired_events: 6,
        sample: |path| {
            json!({"hook_event_name": "tool.execute.before", "tool_name": "write",
                "tool_input": {"filePath": path}})
        },
        person_must: Some("restart OpenCode, and not use `--pure`, which skips plugins"),
        ..Wiring::DEFAULT
    }),
    ..Protocol::DEFAULT
};
