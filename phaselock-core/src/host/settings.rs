//! What the hosts' settings files are, and what in them concerns hooks.

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::Host;

/// The text by which Phaselock's hook commands are recognised in a settings file.
pub const HOOK_MARK: &str = "phaselock hook ";

/// The flag of a hook command that waits for a decision.
pub const WAIT_FLAG: &str = " --wait ";

/// Every host's hook settings in a project. A final `/` means a whole folder.
pub fn in_project() -> impl Iterator<Item = &'static str> {
    Host::all().flat_map(|host| host.protocol().settings).copied()
}

/// Every host's hook settings in the user's home folder.
pub fn in_user_home() -> impl Iterator<Item = &'static str> {
    in_project().chain(Host::all().flat_map(|host| host.protocol().user_settings).copied())
}

/// JSON with comments and trailing commas, and no other liberties.
pub fn syntax() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

/// Whether a file's text has a hook of ours, even if the file was saved as UTF-16.
pub fn mention_our_hooks(text: &str) -> bool {
    text.replace('\0', "").contains(HOOK_MARK)
}

/// Reads settings as hosts do, with comments allowed. An empty file is null.
pub fn parse(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let parsed = jsonc_parser::parse_to_serde_value::<Option<Value>>(text, &syntax());
    parsed.ok().map(Option::unwrap_or_default)
}

/// Whether these settings would switch all hooks off, in any host.
pub fn switch_hooks_off(settings: &Value) -> bool {
    Host::all().any(|host| (host.protocol().switches_hooks_off)(settings))
}

/// Our hook commands, anywhere in the settings.
pub fn our_commands(settings: &Value) -> Vec<&str> {
    match settings {
        Value::String(text) if text.contains(HOOK_MARK) => vec![text],
        Value::Array(items) => items.iter().flat_map(our_commands).collect(),
        Value::Object(fields) => fields.values().flat_map(our_commands).collect(),
        _ => Vec::new(),
    }
}

/// Whether a path, in a project or elsewhere, is some host's settings.
pub fn is_settings_file(path: &str) -> bool {
    in_user_home().any(|name| path.ends_with(name) || (name.ends_with('/') && path.contains(name)))
}

/// The part of a settings file that can affect hooks; none if it does not parse. Hosts rewrite
/// the rest all the time, for example to save a permission.
pub fn what_affects_hooks(path: &str, text: &str) -> Option<Value> {
    let settings = if path.ends_with(".toml") { toml::from_str(text).ok()? } else { parse(text)? };
    if Host::wired().any(|(_, wiring)| !wiring.is_wrapped && path.ends_with(wiring.file)) {
        return Some(settings);
    }
    let is_opencodes = ["opencode.json", "opencode.jsonc", "opencode/config.json"]
        .iter()
        .any(|it| path.ends_with(it));
    let pairs = settings.as_object().into_iter().flatten();
    let kept = pairs.filter(|(key, value)| {
        // Much in OpenCode's settings loads code, and all that it adds by itself is `$schema`.
        if is_opencodes { *key != "$schema" } else { can_affect_hooks(key, value) }
    });
    let plugins = settings.get("enabledPlugins").and_then(Value::as_object).into_iter().flatten();
    let our_plugin = plugins.filter(|(name, _)| name.starts_with("phaselock@"));
    Some(kept.chain(our_plugin).map(|(key, value)| (key.clone(), value.clone())).collect())
}

/// Whether a top-level setting can affect hooks. `env` can, by putting another `phaselock` on the
/// path.
fn can_affect_hooks(key: &str, value: &Value) -> bool {
    let is_about_hooks = |key: &str| key.to_lowercase().contains("hook");
    let mut inner_keys = value.as_object().into_iter().flat_map(|table| table.keys());
    is_about_hooks(key)
        || key == "env"
        || (key == "features" && inner_keys.any(|key| is_about_hooks(key)))
}
