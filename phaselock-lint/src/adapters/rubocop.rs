//! RuboCop, for Ruby.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "rubocop",
    program: "rubocop",
    extensions: &["rb", "rake", "gemspec"],
    configs: &[".rubocop.yml"],
    needs_config: true,
    bins: &["bin"],
    // A `.rubocop` options file can turn on corrections, which would rewrite a named file.
    input: Input::Stdin,
    arguments: |call| {
        Call::with("--format json --force-exclusion --cache false --stdin", call.files)
    },
    read,
    unused: &["Lint/UselessAssignment", "Lint/Unused"],
    controls: Controls {
        languages: &["ruby"],
        suppressions: &["#rubocop:disable", "#rubocop:todo"],
        settings_files: &[".rubocop", ".rubocop*.yml"],
        likely_settings_files: &[".rubocop*"],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let report = json_in(&output.stdout, |v| v["files"].is_array())
        .filter(|_| matches!(output.code, Some(0 | 1)))?;
    let Some(file) = items(&report["files"]).next() else { return Some(Reading::Skipped) };
    let findings = items(&file["offenses"]).map(|item| {
        let is_error = matches!(text(&item["severity"]), "warning" | "error" | "fatal");
        finding(text(&item["cop_name"]), is_error, "", &item["message"])
            .at(number(&item["location"]["start_line"]), number(&item["location"]["start_column"]))
    });
    Reading::of(findings.collect(), output)
}
