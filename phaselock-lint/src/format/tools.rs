//! The built-in formatters, one row each.

use std::{fs, path::Path};

use phaselock_glob::Dialect;
use serde_json::Value;

use crate::adapter::{items, text};

/// How a formatter takes its input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    /// It rewrites many files in a call.
    Files,
    /// It rewrites one file in a call.
    File,
    /// It reads stdin and prints the result.
    Pipe,
}

/// Where a call runs. Both paths are absolute.
pub(super) struct Place<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub is_hooked: bool,
}

/// All that is known of one formatter.
pub(super) struct Tool {
    /// Its name in reports and in the project's settings.
    pub name: &'static str,
    pub program: &'static str,
    /// The extensions of the files that it formats. If there are none, it decides by itself.
    pub extensions: &'static [&'static str],
    /// Name globs of the files whose presence shows that the project uses it.
    pub own_files: &'static [&'static str],
    /// Shared files, each with the JSON pointer of a key that shows the same.
    pub shared_keys: &'static [(&'static str, &'static str)],
    /// The phrases by which a hook, a script or a list of packages names it.
    pub spellings: &'static [&'static str],
    /// Name globs of the files that hold nothing but its settings, and so are sensitive.
    pub settings_files: &'static [&'static str],
    /// Name globs of the files that it finds only from its working folder.
    pub runs_beside: &'static [&'static str],
    /// Folders in which a project keeps its own copy of the program.
    pub bins: &'static [&'static str],
    pub input: Input,
    pub arguments: &'static str,
    /// Arguments that depend on the project's files.
    pub more_arguments: fn(&Place) -> Vec<String>,
    /// The flags that are copied from a hook or script. One that takes a value ends in `=`.
    pub style_flags: &'static str,
    /// Whether the settings in a folder exclude a path below it, for a tool that disregards them
    /// when it is given a file by name.
    pub leaves_out: fn(&Path, &str) -> bool,
    pub good_statuses: &'static [i32],
}

/// A command from the project's settings, and the defaults of the other rows.
pub(super) const CONFIGURED: Tool = Tool {
    name: "",
    program: "",
    extensions: &[],
    own_files: &[],
    shared_keys: &[],
    spellings: &[],
    settings_files: &[],
    runs_beside: &[],
    bins: &[],
    input: Input::File,
    arguments: "",
    more_arguments: |_| Vec::new(),
    style_flags: "",
    leaves_out: |_, _| false,
    good_statuses: &[0],
};

const NODE_BINS: &[&str] = &["node_modules/.bin"];
const PYTHON_BINS: &[&str] = &[".venv/bin", "venv/bin"];
const PHP_BINS: &[&str] = &["vendor/bin", "tools/php-cs-fixer/vendor/bin"];
const PHP_CS_FIXER_FILES: &[&str] = &[".php-cs-fixer.php", ".php-cs-fixer.dist.php"];

pub(super) static ALL: &[Tool] = &[
    Tool {
        name: "prettier",
        program: "prettier",
        own_files: &[".prettierrc", ".prettierrc.*", "prettier.config.*"],
        shared_keys: &[("package.json", "/prettier"), ("package.yaml", "/prettier")],
        spellings: &["prettier", "pretty-quick"],
        settings_files: &[".prettierrc", ".prettierrc.*", "prettier.config.*", ".prettierignore"],
        runs_beside: &[".prettierignore"],
        bins: NODE_BINS,
        input: Input::Files,
        arguments: "--write --ignore-unknown",
        style_flags: "--single-quote --no-semi --use-tabs --tab-width= --print-width= \
            --trailing-comma= --prose-wrap= --ignore-path=",
        ..CONFIGURED
    },
    Tool {
        name: "biome",
        program: "biome",
        extensions: &[
            "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "json", "jsonc", "css",
            "graphql", "gql", "html", "vue", "svelte", "astro",
        ],
        own_files: &["biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc"],
        spellings: &["biome format", "biome check", "biome ci", "biome-format", "biome-check"],
        settings_files: &["biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc"],
        bins: NODE_BINS,
        input: Input::Files,
        arguments: "format --write --no-errors-on-unmatched --files-ignore-unknown=true \
            --colors=off",
        ..CONFIGURED
    },
    Tool {
        name: "black",
        program: "black",
        extensions: &["py", "pyi"],
        shared_keys: &[("pyproject.toml", "/tool/black")],
        spellings: &["black", "black-jupyter"],
        bins: PYTHON_BINS,
        input: Input::Files,
        arguments: "--quiet",
        more_arguments: black_exclusions,
        style_flags: "-l= --line-length= -t= --target-version= -S --skip-string-normalization -C \
            --skip-magic-trailing-comma --preview --config=",
        ..CONFIGURED
    },
    Tool {
        name: "ruff-format",
        program: "ruff",
        extensions: &["py", "pyi", "ipynb"],
        shared_keys: &[
            (".ruff.toml", "/format"),
            ("ruff.toml", "/format"),
            ("pyproject.toml", "/tool/ruff/format"),
        ],
        spellings: &["ruff format", "ruff-format"],
        bins: PYTHON_BINS,
        input: Input::Files,
        arguments: "format --force-exclude --no-cache",
        style_flags: "--line-length= --target-version= --preview --config=",
        ..CONFIGURED
    },
    Tool {
        name: "rustfmt",
        program: "rustfmt",
        extensions: &["rs"],
        own_files: &["rustfmt.toml", ".rustfmt.toml"],
        spellings: &["rustfmt", "cargo fmt", "cargo-fmt"],
        settings_files: &["rustfmt.toml", ".rustfmt.toml"],
        // Given a file by name, it would also format every module that the file declares.
        input: Input::Pipe,
        more_arguments: rust_edition,
        ..CONFIGURED
    },
    Tool {
        name: "gofmt",
        program: "gofmt",
        extensions: &["go"],
        // It has no settings, and every Go module is expected to follow it.
        own_files: &["go.mod"],
        spellings: &["gofmt", "go fmt", "go-fmt"],
        input: Input::Files,
        arguments: "-w",
        style_flags: "-s",
        leaves_out: |_, path| path.split('/').any(|part| part == "testdata"),
        ..CONFIGURED
    },
    Tool {
        name: "php-cs-fixer",
        program: "php-cs-fixer",
        extensions: &["php"],
        own_files: PHP_CS_FIXER_FILES,
        spellings: &["php-cs-fixer fix", "php-cs-fixer check", "phpcsfixer", "phpcsfixer2"],
        settings_files: &[".php-cs-fixer*.php"],
        bins: PHP_BINS,
        // It refuses several files unless it is told where its config is.
        input: Input::File,
        arguments: "fix --using-cache=no --no-interaction",
        more_arguments: php_cs_fixer_path_mode,
        style_flags: "--rules= --allow-risky=",
        ..CONFIGURED
    },
    Tool {
        name: "pint",
        program: "pint",
        extensions: &["php"],
        own_files: &["pint.json"],
        spellings: &["pint"],
        settings_files: &["pint.json"],
        bins: PHP_BINS,
        input: Input::Files,
        arguments: "--no-interaction",
        style_flags: "--preset=",
        leaves_out: pint_leaves_out,
        ..CONFIGURED
    },
    Tool {
        name: "phpcbf",
        program: "phpcbf",
        extensions: &["php", "phtml"],
        // A ruleset alone shows only that the project lints with phpcs.
        spellings: &["phpcbf", "php-cbf"],
        runs_beside: &["phpcs.xml", ".phpcs.xml", "phpcs.xml.dist", ".phpcs.xml.dist"],
        bins: PHP_BINS,
        input: Input::Files,
        arguments: "-q --no-cache",
        style_flags: "--standard=",
        // These say how much was left to fix, which is for phpcs to report.
        good_statuses: &[0, 1, 2],
        ..CONFIGURED
    },
];

pub(super) fn named(name: &str) -> Option<&'static Tool> {
    ALL.iter().find(|tool| tool.name == name)
}

/// The content of a TOML, JSON or YAML file. It is null if the file is missing or broken.
pub(super) fn settings_in(file: &Path) -> Value {
    let Ok(text) = fs::read_to_string(file) else { return Value::Null };
    let text = text.trim_start_matches('\u{feff}');
    if file.extension().is_some_and(|extension| extension == "toml") {
        return toml::from_str(text).unwrap_or_default();
    }
    serde_json::from_str(text).or_else(|_| serde_saphyr::from_str(text)).unwrap_or_default()
}

/// Black applies only `force-exclude` to a file that it is given by name, as by a hook.
fn black_exclusions(place: &Place) -> Vec<String> {
    let settings = settings_in(&place.folder.join("pyproject.toml"));
    let keys = ["exclude", "extend-exclude", "force-exclude"];
    let mut patterns = Vec::from(keys.map(|key| text(&settings["tool"]["black"][key])));
    patterns.retain(|pattern| !pattern.is_empty());
    if place.is_hooked || patterns.is_empty() {
        return Vec::new();
    }
    vec![format!("--force-exclude={}", patterns.join("|"))]
}

/// The crate's edition, as `cargo fmt` passes it. A crate may inherit it from its workspace.
fn rust_edition(place: &Place) -> Vec<String> {
    let folders = place.folder.ancestors().take_while(|folder| folder.starts_with(place.root));
    let manifests: Vec<_> = folders.map(|folder| settings_in(&folder.join("Cargo.toml"))).collect();
    let package = manifests.iter().find_map(|manifest| manifest.get("package"));
    let edition = match package.and_then(|package| package.get("edition")) {
        Some(Value::Object(_)) => {
            manifests.iter().find_map(|manifest| manifest.pointer("/workspace/package/edition"))
        }
        own => own,
    };
    edition.map(|edition| format!("--edition={}", text(edition))).into_iter().collect()
}

/// This mode keeps to the files that the config's finder allows, and fails if there is no finder.
fn php_cs_fixer_path_mode(place: &Place) -> Vec<String> {
    let mut names = PHP_CS_FIXER_FILES.iter();
    let config = names.find_map(|name| fs::read_to_string(place.folder.join(name)).ok());
    let has_finder = config.is_some_and(|config| config.contains("Finder"));
    has_finder.then(|| "--path-mode=intersection".to_owned()).into_iter().collect()
}

fn pint_leaves_out(folder: &Path, path: &str) -> bool {
    let settings = settings_in(&folder.join("pint.json"));
    let listed = |key: &str| items(&settings[key]).map(text);
    let name = path.rsplit('/').next().unwrap_or(path);
    let lies_in = |folder: &str| format!("/{path}").contains(&format!("/{folder}/"));
    listed("exclude").chain(["storage", "bootstrap/cache"]).any(lies_in)
        || listed("notName").chain(["*.blade.php"]).any(|glob| Dialect::PLAIN.matches(glob, name))
        || listed("notPath").any(|part| path.contains(part))
}
