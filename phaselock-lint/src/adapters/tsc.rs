use crate::{adapter::*, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "tsc",
    program: "tsc",
    extensions: &["ts", "tsx", "mts", "cts"],
    // A root config that only has references checks nothing; the usual referenced one comes first.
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
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let pattern = r"^(?<path>.+?)\((?<line>\d+),(?<column>\d+)\): error (?<rule>TS\d+): (?<message>.*(?:\r?\n +.*)*)";
    let findings = matches(pattern, &output.stdout, "")?;
    // With a broken config it goes on checking, but without the lost settings.
    let broken = findings.iter().any(|finding| finding.path.ends_with(".json"));
    let is_blind = output.stdout.trim().is_empty() || output.stdout.lines().any(|line| line.starts_with("error TS"));
    Reading::of(findings, output).filter(|_| !broken && !is_blind)
}
