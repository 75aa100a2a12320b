//! The files that package tools usually write.

use super::among;

/// Each row holds programs, their subcommands (empty means any), and the files that these write.
const OUTPUTS: [(&str, &str, &str); 13] = [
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
];

/// Magento's everyday commands, and the settings files that they rewrite.
const MAGENTO_OUTPUTS: [(&str, &str); 2] = [
    (
        "setup:upgrade module:enable module:disable deploy:mode:set cache:enable cache:disable \
         cache:clean cache:flush setup:di:compile app:config:import",
        "app/etc/env.php",
    ),
    ("setup:upgrade module:enable module:disable", "app/etc/config.php"),
];

/// Magento's console takes the start of each part for the whole, as in `s:up`.
fn magento_outputs(arguments: &[String]) -> Vec<&'static str> {
    let Some(given) = arguments.iter().find(|word| word.contains(':')) else { return Vec::new() };
    let is_meant = |name: &str| {
        given.split(':').count() == name.split(':').count()
            && given.split(':').zip(name.split(':')).all(|(short, part)| part.starts_with(short))
    };
    let rows = MAGENTO_OUTPUTS.iter().filter(|(names, _)| names.split_whitespace().any(is_meant));
    rows.map(|(_, file)| *file).collect()
}

pub(super) fn usual_outputs(program: &str, arguments: &[String]) -> Vec<&'static str> {
    if program == "magento" || program.contains("magerun") {
        return magento_outputs(arguments);
    }
    // The tool may run through PHP, or in a container.
    if among(program, "php docker docker-compose ddev warden lando") {
        let is_tool = |name: &str| {
            name == "magento" || OUTPUTS.iter().any(|(programs, ..)| among(name, programs))
        };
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

/// Whether the command installs packages, whose scripts may set up git hooks, or sets them up
/// itself.
pub(super) fn installs(program: &str, arguments: &[String]) -> bool {
    let has = |words| arguments.iter().any(|word| among(word, words));
    let mut names = arguments.iter().map(|word| word.rsplit('/').next().unwrap_or(word));
    match program {
        "husky" | "simple-git-hooks" => true,
        "yarn" if arguments.iter().all(|word| word.starts_with('-')) => true,
        "npm" | "pnpm" | "yarn" | "bun" if has("ci prepare") => true,
        "npm" | "pnpm" | "yarn" | "bun" | "composer" | "composer.phar" => {
            has("install i add require update up upgrade remove")
        }
        "pre-commit" | "prek" | "lefthook" | "captainhook" | "grumphp" => has("install git:init"),
        _ if among(program, "npx php docker docker-compose ddev warden lando uv poetry") => {
            (1..).zip(names.by_ref()).any(|(next, name)| installs(name, &arguments[next..]))
        }
        _ => false,
    }
}
