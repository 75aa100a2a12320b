//! Phaselock's own event and reply, for any other tool. `docs/hosts.md` describes them.

use serde_json::json;

use super::{Event, Moment, Moment::*, Payload, Protocol, Reply, Verdict, tools};

pub const PROTOCOL: Protocol = Protocol {
    name: "generic",
    events: &[
        ("start", Start),
        ("compact", Compaction),
        ("prompt", Prompt),
        ("before", Before),
        ("after", After),
        ("stop", Stop),
        ("end", End),
    ],
    read,
    reply: |_, verdict| {
        Reply::json(&match verdict {
            Verdict::None => json!({}),
            Verdict::Deny(reason) => json!({"deny": reason}),
            Verdict::Context(text) => json!({"context": text}),
            Verdict::BlockStop(reason) | Verdict::Wake(reason) => json!({"continue": reason}),
        })
    },
    takes_context: &[Start, Compaction, Prompt, After],
    ..Protocol::DEFAULT
};

fn read(payload: &Payload, _: &str, moment: Moment) -> Result<Event, String> {
    let mut event = payload.outline(moment);
    if matches!(moment, Before | After) {
        let mut tool = payload.value(&["tool"])?;
        let kind = tool
            .as_object_mut()
            .and_then(|tool| tool.remove("kind"))
            .ok_or("it has no `tool.kind`")?;
        event.tool = match kind.as_str().unwrap_or_default() {
            kind @ ("write" | "delete" | "shell" | "read") => tools::classify(kind, tool)?,
            kind => tools::opaque(kind, &tool),
        };
    }
    Ok(event)
}
