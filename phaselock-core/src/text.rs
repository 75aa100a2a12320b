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
    let text = name_of(path.as_os_str().as_encoded_bytes());
    if cfg!(windows) { text.replace('\\', "/") } else { text }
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
    name_of(output).split_terminator('\0').map(str::to_owned).collect()
}

/// The last 256 code points of Unicode's private area stand for bytes that are not UTF-8.
const FIRST_ESCAPE: u32 = 0x10_FF00;

/// A file's name as text. Nothing is lost, so two names never collide and [`bytes_of`] undoes it.
pub fn name_of(bytes: &[u8]) -> String {
    let escaped = |byte: &u8| char::from_u32(FIRST_ESCAPE + u32::from(*byte));
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match u32::from(c) < FIRST_ESCAPE {
                true => name.push(c),
                false => name.extend(c.to_string().as_bytes().iter().filter_map(escaped)),
            }
        }
        name.extend(chunk.invalid().iter().filter_map(escaped));
    }
    name
}

pub fn bytes_of(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for c in name.chars() {
        match u32::from(c).checked_sub(FIRST_ESCAPE) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use crate::text::{bytes_of, name_of};

    #[test]
    fn every_name_comes_back_as_its_own_bytes() {
        for bytes in [&b"caf\xe9.txt"[..], "café".as_bytes(), "\u{10FFE9}".as_bytes(), b"\xff\xfe"]
        {
            assert_eq!(bytes_of(&name_of(bytes)), bytes);
        }
        assert_eq!(name_of("café".as_bytes()), "café");
    }
}
