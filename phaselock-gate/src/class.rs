//! What kind of path this is, by its name alone.

/// The kinds of path that the gate tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Phaselock's own files, the hosts' hook settings and git's own folder. Never opens.
    Protected,
    /// A plan or a proposed rule: always the agent's to write.
    Draft,
    /// Linter settings, baselines, ignore files and secrets. Opens only when named outright.
    Sensitive,
    /// Dependencies and generated code, if git ignores them: for their tools, not for edits.
    ToolManaged,
    /// Everything else.
    Ordinary,
}

/// Files that wire a host's hooks, or can switch them off, for a caller of [`classify`].
pub const HOOK_SETTINGS: [&str; 14] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".devin/config.json",
    ".devin/config.local.json",
    ".devin/hooks.json",
    ".devin/hooks.v1.json",
    ".gemini/settings.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".github/hooks/phaselock.json",
    ".windsurf/hooks.json",
];

/// Folders in which every file can wire a host's hooks.
const HOOK_FOLDERS: [&str; 2] = [".github/hooks/", ".copilot/hooks/"];

/// The files and folders from which OpenCode loads code.
const PLUGIN_SETTINGS: &str = "opencode.json opencode.jsonc .opencode/plugin/ .opencode/plugins/ \
    .opencode/tool/ .opencode/tools/";

/// Globs of the names of secrets, and of the files that tell git what to leave out or convert.
const SENSITIVE_NAMES: &str = ".env .env.* .env-* .env_* .envrc .gitignore .gitattributes \
    .mcp.json";

/// An `.env` file with one of these endings is a pattern for people to copy, and holds no secret.
const EXAMPLE_ENDINGS: [&str; 6] =
    [".example", ".sample", ".dist", ".template", ".tpl", "-example"];

/// Globs of the names of common linters' settings, for a caller of [`classify`].
const LINTER_SETTINGS: &str = "phpstan*.neon* .phpstan*.neon* phpstan-baseline* psalm.xml* \
    psalm-baseline.xml phpcs.xml* .phpcs.xml* eslint.config.* .eslintrc* .eslintignore \
    eslint-suppressions.json tsconfig*.json ruff.toml .ruff.toml mypy.ini .mypy.ini clippy.toml \
    .clippy.toml .shellcheckrc shellcheckrc .rubocop .rubocop*.yml .golangci.*";

/// Classifies a path with `/` separators and no `..`, knowing the common hosts and linters.
/// Letter case never unprotects a path.
pub fn classify(path: &str) -> Class {
    let hooks = HOOK_SETTINGS.into_iter().chain(HOOK_FOLDERS).chain(PLUGIN_SETTINGS.split(' '));
    classify_with(path, hooks, LINTER_SETTINGS.split(' '))
}

/// As [`classify`], for a caller that has its own lists of hosts and linters, in lower case.
///
/// A hook setting is the end of a file's path, or a folder if it ends in `/`. A tool setting is a
/// glob of a file's name.
pub fn classify_with<'a>(
    path: &str,
    hook_settings: impl IntoIterator<Item = &'a str>,
    tool_settings: impl IntoIterator<Item = &'a str>,
) -> Class {
    let lower = crate::path::folding::fold(path);
    // Windows ignores trailing dots and spaces, and reads `name:stream` as `name`.
    let parts = lower.split('/').map(|part| part.split(':').next().unwrap_or(part));
    let parts: Vec<_> = parts.map(|part| part.trim_end_matches(['.', ' '])).collect();
    let has = |name| parts.contains(&name);
    let name = parts.last().copied().unwrap_or_default();
    let mut sensitive_names = SENSITIVE_NAMES.split(' ').chain(tool_settings);
    let is_example =
        name.starts_with(".env") && EXAMPLE_ENDINGS.iter().any(|end| name.ends_with(end));
    if is_draft(path) {
        Class::Draft
    } else if has(".phaselock")
        || has(".git")
        || hook_settings.into_iter().any(|setting| is_or_lies_in(&parts, setting))
    {
        Class::Protected
    } else if sensitive_names.any(|glob| phaselock_glob::Dialect::PLAIN.matches(glob, name))
        && !is_example
        && !has("vendor")
        && !has("node_modules")
        || ends_with(&parts, "app/etc/env.php")
    {
        Class::Sensitive
    } else if ["vendor", "node_modules", "generated"].into_iter().any(has) {
        Class::ToolManaged
    } else {
        Class::Ordinary
    }
}

/// Only the exact spelling counts: on most systems, any other is a different file.
fn is_draft(path: &str) -> bool {
    let folders = [".phaselock/plans/", ".phaselock/proposals/"];
    let name = folders.into_iter().find_map(|folder| path.strip_prefix(folder));
    name.is_some_and(|name| name.ends_with(".md") && !name.contains(['/', ':']))
}

fn is_or_lies_in(parts: &[&str], setting: &str) -> bool {
    match setting.strip_suffix('/') {
        Some(folder) => (1..=parts.len()).any(|end| ends_with(&parts[..end], folder)),
        None => ends_with(parts, setting),
    }
}

fn ends_with(parts: &[&str], ending: &str) -> bool {
    let mut last_first = parts.iter().rev();
    ending.rsplit('/').all(|part| last_first.next() == Some(&part))
}
