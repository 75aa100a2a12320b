//! `composer.json` and `composer.lock`.

use serde_json::Value;

use super::document::{self, entries, items, remove, take_list, text, without};
use super::lock::{Lock, Package};
use super::version::{is_name, is_range, is_version, mask_if};

/// Keys that a registry rewrites for a released version, and that choose no code.
const INCIDENTAL: [&str; 10] = [
    "abandoned",
    "authors",
    "description",
    "funding",
    "homepage",
    "keywords",
    "license",
    "suggest",
    "support",
    "time",
];

pub(super) fn manifest(source: &str) -> Result<Lock, String> {
    let mut document = document::json(source)?;
    for path in ["require/*", "require-dev/*"] {
        mask_if(&mut document, path, is_released);
    }
    Ok(Lock::of(document))
}

/// A range such as `2.x-dev` names a branch.
fn is_released(range: &str) -> bool {
    is_range(range) && !range.to_ascii_lowercase().contains("dev")
}

pub(super) fn lock(source: &str) -> Result<Lock, String> {
    let mut document = document::json(source)?;
    let mut lock = Lock::default();
    for list in ["packages", "packages-dev"] {
        for entry in take_list(&mut document, list) {
            lock.packages.push(package(&entry));
            let name = text(&entry, "name");
            let paths = [&entry["autoload"], &entry["bin"], &entry["include-path"]];
            for path in paths.into_iter().chain([&entry["target-dir"]]).flat_map(outward_paths) {
                lock.unusual.insert(format!("{name}: a path outside the package, {path}"));
            }
            if let Some(options) = entry.get("transport-options") {
                lock.unusual.insert(format!("transport-options: {options}"));
            }
        }
    }
    remove(&mut document, &["content-hash", "plugin-api-version", "_readme"]);
    // Composer has written an empty table both as `[]` and as `{}`.
    if let Some(table) = document.as_object_mut() {
        table.retain(|_, value| !["[]", "{}"].contains(&value.to_string().as_str()));
    }
    for path in ["platform/*", "platform-dev/*"] {
        mask_if(&mut document, path, is_released);
    }
    lock.settings = document;
    Ok(lock)
}

fn outward_paths(value: &Value) -> Vec<&str> {
    match value.as_str() {
        Some(path) if path.contains("..") || path.contains(':') => vec![path],
        // Composer reads a leading slash as the package's root, but not all its releases did.
        Some(path) if path.len() > 1 && path.starts_with(['/', '\\']) => vec![path],
        _ => items(value).chain(entries(value).map(|(_, v)| v)).flat_map(outward_paths).collect(),
    }
}

fn package(entry: &Value) -> Package {
    let mut package = Package::new(text(entry, "name"), text(entry, "version"));
    package.needs = entries(&entry["require"]).map(|(name, _)| name.to_lowercase()).collect();
    package.contents = without(entry, &INCIDENTAL);
    package.add_hash(text(&entry["dist"], "shasum"));
    let places = ["source", "dist"].map(|key| template(&entry[key], &package.version));
    for place in [&entry["source"], &entry["dist"]] {
        package.add_hash(text(place, "reference"));
    }
    package.source = places.join(" ");
    let is_release = is_name(&package.name)
        && is_version(&package.version)
        && is_released(&package.version)
        && entry["dist"].is_object()
        && entry["dist"]["type"] != "path";
    if is_release {
        package.registry = Some(registry(entry, &package));
    }
    package
}

/// An address with the version and the commit taken out.
fn template(place: &Value, version: &str) -> String {
    if place.is_null() {
        return "none".into();
    }
    let mut address = text(place, "url").to_owned();
    let commit = text(place, "reference");
    let rest = without(place, &["url", "reference", "shasum"]);
    if address.contains(['{', '}']) {
        return place.to_string();
    }
    // The host stays as it is, whatever the version is called.
    let start = address.match_indices('/').nth(2).map_or(address.len(), |(at, _)| at);
    let path = address.split_off(start);
    let is_commit = commit.len() >= 40 && commit.chars().all(|c| c.is_ascii_hexdigit());
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", &path));
    let file = match is_commit && file.contains(commit) {
        true => file.replace(commit, "{commit}"),
        false if place["type"] != "git" && is_version(version) => {
            let number = version.trim_start_matches('v');
            file.replace(&format!("{number}.0."), "{version}.").replace(number, "{version}")
        }
        false => file.into(),
    };
    // A branch in place of a commit would let the contents change later.
    let loose = if is_commit || place["type"] != "git" { "" } else { commit };
    format!("{address}{folders}/{file}{loose} {rest}")
}

/// Each Composer package has a repository of its own, so packages share a host and an owner.
/// An owner that is named like the package's vendor may be new. Any other has to be one that
/// the vendor's packages already use.
fn registry(entry: &Value, package: &Package) -> String {
    let (vendor, short) = package.name.split_once('/').unwrap_or_default();
    let source = package.source.to_lowercase();
    let address = text(&entry["source"], "url").to_lowercase();
    let mut parts = address.trim_end_matches(".git").rsplit(['/', ':']);
    let shared = match (parts.next(), parts.next()) {
        (Some(repository), Some(owner)) if is_name(repository) && is_name(owner) => {
            let anyone = if owner == vendor { String::new() } else { format!("{vendor}={owner}") };
            source.replace(&format!("/{owner}/{repository}"), &format!("/{{{anyone}}}"))
        }
        _ => source.replace(&format!("/{short}/"), "/{}/").replace(&format!("-{short}-"), "-{}-"),
    };
    format!("{shared} {}", text(entry, "notification-url"))
}
