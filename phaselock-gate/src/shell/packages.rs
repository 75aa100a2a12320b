//! The files that package tools usually write.

use super::among;

/// Each row holds programs, their subcommands (empty means any), and the files that these write.
const OUTPUTS: [(&str, &str, &str); 14] = [
    ("composer composer.phar", "require remove update install bump", "composer.json composer.lock"),
    (
        "npm",
        "install i add uninstall remove rm update up dedupe",
        "package.json package-lock.json npm-shrinkwrap.json",
    ),
    ("yarn", "install add remove upgrade up", "package.json"),
    ("yarn", "", "yarn.lock"),
    ("bundle", "", "Gemfile.lock"),
    (
        "pnpm bun",
        "install i add remove update up",
        "package.json pnpm-lock.yaml bun.lock bun.lockb",
    ),
    ("cargo", "add remove rm", "Cargo.toml"),
    ("cargo", "", "Cargo.lock"),
    ("go", "get mod", "go.mod go.sum"),
    ("uv poetry pdm", "add remove", "pyproject.toml"),
    ("uv poetry pdm", "", "uv.lock poetry.lock pdm.lock"),
    ("pipenv", "install uninstall update lock", "Pipfile Pipfile.lock"),
    ("bundle", "add remove install update", "Gemfile"),
    ("magento", "setup:upgrade module:enable module:disable", "app/etc/config.php"),
];

pub(super) fn usual_outputs(program: &str, arguments: &[String]) -> Vec<&'static str> {
    // The tool may run through PHP, or in a container.
    if among(program, "php docker docker-compose ddev warden lando") {
        let is_tool = |name: &str| OUTPUTS.iter().any(|(programs, ..)| among(name, programs));
        let names = arguments.iter().map(|word| word.rsplit('/').next().unwrap_or(word));
        let inner = names.enumerate().find(|(_, name)| is_tool(name));
        return inner.map_or(Vec::new(), |(n, name)| usual_outputs(name, &arguments[n + 1..]));
    }
    let rows = OUTPUTS.iter().filter(|(programs, commands, _)| {
        among(program, programs)
            && (commands.is_empty() || arguments.iter().any(|word| among(word, commands)))
    });
    rows.flat_map(|(.., names)| names.split(' ')).collect()
}
