//! Ruff, for Python.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "ruff",
    program: "ruff",
    extensions: &["py", "pyi"],
    configs: &[".ruff.toml", "ruff.toml"],
    config_sections: &[("pyproject.toml", "[tool.ruff")],
    bins: &[".venv/bin", "venv/bin"],
    // A config can turn on fixing in two ways, and each has its own flag.
    arguments: |call| {
        let flags = "check --output-format=json --no-fix --no-fix-only --no-cache --force-exclude";
        // A project without a config never chose Ruff's many default rules, so it gets a few.
        let rules = if call.config.is_some() { "" } else { "--select E4,E7,E9,F" };
        Call::with(&format!("{flags} {rules}"), call.files_or(&["--stdin-filename", "{}", "-"]))
    },
    read,
    unused: &["F401", "F841", "I001", "ARG"],
    // This variable would send the report to a file instead of stdout.
    environment: &[("RUFF_OUTPUT_FILE", None)],
    controls: Controls {
        languages: &["python"],
        suppressions: &["#noqa", "#ruff:noqa", "#ruff:disable", "#ruff:ignore"],
        settings_files: &["ruff.toml", ".ruff.toml"],
        likely_settings_files: &["*ruff.toml"],
        shared_files: &["pyproject.toml"],
        shared_sections: &["ruff"],
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let report =
        json_in(&output.stdout, |v| v.is_array() && items(v).all(|i| i["filename"].is_string()))?;
    if output.stderr.contains("No Python files found") {
        return Some(Reading::Skipped);
    } else if output.stderr.contains("Failed to lint") {
        return None;
    }
    let findings = items(&report).map(|item| {
        let code = item["code"].as_str().unwrap_or("invalid-syntax");
        finding(code, item["severity"] != "warning", text(&item["filename"]), &item["message"])
            .at(number(&item["location"]["row"]), number(&item["location"]["column"]))
    });
    Reading::of(findings.collect(), output)
}
