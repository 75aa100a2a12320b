//! Files that are watched although git does not report them, and changes that do not count.

use std::{collections::BTreeSet, path::Path};

use phaselock_gate::HOOK_SETTINGS;
use serde_json::Value;

use crate::{
    config::CONFIG,
    project::{GATES, Project, RULES, SIGNERS},
    store,
};

impl Project<'_> {
    pub(super) fn always_watched(&self) -> BTreeSet<String> {
        let mut files = Vec::new();
        for base in [&self.root, &self.engine.environment.user_home] {
            files.extend(HOOK_SETTINGS.map(|name| base.join(name)));
        }
        files.extend([CONFIG, SIGNERS, "app/etc/env.php"].map(|name| self.root.join(name)));
        files.extend(["approval.pub", "own"].map(|name| self.engine.home().keys().join(name)));
        if let Some(git) = self.git().common_folder() {
            files.extend(["config", "info/exclude", "info/attributes"].map(|name| git.join(name)));
            files.extend(
                store::entries(&git.join("hooks"))
                    .into_iter()
                    .filter(|hook| hook.extension().is_none_or(|end| end != "sample")),
            );
        }
        // Git reports these, unless the team keeps the whole folder out of it.
        if store::read_source(&self.root.join(".gitignore"))
            .is_some_and(|text| text.contains(".phaselock"))
        {
            files.extend(
                [GATES, RULES]
                    .iter()
                    .flat_map(|folder| store::files_below(&self.root.join(folder))),
            );
        }
        files
            .iter()
            .filter(|file| file.symlink_metadata().is_ok())
            .map(|file| self.relative(file))
            .collect()
    }
}

/// What merely running code leaves behind, in a project that forgot to ignore it.
pub fn is_litter(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    (path.contains("__pycache__/") && name.ends_with(".pyc"))
        || matches!(name, ".DS_Store" | ".phpunit.result.cache")
}

/// Tools hide their cache folders with a `.gitignore` inside.
pub(super) fn hides_a_cache(file: &Path) -> bool {
    let Some(folder) = file.parent().filter(|_| file.ends_with(".gitignore")) else { return false };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !folder.join(CONFIG).exists()
        && (name.starts_with('.')
            || matches!(&*name, "htmlcov" | "dist")
            || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| folder.join(sign).exists()))
}

/// Hosts save permissions in their settings, and git notes branches in its config.
pub(super) fn means_the_same(
    path: &str,
    before: impl FnOnce() -> Option<Vec<u8>>,
    after: &[u8],
) -> bool {
    let gist: fn(&str) -> Option<Value> = match path {
        _ if path.ends_with(".git/config") => git_gist,
        _ if !HOOK_SETTINGS.iter().any(|name| path.ends_with(name)) => return false,
        _ if path.ends_with(".toml") => |text| hook_keys(toml::from_str(text).ok()?),
        _ if path.ends_with("hooks.v1.json") => {
            |text| jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
        }
        _ => |text| {
            hook_keys(
                jsonc_parser::parse_to_serde_value::<Option<Value>>(text, &Default::default())
                    .ok()?
                    .unwrap_or_default(),
            )
        },
    };
    let gist = |bytes: &[u8]| gist(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'));
    gist(after).is_some_and(|after| before().and_then(|before| gist(&before)) == Some(after))
}

/// `env` can put another `phaselock` on the path.
fn hook_keys(settings: Value) -> Option<Value> {
    let pairs = settings.as_object().into_iter().flatten();
    let matters = |key: &str, value: &Value| {
        key.to_lowercase().contains("hook")
            || key == "env"
            || (key == "features" && value.to_string().contains("hook"))
    };
    Some(
        pairs
            .filter(|(key, value)| matters(key, value))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    )
}

fn git_gist(config: &str) -> Option<Value> {
    let mut is_routine = false;
    let lines = config.lines().map(str::trim).filter(|line| {
        if line.starts_with('[') {
            let routine = ["[branch ", "[submodule ", "[lfs", "[maintenance]", "[gui]"];
            is_routine = routine.iter().any(|start| line.starts_with(start))
                && line.find(']') == Some(line.len() - 1);
        }
        !is_routine
    });
    Some(lines.collect())
}
