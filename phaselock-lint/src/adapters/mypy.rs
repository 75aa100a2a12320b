//! mypy, the type checker for Python.

use crate::{adapter::*, controls::Controls, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "mypy",
    program: "mypy",
    extensions: &["py", "pyi"],
    configs: &["mypy.ini", ".mypy.ini"],
    config_sections: &[("pyproject.toml", "[tool.mypy"), ("setup.cfg", "[mypy")],
    needs_config: true,
    bins: &[".venv/bin", "venv/bin"],
    input: Input::Project,
    arguments,
    read,
    missing: &["import-not-found"],
    needs_files: true,
    controls: Controls {
        languages: &["python"],
        suppressions: &["#type:ignore", "#mypy:"],
        settings_files: &["mypy.ini", ".mypy.ini"],
        likely_settings_files: &["*mypy.ini"],
        shared_files: &["pyproject.toml", "setup.cfg"],
        shared_sections: &["mypy"],
    },
    ..Adapter::DEFAULT
};

fn arguments(call: &Call) -> Vec<String> {
    let config = call
        .config
        .and_then(|path| std::fs::read_to_string(call.folder.join(path.rsplit('/').next()?)).ok());
    let config = config.unwrap_or_default();
    let keys: Vec<_> =
        config.lines().filter_map(|line| Some(line.split_once('=')?.0.trim())).collect();
    // If the config lists targets, mypy checks those, which include the callers of what changed.
    let files =
        if keys.iter().any(|key| matches!(*key, "files" | "packages")) { &[] } else { call.files };
    // Reports and caches go to our cache folder, so that a run leaves nothing in the project.
    let outputs = keys
        .iter()
        .copied()
        .filter(|key| key.ends_with("_report"))
        .chain(["cache_dir", "junit_xml"]);
    let redirected = outputs.map(|key| format!("--{}={}/{key}", key.replace('_', "-"), call.cache));
    Call::with("--output json", redirected.chain(files.iter().cloned()))
}

fn read(output: &Output) -> Option<Reading> {
    // mypy mentions a broken config on stderr and goes on without it, which counts as a failure.
    if [".ini:", ".toml:", ".cfg:"].iter().any(|ending| output.stderr.contains(ending)) {
        return None;
    }
    let errors = json_lines(&output.stdout).filter(|item| item["severity"] == "error");
    let findings = errors.map(|item| {
        let code = item["code"].as_str().unwrap_or("mypy");
        finding(code, true, text(&item["file"]), &item["message"])
            .at(number(&item["line"]), number(&item["column"]) + 1)
    });
    Reading::of(findings.collect(), output)
}
