use crate::{adapter::*, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "mypy",
    program: "mypy",
    extensions: &["py", "pyi"],
    configs: &["mypy.ini", ".mypy.ini", "pyproject.toml#[tool.mypy", "setup.cfg#[mypy"],
    needs_config: true,
    bins: &[".venv/bin", "venv/bin"],
    input: Input::Project,
    arguments,
    read,
    missing: &["import-not-found"],
    ..Adapter::DEFAULT
};

fn arguments(call: &Call) -> Vec<String> {
    let config = call.config.and_then(|path| std::fs::read_to_string(call.folder.join(path.rsplit('/').next()?)).ok());
    let config = config.unwrap_or_default();
    let keys: Vec<_> = config.lines().filter_map(|line| Some(line.split_once('=')?.0.trim())).collect();
    // A config that lists its own targets also covers the callers of what changed.
    let files = if keys.iter().any(|key| matches!(*key, "files" | "packages")) { &[] } else { call.files };
    let outputs = keys.iter().copied().filter(|key| key.ends_with("_report")).chain(["cache_dir", "junit_xml"]);
    let redirected = outputs.map(|key| format!("--{}={}/{key}", key.replace('_', "-"), call.cache));
    Call::with("--output json", redirected.chain(files.iter().cloned()))
}

fn read(output: &Output) -> Option<Reading> {
    // A config that does not parse is only mentioned on stderr, and then ignored.
    if output.stderr.lines().any(|line| [".ini:", ".toml:", ".cfg:"].iter().any(|name| line.contains(name))) {
        return None;
    }
    let findings = json_lines(&output.stdout).filter(|item| item["severity"] == "error").map(|item| {
        finding(item["code"].as_str().unwrap_or("mypy"), true, text(&item["file"]), &item["message"])
            .at(number(&item["line"]), number(&item["column"]) + 1)
    });
    Reading::of(findings.collect(), output)
}
