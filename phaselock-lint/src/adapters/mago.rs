//! Mago's linter, for PHP. It needs no PHP itself.

use serde_json::Value;

use crate::{Finding, adapter::*, controls::Controls, process::Output};

const CONFIGS: &[&str] = &[
    "mago.toml",
    "mago.yaml",
    "mago.yml",
    "mago.json",
    "mago.dist.toml",
    "mago.dist.yaml",
    "mago.dist.yml",
    "mago.dist.json",
];

pub(super) const ADAPTER: Adapter = Adapter {
    name: "mago",
    program: "mago",
    extensions: &["php"],
    configs: CONFIGS,
    needs_config: true,
    bins: &["vendor/bin"],
    input: Input::Files,
    arguments: |call| Call::with("lint --reporting-format json", call.files),
    read,
    unused: &["no-redundant-use"],
    is_syntax_error: |finding| finding.tool.starts_with("mago") && finding.rule == "parse",
    controls: Controls {
        languages: &["php"],
        suppressions: &["@mago-ignore", "@mago-expect"],
        settings_files: CONFIGS,
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let Some(report) = json_in(&output.stdout, |v| v["issues"].is_array()) else {
        let has_no_files = output.code == Some(0) && output.stderr.contains("No files found to");
        return if has_no_files { Some(Reading::Skipped) } else { Reading::of(Vec::new(), output) };
    };
    Reading::of(items(&report["issues"]).filter_map(read_issue).collect(), output)
}

/// Mago counts lines from zero, and gives no column.
fn read_issue(issue: &Value) -> Option<Finding> {
    let primary = items(&issue["annotations"]).find(|note| note["kind"] == "Primary");
    let span = &primary.or(issue["annotations"].get(0))?["span"];
    let path = span["file_id"]["path"].as_str().unwrap_or(text(&span["file_id"]["name"]));
    let rule = issue["code"].as_str().unwrap_or("mago");
    let found = finding(rule, issue["level"] == "Error", path, &issue["message"]);
    Some(found.at(number(&span["start"]["line"]) + 1, 1))
}
