//! Biome's linter, for JavaScript, TypeScript and CSS.

use crate::{adapter::*, controls::Controls, process::Output};

const CONFIGS: &[&str] = &["biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc"];

pub(super) const ADAPTER: Adapter = Adapter {
    name: "biome",
    program: "biome",
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "css"],
    configs: CONFIGS,
    needs_config: true,
    bins: &["node_modules/.bin"],
    input: Input::Files,
    // Biome calls its JSON report experimental, and may change it in any release.
    arguments: |call| Call::with("lint --reporter=github --max-diagnostics=none", call.files),
    read,
    unused: &["lint/correctness/noUnused"],
    missing: &["lint/correctness/noUnresolvedImports"],
    is_syntax_error: |finding| finding.tool == "biome" && finding.rule == "parse",
    controls: Controls {
        languages: &["javascript", "typescript"],
        suppressions: &["biome-ignore"],
        settings_files: CONFIGS,
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let pattern = concat!(
        r"^::(?<severity>error|warning) title=(?<rule>(lint|parse|plugin|suppressions)[^,]*),",
        r"file=(?<path>.+?),line=(?<line>\d+),endLine=\d+,col=(?<column>\d+),endColumn=\d+",
        r"::(?<message>.*)$",
    );
    let mut findings = matches(pattern, &output.stdout, "biome")?;
    if findings.is_empty() && output.stderr.contains("No files were processed") {
        return Some(Reading::Skipped);
    }
    for found in &mut findings {
        (found.path, found.message) = (unescaped(&found.path), unescaped(&found.message));
    }
    Reading::of(findings, output)
}

fn unescaped(text: &str) -> String {
    let escapes = [("%0D", "\r"), ("%0A", "\n"), ("%3A", ":"), ("%2C", ","), ("%25", "%")];
    escapes.iter().fold(text.to_owned(), |text, (code, plain)| text.replace(code, plain))
}
