//! A payload's fields. Each is parsed on demand, so a fault in an unused field does no harm.

use std::collections::HashMap;

use serde_json::{Value, value::RawValue};

use super::{Event, Moment, Start, tools};

#[derive(Default)]
pub struct Payload<'a>(HashMap<String, &'a RawValue>);

impl<'a> Payload<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        serde_json::from_str(text)
            .map(Self)
            .map_err(|error| format!("it is not a JSON object ({error})"))
    }

    /// Picks the fields that name the event, the tool and the host out of a payload that does not
    /// parse, so that the reply can still take the right shape.
    pub fn salvage(text: &'a str) -> Self {
        let field = |key: &str| {
            let rest = text.split_once(&format!("\"{key}\""))?.1.trim_start().strip_prefix(':')?;
            Some((
                key.to_owned(),
                serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?,
            ))
        };
        Self(
            [
                "hook_event_name",
                "agent_action_name",
                "tool_name",
                "toolName",
                "cursor_version",
                "timestamp",
            ]
            .into_iter()
            .filter_map(field)
            .collect(),
        )
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// The value of the first of these keys that holds non-empty text.
    pub fn text(&self, keys: &[&str]) -> Option<String> {
        keys.iter()
            .filter_map(|key| serde_json::from_str::<String>(self.0.get(*key)?.get()).ok())
            .find(|text| !text.is_empty())
    }

    /// The value of the first of these keys that is present, or null.
    pub fn value(&self, keys: &[&str]) -> Result<Value, String> {
        let Some((key, raw)) = keys.iter().find_map(|key| self.0.get_key_value(*key)) else {
            return Ok(Value::Null);
        };
        serde_json::from_str(raw.get()).map_err(|error| match error.to_string() {
            fault if fault.starts_with("recursion") => {
                format!("`{key}` is over the depth limit of 128 levels")
            }
            fault => format!("`{key}` cannot be read ({fault})"),
        })
    }

    pub fn tool_name(&self) -> Option<String> {
        self.text(&["tool_name", "toolName"])
    }

    /// Whether the payload names a tool that is known not to write.
    pub fn is_harmless(&self) -> bool {
        self.tool_name().is_some_and(|name| tools::cannot_write(&name))
    }

    /// Reads all of the event except its tool, trying each field name that hosts use.
    pub fn outline(&self, moment: Moment) -> Event {
        let first_root =
            || Some(self.value(&["workspace_roots"]).ok()?.get(0)?.as_str()?.to_owned());
        Event {
            moment,
            // A subagent's id comes first, because a subagent has a context of its own.
            conversation: self
                .text(&[
                    "agent_id",
                    "agentId",
                    "conversation_id",
                    "session_id",
                    "sessionId",
                    "trajectory_id",
                    "session",
                ])
                .unwrap_or_default(),
            is_subagent: self.text(&["agent_id", "agentId"]).is_some(),
            session: self.text(&["session_id", "sessionId", "session"]).unwrap_or_default(),
            call: self.text(&["tool_use_id", "call"]),
            cwd: self.text(&["cwd"]).or_else(first_root),
            text: self.text(&["prompt"]).filter(|_| moment == Moment::Prompt).unwrap_or_default(),
            start: match self.text(&["source"]).as_deref() {
                Some("compact" | "clear") => Start::Wiped,
                Some("resume") => Start::Resumed,
                _ => Start::Fresh,
            },
            tool: Default::default(),
        }
    }

    /// Reads the whole event from a payload in the shape that most hosts share.
    pub fn event(&self, name: &str, moment: Moment) -> Result<Event, String> {
        let mut event = self.outline(moment);
        if matches!(moment, Moment::Before | Moment::After) {
            let tool = self.tool_name().ok_or("it names no tool")?;
            event.tool = match self.value(&["tool_input", "toolArgs"]) {
                Err(_) if tools::cannot_write(&tool) => Default::default(),
                input => tools::classify(&tool, input?)?,
            };
            if name.ends_with("Failure") {
                event.tool = event.tool.failed();
            }
        }
        Ok(event)
    }
}
