//! TypeScript's compiler, as a type checker.

use crate::{Finding, adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "tsc",
    program: "tsc",
    extensions: &["ts", "tsx", "mts", "cts"],
    // `tsconfig.json` may only refer to the other two and check nothing itself, so it comes last.
    configs: &["tsconfig.app.json", "tsconfig.lib.json", "tsconfig.json"],
    needs_config: true,
    bins: &["node_modules/.bin"],
    input: Input::Project,
    arguments: |call| {
        let build_info = format!("{}/tsbuildinfo", call.cache);
        let rest = [build_info.as_str(), "-p", call.config.unwrap_or(".")];
        Call::with("--noEmit --pretty false --listFiles --incremental --tsBuildInfoFile", rest)
    },
    read,
    lists_files: true,
    unused: &["TS6133", "TS6192", "TS6196"],
    missing: &["TS2307"],
    is_syntax_error,
    controls: Controls {
        languages: &["javascript", "typescript"],
        suppressions: &["@ts-ignore", "@ts-nocheck", "@ts-expect-error"],
        settings_files: &["tsconfig*.json"],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

/// The codes TS1000 to TS1999 are not all about parsing; those that say what was expected are.
fn is_syntax_error(finding: &Finding) -> bool {
    finding.rule.starts_with("TS1")
        && finding.rule.len() == 6
        && finding.message.ends_with("expected.")
}

fn read(output: &Output) -> Option<Reading> {
    let pattern = concat!(
        r"^(?<path>.+?)\((?<line>\d+),(?<column>\d+)\): ",
        r"error (?<rule>TS\d+): (?<message>.*(?:\r?\n +.*)*)"
    );
    let findings = matches(pattern, &output.stdout, "")?;
    // With a broken config, tsc goes on without the settings, which counts as a failure.
    let has_broken_config = findings.iter().any(|finding| finding.path.ends_with(".json"));
    let checked_nothing = output.stdout.trim().is_empty()
        || output.stdout.lines().any(|line| line.starts_with("error TS"));
    Reading::of(findings, output).filter(|_| !has_broken_config && !checked_nothing)
}
