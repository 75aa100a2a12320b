//! `yarn.lock`, in Yarn 1's own syntax or in the YAML of later releases.

use serde_json::{Map, Value};

use super::document::{self, edit, entries, remove, text, without};
use super::lock::{Lock, Package};
use super::npm::{self, TABLES};
use super::version::{is_range, is_version, mask_if};

pub(super) fn lock(source: &str) -> Result<Lock, String> {
    let is_berry = source.lines().any(|line| line == "__metadata:");
    let document = if is_berry { document::yaml(source)? } else { classic(source)? };
    let mut lock = Lock::of(Map::new().into());
    for (key, entry) in entries(&document) {
        if key == "__metadata" || text(entry, "resolution").contains("@workspace:") {
            lock.settings[key] = masked_workspace(entry);
            continue;
        }
        // One entry may serve several names, and each is judged on its own.
        for descriptor in key.split(", ") {
            let (name, range) = npm::split(descriptor);
            let mut package = Package::new(name, text(entry, "version"));
            if is_berry {
                locate_berry(&mut package, entry);
            } else {
                locate_classic(&mut package, range, entry);
            }
            npm::note_range(&mut lock, name, &without_builtin_patch(name, range));
            for table in TABLES {
                npm::add_needs(&mut lock, &mut package, &entry[table]);
            }
            package.contents = without(entry, &TABLES);
            remove(&mut package.contents, &["integrity", "checksum"]);
            lock.packages.push(package);
        }
    }
    Ok(lock)
}

fn masked_workspace(entry: &Value) -> Value {
    let mut entry = entry.clone();
    for table in TABLES {
        let path = format!("{table}/*");
        edit(&mut entry, &path, &mut |range| {
            if range.is_number() {
                *range = range.to_string().into();
            }
        });
        mask_if(&mut entry, &path, |range| is_range(range.strip_prefix("npm:").unwrap_or(range)));
    }
    entry
}

fn locate_classic(package: &mut Package, range: &str, entry: &Value) {
    let name = package.name.clone();
    let real_name = range.strip_prefix("npm:").map_or(name.as_str(), |alias| npm::split(alias).0);
    let resolved = text(entry, "resolved");
    let (address, hash) = resolved.split_once('#').unwrap_or((resolved, ""));
    npm::locate(package, entry["name"].as_str().unwrap_or(real_name), Some(&address.into()));
    package.add_hash(hash);
    package.add_hash(text(entry, "integrity"));
}

fn locate_berry(package: &mut Package, entry: &Value) {
    let resolution = text(entry, "resolution");
    let (real_name, reference) = npm::split(resolution);
    let plain = without_builtin_patch(real_name, reference);
    if plain.strip_prefix("npm:") == Some(&package.version) && is_version(&package.version) {
        npm::locate(package, real_name, None);
    } else {
        package.source = resolution.into();
    }
    package.add_hash(text(entry, "checksum"));
    // Yarn records no checksum for a package that only some platforms install.
    package.hash_is_optional = entry["conditions"].is_string();
}

/// Yarn patches a few packages, such as TypeScript, with patches that are part of Yarn itself.
fn without_builtin_patch(name: &str, reference: &str) -> String {
    let unpatched = || {
        let (inner, patch) = reference.strip_prefix(&format!("patch:{name}@"))?.split_once('#')?;
        let (patch, details) = patch.split_once("::").unwrap_or((patch, ""));
        let patch = patch.trim_start_matches("optional!").trim_start_matches('~');
        let is_detail = |pair: &str| pair.starts_with("version=") || pair.starts_with("hash=");
        (patch == format!("builtin<compat/{name}>") && details.split_terminator('&').all(is_detail))
            .then(|| inner.replace("npm%3A", "npm:"))
    };
    unpatched().unwrap_or_else(|| reference.into())
}

/// Reads only the layout that Yarn 1 writes, and none of the rest that it would accept.
fn classic(source: &str) -> Result<Value, String> {
    let mut document = Value::from(Map::new());
    let mut parents: Vec<String> = Vec::new();
    for (index, line) in source.split('\n').enumerate() {
        let odd = || format!("line {} is not as Yarn writes it", index + 1);
        if line.contains(char::is_control) {
            return Err(odd());
        }
        let content = line.trim_start_matches(' ');
        if content.is_empty() || line.starts_with('#') {
            continue;
        }
        let indent = line.len() - content.len();
        if indent % 2 == 1 || indent / 2 > parents.len() || indent > 4 {
            return Err(odd());
        }
        parents.truncate(indent / 2);
        let (key, value) = classic_line(content).ok_or_else(odd)?;
        let opens_table = value.is_object();
        let parent = parents.iter().try_fold(&mut document, |table, key| table.get_mut(key));
        let parent = parent.and_then(Value::as_object_mut).ok_or_else(odd)?;
        if parent.insert(key.clone(), value).is_some() {
            return Err(format!("the key `{key}` is given twice"));
        }
        if opens_table {
            parents.push(key);
        }
    }
    Ok(document)
}

fn classic_line(line: &str) -> Option<(String, Value)> {
    if let Some(header) = line.strip_suffix(':') {
        let keys: Option<Vec<_>> = header.split(", ").map(unquote).collect();
        return Some((keys?.join(", "), Map::new().into()));
    }
    let (key, value) = line.split_once(' ')?;
    Some((unquote(key)?.into(), unquote(value)?.into()))
}

fn unquote(word: &str) -> Option<&str> {
    let quoted = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let bare = quoted.or((!word.contains([' ', ':', ','])).then_some(word))?;
    (!bare.contains(['"', '\\'])).then_some(bare)
}
