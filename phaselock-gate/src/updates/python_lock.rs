//! `poetry.lock`, `uv.lock` and `Pipfile.lock`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::document::{self, edit, entries, items, remove, take_list, take_table, text};
use super::lock::{Lock, Package};
use super::python::normal;
use super::version::{is_name, is_version, mask};

const CONFIGURED: &str = "the configured index";

/// A package whose source is a registry, if it has one and its name and version are plain.
fn package(name: &str, version: &str, source: String, is_registry: bool) -> Package {
    let mut package = Package::new(&normal(name), version);
    let is_plain = is_name(name) && !name.contains('/') && is_version(version);
    package.registry = (is_registry && is_plain).then(|| source.clone());
    package.source = source;
    package
}

pub(super) fn poetry(source: &str) -> Result<Lock, String> {
    let mut document = document::toml(source)?;
    let mut lock = Lock::default();
    // Before version 2 of the format, the hashes were listed apart from the packages.
    let listed = take_table(&mut document["metadata"], "files");
    for entry in take_list(&mut document, "package") {
        let (name, source) = (text(&entry, "name"), entry.get("source"));
        let is_registry = source.is_none_or(|source| source["type"] == "legacy");
        let source = source.map_or_else(|| CONFIGURED.into(), Value::to_string);
        let mut package = package(name, text(&entry, "version"), source, is_registry);
        for file in items(&entry["files"]).chain(listed.get(name).into_iter().flat_map(items)) {
            package.add_hash(text(file, "hash"));
        }
        for (need, details) in entries(&entry["dependencies"]) {
            package.needs.insert(normal(need));
            let is_located =
                |d: &&Value| ["git", "path", "url", "file"].iter().any(|k| !d[k].is_null());
            let located = items(details).chain([details]).filter(is_located);
            lock.unusual.extend(located.map(|details| format!("{need} = {details}")));
        }
        package.needs_may_grow = entry.get("extras").is_some();
        lock.packages.push(package);
    }
    remove(&mut document["metadata"], &["content-hash", "lock-version", "files"]);
    lock.settings = document;
    Ok(lock)
}

pub(super) fn uv(source: &str) -> Result<Lock, String> {
    let mut document = document::toml(source)?;
    let mut lock = Lock::default();
    for mut entry in take_list(&mut document, "package") {
        let is_registry = entry["source"]["registry"].is_string();
        let (name, version) = (text(&entry, "name"), text(&entry, "version"));
        let mut package = package(name, version, entry["source"].to_string(), is_registry);
        for file in entry.get("sdist").into_iter().chain(items(&entry["wheels"])) {
            package.add_hash(text(file, "hash"));
            let place = folder(file, &package).unwrap_or_else(|| file.to_string());
            let hashed = if text(file, "hash").is_empty() { " with no hash" } else { "" };
            lock.unusual.insert(format!("{place}{hashed}"));
        }
        package.needs = uv_needs(&entry);
        package.needs_may_grow = is_registry;
        if !is_registry {
            for list in ["metadata/requires-dist", "metadata/requires-dev/*"] {
                mask(&mut entry, &format!("{list}/*/specifier"));
            }
            package.contents = entry["metadata"].clone();
        }
        lock.packages.push(package);
    }
    remove(&mut document, &["revision"]);
    mask(&mut document, "manifest/constraints/*/specifier");
    // The resolver derives these from the packages.
    remove(&mut document, &["resolution-markers"]);
    lock.settings = document;
    Ok(lock)
}

fn uv_needs(entry: &Value) -> BTreeSet<String> {
    let groups =
        entries(&entry["optional-dependencies"]).chain(entries(&entry["dev-dependencies"]));
    let lists = groups.map(|(_, list)| list).chain([&entry["dependencies"]]);
    lists.flat_map(items).map(|need| normal(text(need, "name"))).collect()
}

/// Where an index keeps a file of this package and version, without what differs between files.
fn folder(file: &Value, package: &Package) -> Option<String> {
    let address = file["url"].as_str().filter(|url| !url.contains(['?', '#', '\\', '*']))?;
    let (folder, name) = address.rsplit_once('/')?;
    let name = normal(&name.replace("%2B", "+"));
    let rest = name.strip_prefix(&normal(&format!("{}-{}-", package.name, package.version)))?;
    if rest.contains('%') || file.get("path").is_some() {
        return None;
    }
    let parts: Vec<_> = folder.split('/').collect();
    let is_hex = |part: &str| part.chars().all(|c| c.is_ascii_hexdigit());
    let kept = match parts.as_slice() {
        // A digest, split over three folders.
        [kept @ .., a, b, c] if (a.len(), b.len(), c.len()) == (2, 2, 60) => {
            [a, b, c].iter().all(|part| is_hex(part)).then_some(kept)?
        }
        [kept @ .., name, version]
            if normal(name) == package.name && **version == package.version =>
        {
            kept
        }
        [kept @ .., name] if normal(name) == package.name => kept,
        all => all,
    };
    (kept.len() >= 3).then(|| format!("{}/*", kept.join("/")))
}

pub(super) fn pipenv(source: &str) -> Result<Lock, String> {
    let mut document = document::json(source)?;
    let mut lock = Lock { flat: true, ..Lock::default() };
    let first_index = text(&document["_meta"]["sources"][0], "name").to_owned();
    let groups: Vec<_> = entries(&document).map(|(group, _)| group.clone()).collect();
    for group in groups.iter().filter(|group| *group != "_meta") {
        for (name, entry) in take_table(&mut document, group) {
            let known = ["version", "hashes", "index", "markers", "extras"];
            let is_registry = entries(&entry).all(|(key, _)| known.contains(&key.as_str()));
            let index = entry["index"].as_str().unwrap_or(&first_index);
            let source = if is_registry { index.into() } else { entry.to_string() };
            let version = text(&entry, "version").trim_start_matches("==");
            let mut package = package(&name, version, source, is_registry);
            // Pipenv pastes these fields into a requirements file, where they could be options.
            let words = items(&entry["hashes"]).chain(items(&entry["extras"]));
            let is_odd = |word: &&Value| {
                word.as_str()
                    .is_none_or(|word| word.contains(char::is_control) || word.contains(" -"))
            };
            let odd = words.chain(entry.get("markers")).filter(is_odd);
            lock.unusual.extend(odd.map(|word| format!("{name}: {word}")));
            items(&entry["hashes"]).filter_map(Value::as_str).for_each(|h| package.add_hash(h));
            lock.packages.push(package);
        }
    }
    edit(&mut document, "_meta", &mut |meta| remove(meta, &["hash"]));
    lock.settings = document;
    Ok(lock)
}
