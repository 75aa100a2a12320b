//! Clippy, for Rust.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "clippy",
    program: "cargo",
    extensions: &["rs"],
    configs: &["Cargo.toml"],
    needs_config: true,
    input: Input::Project,
    leftovers: &["Cargo.lock"],
    arguments,
    read,
    unused: &["unused_", "dead_code"],
    missing: &["E0432", "E0433", "E0583"],
    controls: Controls {
        languages: &["rust"],
        suppressions: &["#[allow(", "#![allow(", "#[expect(", "#![expect(", ",allow("],
        settings_files: &["clippy.toml", ".clippy.toml"],
        likely_settings_files: &["*clippy.toml"],
        shared_files: &["Cargo.toml"],
        shared_sections: &["lints"],
    },
    ..Adapter::DEFAULT
};

/// Builds in a target folder of its own, so as not to wait for the lock of the agent's build.
fn arguments(call: &Call) -> Vec<String> {
    let has_lock = call.folder.ancestors().any(|folder| folder.join("Cargo.lock").exists());
    let rest = [call.cache].into_iter().chain(has_lock.then_some("--locked"));
    Call::with("clippy --offline --quiet --all-targets --message-format=json --target-dir", rest)
}

fn read(output: &Output) -> Option<Reading> {
    let mut findings = Vec::new();
    for line in json_lines(&output.stdout).filter(|line| line["reason"] == "compiler-message") {
        let item = &line["message"];
        let Some(span) = items(&item["spans"]).find(|span| span["is_primary"] == true) else {
            continue;
        };
        let path = text(&span["file_name"]);
        // A message about a manifest or `clippy.toml` means that the settings are broken.
        if path.ends_with(".toml") {
            return None;
        }
        let rule = item["code"]["code"].as_str().unwrap_or("syntax");
        let found = finding(rule, item["level"] == "error", path, &item["message"]);
        findings.push(found.at(number(&span["line_start"]), number(&span["column_start"])));
    }
    Reading::of(findings, output)
}
