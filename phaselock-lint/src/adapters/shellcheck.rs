//! ShellCheck, for shell scripts.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "shellcheck",
    program: "shellcheck",
    extensions: &["sh", "bash"],
    configs: &[".shellcheckrc", "shellcheckrc"],
    arguments: |call| Call::with("-f json1", call.files_or(&["-"])),
    read,
    unused: &["SC2034"],
    missing: &["SC1091"],
    controls: Controls {
        languages: &["shell"],
        suppressions: &["#shellcheckdisable"],
        settings_files: &[".shellcheckrc", "shellcheckrc"],
        likely_settings_files: &["*shellcheckrc"],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let report = json_in(&output.stdout, |v| v["comments"].is_array())
        .filter(|_| matches!(output.code, Some(0 | 1)))?;
    // SC1134 is about the .shellcheckrc, not the script.
    if items(&report["comments"]).any(|item| item["code"] == 1134) {
        return None;
    }
    let findings = items(&report["comments"]).map(|item| {
        let path = if item["file"] == "-" { "" } else { text(&item["file"]) };
        finding(&format!("SC{}", item["code"]), item["level"] == "error", path, &item["message"])
            .at(number(&item["line"]), number(&item["column"]))
    });
    Reading::of(findings.collect(), output)
}
