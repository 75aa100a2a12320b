//! Pyright, the type checker for Python.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "pyright",
    program: "pyright",
    extensions: &["py", "pyi"],
    configs: &["pyrightconfig.json"],
    config_sections: &[("pyproject.toml", "[tool.pyright")],
    needs_config: true,
    bins: &[".venv/bin", "venv/bin", "node_modules/.bin"],
    input: Input::Project,
    // Given no files, it checks all that its config includes, and so the callers of what changed.
    arguments: |_| vec!["--outputjson".into()],
    read,
    unused: &[
        "reportUnusedImport",
        "reportUnusedVariable",
        "reportUnusedClass",
        "reportUnusedFunction",
    ],
    missing: &["reportMissingImports"],
    controls: Controls {
        languages: &["python"],
        suppressions: &["#pyright:"],
        settings_files: &["pyrightconfig.json"],
        shared_files: &["pyproject.toml"],
        shared_sections: &["pyright"],
        ..Controls::NONE
    },
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    // Any other status means a crash or a broken config, even if a report follows.
    output.code.filter(|code| matches!(code, 0 | 1))?;
    let report = json_in(&output.stdout, |v| v["generalDiagnostics"].is_array())?;
    if report["summary"]["filesAnalyzed"] == 0 {
        return Some(Reading::Skipped);
    }
    let problems =
        items(&report["generalDiagnostics"]).filter(|it| it["severity"] != "information");
    let findings = problems.map(|item| {
        // Only what makes a file invalid Python has no rule.
        let rule = item["rule"].as_str().unwrap_or("syntax");
        let start = &item["range"]["start"];
        finding(rule, item["severity"] == "error", text(&item["file"]), &item["message"])
            .at(number(&start["line"]) + 1, number(&start["character"]) + 1)
    });
    Reading::of(findings.collect(), output)
}
