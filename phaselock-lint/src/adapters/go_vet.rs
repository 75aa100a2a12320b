//! `go vet`, for Go.

use crate::{adapter::*, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "go-vet",
    program: "go",
    extensions: &["go"],
    configs: &["go.mod"],
    needs_config: true,
    input: Input::Project,
    // It gets whole packages, because a file checked alone gives false "undefined" errors.
    arguments: |_| Call::with("vet -json", ["./..."]),
    read,
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let pattern = r"^(?:vet: )?(?<path>\S[^\n]*?\.go):(?<line>\d+):(?<column>\d+): (?<message>.*)$";
    let mut findings = matches(pattern, &output.stderr, "compile")?;
    // Newer versions print a JSON object for each package on stdout, older ones on stderr.
    let both = output.stdout.lines().chain(output.stderr.lines());
    let json: Vec<_> = both.filter(|line| line.starts_with(['{', '}', '\t', ' '])).collect();
    let json = json.join("\n");
    for report in serde_json::Deserializer::from_str(&json)
        .into_iter::<serde_json::Value>()
        .map_while(Result::ok)
    {
        for (analyzer, list) in entries(&report).flat_map(|(_, package)| entries(package)) {
            for item in items(list) {
                let mut place = text(&item["posn"]).rsplitn(3, ':');
                let (column, line) = (place.next()?.parse().ok()?, place.next()?.parse().ok()?);
                findings.push(
                    finding(analyzer, true, place.next()?, &item["message"]).at(line, column),
                );
            }
        }
    }
    let excluded = ["build constraints exclude all", "matched no packages"];
    if findings.is_empty() && excluded.iter().any(|text| output.stderr.contains(text)) {
        return Some(Reading::Skipped);
    }
    Reading::of(findings, output)
}
