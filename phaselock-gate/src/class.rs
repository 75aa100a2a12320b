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

/// Files that wire a host's hooks, or can switch them off.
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

/// Whole names, and beginnings that end in `*`.
const SENSITIVE_NAMES: &str = ".env .env.* .env-* .env_* .envrc .gitignore .gitattributes \
    phpstan*.neon* .phpstan*.neon* phpstan-baseline* psalm.xml* psalm-baseline.xml phpcs.xml* \
    .phpcs.xml* eslint.config.* .eslintrc* .eslintignore eslint-suppressions.json tsconfig*.json \
    ruff.toml .ruff.toml mypy.ini .mypy.ini clippy.toml .clippy.toml .shellcheckrc shellcheckrc \
    .rubocop .rubocop*.yml .golangci.*";

/// Classifies a path with `/` separators and no `..`. Letter case never unprotects one.
pub fn classify(path: &str) -> Class {
    let lower = path.to_lowercase();
    // Windows ignores trailing dots and spaces, and reads `name:stream` as `name`.
    let parts = lower.split('/').map(|part| part.split(':').next().unwrap_or(part));
    let parts: Vec<_> = parts.map(|part| part.trim_end_matches(['.', ' '])).collect();
    let has = |name| parts.contains(&name);
    let ends_with = |ending: &str| parts.ends_with(&ending.split('/').collect::<Vec<_>>());
    let name = parts.last().copied().unwrap_or_default();
    if let [".phaselock", "plans" | "proposals", _] = parts[..]
        && name.ends_with(".md")
    {
        Class::Draft
    } else if has(".phaselock")
        || has(".git")
        || parts
            .windows(2)
            .any(|pair| pair == [".github", "hooks"] || pair == [".copilot", "hooks"])
        || (name.contains('.') && HOOK_SETTINGS.into_iter().any(ends_with))
    {
        Class::Protected
    } else if SENSITIVE_NAMES.split(' ').any(|glob| fast_glob::glob_match(glob, name))
        && !has("vendor")
        && !has("node_modules")
        || ends_with("app/etc/env.php")
    {
        Class::Sensitive
    } else if ["vendor", "node_modules", "generated"].into_iter().any(has) {
        Class::ToolManaged
    } else {
        Class::Ordinary
    }
}
