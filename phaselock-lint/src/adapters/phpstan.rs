use crate::{adapter::*, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "phpstan",
    program: "phpstan",
    extensions: &["php"],
    configs: &[
        ".phpstan.neon", "phpstan.neon", ".phpstan.neon.dist", "phpstan.neon.dist",
        ".phpstan.dist.neon", "phpstan.dist.neon",
    ],
    needs_config: true,
    bins: &["vendor/bin", "bin"],
    input: Input::Files,
    arguments: |call| {
        let flags = "analyse --error-format=json --no-progress --no-interaction --no-ansi --memory-limit=1G";
        let config = call.config.into_iter().flat_map(|config| ["-c", config]);
        Call::with(flags, config.chain(call.files.iter().map(String::as_str)))
    },
    read,
    unused: &["property.onlyWritten", "property.unused", "method.unused", "classConstant.unused"],
    missing: &["class.notFound", "interface.notFound", "trait.notFound"],
    ..Adapter::DEFAULT
};

/// Exit 1 stands for findings and for every failure alike.
fn read(output: &Output) -> Option<Reading> {
    let Some(report) = json_in(&output.stdout, |v| v["totals"].is_object() && !v["files"].is_null()) else {
        return output.stderr.contains("No files found to analyse").then_some(Reading::Skipped);
    };
    if items(&report["errors"]).any(|error| !text(error).starts_with("Ignored error pattern")) {
        return None;
    }
    let findings = entries(&report["files"]).flat_map(|(path, file)| {
        let path = path.split(" (in context of").next().unwrap_or(path);
        items(&file["messages"]).map(move |item| {
            let message = text(&item["message"]);
            let is_unknown = ["unknown class", "invalid type", "not found"].iter().any(|m| message.contains(m));
            let rule = item["identifier"].as_str().unwrap_or(if is_unknown { "class.notFound" } else { "phpstan" });
            // Fixing an error that the baseline lists makes the baseline stale, not the code bad.
            let is_stale = rule == "ignore.unmatched" || (rule == "ignore.count" && message.contains(" only "));
            finding(rule, !is_stale, path, &item["message"]).at(number(&item["line"]), 1)
        })
    });
    Some(Reading::Findings(findings.collect()))
}
