//! The plugin file of a host that has no command hooks.

use super::hook_command::Scope;
use crate::host::HOOK_MARK;

fn text(plugin: &str, scope: Scope) -> String {
    match scope {
        Scope::Project => plugin.to_owned(),
        Scope::User => plugin.replace("IS_IN_PROJECT = true", "IS_IN_PROJECT = false"),
    }
}

/// Whether a file holds this release's plugin, however a formatter has laid it out.
pub fn is_current(plugin: &str, scope: Scope, found: &str) -> bool {
    let is_style = |c: char| c.is_whitespace() || "\u{feff}\"';,()".contains(c);
    text(plugin, scope).replace(is_style, "") == found.replace(is_style, "")
}

/// The text that the plugin's file should have. Somebody else's file of that name is an error.
pub fn wire(plugin: &str, scope: Scope, before: Option<&str>) -> Result<String, String> {
    match before {
        Some(found) if is_current(plugin, scope, found) => Ok(found.to_owned()),
        Some(found) if !found.contains(HOOK_MARK) && !found.trim().is_empty() => {
            Err("it is not Phaselock's plugin, and needs another name".into())
        }
        _ => Ok(text(plugin, scope)),
    }
}
