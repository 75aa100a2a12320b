//! ESLint, for JavaScript and TypeScript.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "eslint",
    program: "eslint",
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue"],
    configs: &[
        "eslint.config.js",
        "eslint.config.mjs",
        "eslint.config.cjs",
        "eslint.config.ts",
        "eslint.config.mts",
        "eslint.config.cts",
        ".eslintrc.js",
        ".eslintrc.cjs",
        ".eslintrc.json",
        ".eslintrc.yml",
        ".eslintrc",
    ],
    needs_config: true,
    bins: &["node_modules/.bin"],
    // Without a cache location of ours, a run deletes the project's .eslintcache.
    arguments: |call| {
        let mut arguments =
            Call::with("--format json --cache-location", [format!("{}/eslint", call.cache)]);
        arguments.extend(call.files_or(&["--stdin", "--stdin-filename", "{}"]));
        arguments
    },
    read,
    unused: &["no-unused-vars", "@typescript-eslint/no-unused-vars", "unused-imports/"],
    missing: &["import/no-unresolved", "import-x/no-unresolved", "n/no-missing-"],
    controls: Controls {
        languages: &["javascript", "typescript"],
        suppressions: &["eslint-disable", "/*eslint"],
        settings_files: &[
            "eslint.config.*",
            ".eslintrc*",
            ".eslintignore",
            "eslint-suppressions.json",
        ],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let is_report =
        |v: &serde_json::Value| v[0]["filePath"].is_string() && v[0]["messages"].is_array();
    let report = json_in(&output.stdout, is_report)?;
    let (mut findings, mut checked) = (Vec::new(), false);
    for file in items(&report) {
        let first = &file["messages"][0];
        // For an ignored file, ESLint gives one notice that has neither a rule nor a line.
        if first.is_object()
            && first["ruleId"].is_null()
            && first["line"].is_null()
            && first["fatal"] != true
        {
            continue;
        }
        checked = true;
        findings.extend(items(&file["messages"]).map(|item| {
            let unnamed = if item["fatal"] == true { "syntax" } else { "directive" };
            let rule = item["ruleId"].as_str().unwrap_or(unnamed);
            finding(rule, item["severity"] == 2, text(&file["filePath"]), &item["message"])
                .at(number(&item["line"]), number(&item["column"]))
        }));
    }
    // Fixing what the bulk suppressions list makes ESLint fail, after it has printed its report.
    if checked && output.stderr.contains("suppressions left that do not occur") {
        return Some(Reading::Findings(findings));
    }
    if checked { Reading::of(findings, output) } else { Some(Reading::Skipped) }
}
