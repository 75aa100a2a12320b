//! Digests, names and lists as text.

use std::path::Path;

/// The BLAKE3 hash of the content, in hexadecimal.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    blake3::hash(content.as_ref()).to_hex().to_string()
}

/// A digest that is short enough to name a cache entry.
pub fn short_digest(content: impl AsRef<[u8]>) -> String {
    digest(content)[..24].to_owned()
}

/// The path as text, with `/` between its parts on every platform.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// Cuts text to at most `most` bytes, ending in an ellipsis if something was left out.
pub fn clip(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(most.saturating_sub(3))])
}

/// Writes a value as JSON. This cannot fail for our own types, whose keys are all text.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Lower-case words joined by hyphens, fit for a file's name.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(8).collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}

/// Joins names for a message, and cuts a very long list short.
pub fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    clip(&phaselock_gate::list(&items.into_iter().cloned().collect::<Vec<_>>()), 2000)
}

/// The names in a program's output, each of which ends in a zero byte.
pub fn names_in(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(str::to_owned).collect()
}
