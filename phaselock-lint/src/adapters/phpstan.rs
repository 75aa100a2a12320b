//! PHPStan, the static analyser for PHP.

use serde_json::Value;

use crate::{Finding, adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "phpstan",
    program: "phpstan",
    extensions: &["php"],
    configs: &[
        ".phpstan.neon",
        "phpstan.neon",
        ".phpstan.neon.dist",
        "phpstan.neon.dist",
        ".phpstan.dist.neon",
        "phpstan.dist.neon",
    ],
    needs_config: true,
    bins: &["vendor/bin", "bin"],
    input: Input::Files,
    scope: crate::scope::of_neon,
    follows_callers: true,
    arguments: |call| {
        let flags = "analyse --error-format=json --no-progress --no-interaction \
                     --no-ansi --memory-limit=1G";
        let config = call.config.into_iter().flat_map(|config| ["-c", config]);
        Call::with(flags, config.chain(call.files.iter().map(String::as_str)))
    },
    read,
    unused: &[
        "property.onlyWritten",
        "property.unused",
        "method.unused",
        "classConstant.unused",
        "trait.unused",
    ],
    missing: &["class.notFound", "interface.notFound", "trait.notFound"],
    // Without this, a project's add-on may reshape the report when it detects an agent.
    environment: &[("PAO_DISABLE", Some("1"))],
    is_syntax_error: |finding| finding.rule == "phpstan.parse",
    controls: Controls {
        languages: &["php"],
        suppressions: &["@phpstan-ignore"],
        settings_files: &["phpstan*.neon*", ".phpstan*.neon*", "phpstan-baseline*"],
        likely_settings_files: &["*phpstan*"],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

/// PHPStan exits with 1 both for findings and for failures, so the report alone decides.
fn read(output: &Output) -> Option<Reading> {
    let Some(report) =
        json_in(&output.stdout, |v| v["totals"].is_object() && !v["files"].is_null())
    else {
        return output.stderr.contains("No files found to analyse").then_some(Reading::Skipped);
    };
    if items(&report["errors"]).any(|error| !text(error).starts_with("Ignored error pattern")) {
        return None;
    }
    let findings = entries(&report["files"]).flat_map(|(path, file)| {
        let path = path.split(" (in context of").next().unwrap_or(path);
        items(&file["messages"]).map(move |item| read_message(path, item))
    });
    Some(Reading::Findings(findings.collect()))
}

fn read_message(path: &str, item: &Value) -> Finding {
    let message = text(&item["message"]);
    // A message without an identifier can only be recognised by its wording.
    let is_unknown_class =
        ["unknown class", "invalid type", "not found"].iter().any(|words| message.contains(words));
    let fallback = if is_unknown_class { "class.notFound" } else { "phpstan" };
    let rule = item["identifier"].as_str().unwrap_or(fallback);
    // Fixing an error that the baseline lists leaves a stale entry, which is only a warning.
    let is_stale =
        rule == "ignore.unmatched" || (rule == "ignore.count" && message.contains(" only "));
    finding(rule, !is_stale, path, &item["message"]).at(number(&item["line"]), 1)
}
