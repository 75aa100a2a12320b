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
    let key = |line: &str| line.split('=').next().is_some_and(|key| matches!(key.trim(), "files" | "packages"));
    // A config that lists its own targets also covers the callers of what changed.
    let files = if config.is_some_and(|text| text.lines().any(key)) { &[] } else { call.files };
    let redirected = [format!("--cache-dir={}", call.cache), format!("--junit-xml={}/junit.xml", call.cache)];
    Call::with("--output json", redirected.iter().chain(files))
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
