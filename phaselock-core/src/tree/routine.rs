//! Changes that hosts, git and test runners make in their ordinary course.

use std::path::Path;

use phaselock_gate::path::resolve;
use serde_json::Value;

use crate::{
    host::{Host, settings},
    layout::CONFIG,
    text::slashed,
};

/// What merely running code or a linter leaves behind, in a project that forgot to ignore it.
pub fn is_litter(path: &str) -> bool {
    const FILES: [&str; 6] = [
        ".DS_Store",
        ".phpunit.result.cache",
        ".php-cs-fixer.cache",
        ".phpcs-cache",
        ".eslintcache",
        ".coverage",
    ];
    const FOLDERS: [&str; 6] = [
        ".phpunit.cache",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".nyc_output",
    ];
    let name = path.rsplit('/').next().unwrap_or(path);
    FILES.contains(&name)
        || name.ends_with(".tsbuildinfo")
        || (name.ends_with(".pyc") && path.contains("__pycache__/"))
        || path.split('/').any(|folder| FOLDERS.contains(&folder))
}

/// Whether this is a `.gitignore` by which a tool hides its own cache folder.
pub fn hides_a_cache(file: &Path) -> bool {
    let Some(folder) = file.parent().filter(|_| file.ends_with(".gitignore")) else { return false };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !folder.join(CONFIG).exists()
        && (name.starts_with('.')
            || matches!(&*name, "htmlcov" | "dist")
            || folder.ends_with(".husky/_")
            || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| folder.join(sign).exists()))
}

/// Whether two contents of a protected file differ only in what cannot weaken the guard: a host
/// saves a permission, git notes a branch, or a host excludes its own work trees.
pub fn means_the_same(
    root: &Path,
    path: &str,
    before: impl FnOnce() -> Option<Vec<u8>>,
    after: &[u8],
) -> bool {
    let what_matters = |bytes: &[u8]| -> Option<Value> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        match path {
            _ if path.ends_with(".git/config") => Some(git_settings(root, text).into()),
            _ if path.ends_with(".git/info/exclude") => Some(excludes(text).into()),
            _ if settings::is_settings_file(path) => settings::what_affects_hooks(path, text),
            _ => None,
        }
    };
    what_matters(after)
        .is_some_and(|after| before().and_then(|before| what_matters(&before)) == Some(after))
}

/// Whether two texts of git's config differ only in where the hooks are.
pub fn only_moves_git_hooks(root: &Path, before: &str, after: &str) -> bool {
    let [before, after] = [before, after].map(|config| {
        let mut lines = git_settings(root, config);
        lines.retain(|line| !line.starts_with("hookspath="));
        lines
    });
    before == after
}

/// The lines of git's config, without the sections that git keeps for its own bookkeeping.
fn git_settings(root: &Path, config: &str) -> Vec<String> {
    const ROUTINE: [&str; 5] = ["[branch ", "[submodule ", "[lfs", "[maintenance]", "[gui]"];
    let (mut lines, mut is_routine) = (Vec::new(), false);
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            is_routine = ROUTINE.iter().any(|start| line.starts_with(start))
                && line.find(']') == Some(line.len() - 1);
        }
        let hooks =
            line.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("hookspath"));
        // A relative and an absolute path to the same hooks are the same setting.
        let hooks = hooks.map(|(_, path)| {
            format!("hookspath={}", slashed(&resolve(&root.join(path.trim()), true)))
        });
        lines.extend((!is_routine).then(|| hooks.unwrap_or_else(|| line.to_owned())));
    }
    lines
}

/// The patterns in git's list of excludes, without those for a host's own folder.
fn excludes(list: &str) -> Vec<&str> {
    let is_hosts = |line: &str| {
        let pattern = line.trim_start_matches("**").trim_start_matches('/');
        Host::all()
            .filter_map(|host| host.protocol().excludes_below)
            .any(|own| pattern.starts_with(own))
    };
    let lines = list.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#') && !is_hosts(line)).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::means_the_same;

    #[test]
    fn only_housekeeping_leaves_a_protected_file_the_same() {
        for (path, before, after, expected) in [
            (".git/info/exclude", "", "# host\n**/.claude/worktrees/\n", true),
            (".git/info/exclude", "", "src/\n", false),
            (".git/config", "hooksPath = .husky", "hooksPath = /shop/.husky", true),
            (".git/config", "hooksPath = .husky", "hooksPath = /tmp", false),
            (".git/config", "[core]", "[core]\n[branch \"a\"]\nremote = origin", true),
            (".claude/settings.json", "{}", r#"{"model": "any"}"#, true),
            (".claude/settings.json", "{}", r#"{"env": {}}"#, false),
            (".phaselock/config.toml", "", "", false),
        ] {
            let found =
                means_the_same(Path::new("/shop"), path, || Some(before.into()), after.as_bytes());
            assert_eq!(found, expected, "{path}: {after}");
        }
    }
}
