//! PHP_CodeSniffer 3 and 4.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "phpcs",
    program: "phpcs",
    extensions: &["php", "phtml"],
    configs: &[".phpcs.xml", "phpcs.xml", ".phpcs.xml.dist", "phpcs.xml.dist"],
    needs_config: true,
    bins: &["vendor/bin", "bin"],
    scope: crate::scope::of_ruleset,
    tamed_config: crate::ruleset::without_report_files,
    arguments: |call| {
        let standard = call.config.map(|config| format!("--standard={config}"));
        let rest = standard.into_iter().chain(call.files_or(&["--stdin-path={}", "-"]));
        Call::with("-q --no-cache --no-colors --basepath= --report=json", rest)
    },
    read,
    unused: &["SlevomatCodingStandard.Namespaces.UnusedUses", "Generic.CodeAnalysis.Unused"],
    controls: Controls {
        languages: &["php"],
        suppressions: &[
            "phpcs:ignore",
            "phpcs:disable",
            "phpcs:set",
            "@codingstandardsignore",
            "@noescape",
        ],
        settings_files: &["phpcs.xml*", ".phpcs.xml*"],
        likely_settings_files: &["*phpcs.xml*"],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

/// Exit codes mean different things in versions 3 and 4, so the report alone decides.
fn read(output: &Output) -> Option<Reading> {
    if output.stderr.contains("No files were checked") {
        return Some(Reading::Skipped);
    }
    let report = json_in(&output.stdout, |v| v["totals"].is_object() && !v["files"].is_null())?;
    if entries(&report["files"]).next().is_none() {
        return Some(Reading::Skipped);
    }
    let findings = entries(&report["files"]).flat_map(|(path, file)| {
        // `php -l` covers syntax, and this sniff reads the disk even when given stdin.
        let messages = items(&file["messages"])
            .filter(|m| !text(&m["source"]).starts_with("Generic.PHP.Syntax"));
        messages.map(move |item| {
            finding(text(&item["source"]), item["type"] == "ERROR", path, &item["message"])
                .at(number(&item["line"]), number(&item["column"]))
        })
    });
    Some(Reading::Findings(findings.collect()))
}
