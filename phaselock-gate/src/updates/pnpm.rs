//! `pnpm-lock.yaml`, in versions 5, 6 and 9 of its format.

use std::collections::BTreeMap;

use serde_json::Value;

use super::document::{self, edit, entries, remove, take_table, text, without};
use super::lock::{Lock, Package};
use super::npm::{self, TABLES};
use super::version::{is_version, mask, mask_if};

/// Keys that depend on the rest of the tree or on pnpm's release, and choose no code.
const INCIDENTAL: [&str; 6] =
    ["dev", "optional", "deprecated", "engines", "libc", "transitivePeerDependencies"];

pub(super) fn lock(source: &str) -> Result<Lock, String> {
    let mut document = document::yaml(source)?;
    let mut lock = Lock::default();
    let mut packages = BTreeMap::new();
    for (key, entry) in take_table(&mut document, "packages") {
        let (name, version) = identify(&key);
        let mut package = Package::new(name, version);
        let resolution = &entry["resolution"];
        npm::locate(&mut package, name, resolution.get("tarball"));
        let is_plain = entries(resolution).all(|(key, _)| key == "integrity" || key == "tarball")
            && entry.get("name").is_none_or(|stated| stated == name)
            && entry.get("version").is_none_or(|stated| stated == version)
            && entry.get("id").is_none();
        if !is_plain {
            (package.source, package.registry) = (format!("{key} {resolution}"), None);
        }
        package.add_hash(text(resolution, "integrity"));
        add_needs(&mut lock, &mut package, &entry);
        package.contents = without(&entry, &INCIDENTAL);
        remove(&mut package.contents, &TABLES);
        packages.insert(key, package);
    }
    for (key, snapshot) in take_table(&mut document, "snapshots") {
        let rest = without(&without(&snapshot, &INCIDENTAL), &TABLES);
        // pnpm merges a snapshot into its package, so one could bring its own resolution.
        lock.unusual.extend(entries(&rest).map(|(field, value)| format!("{key} {field} {value}")));
        match packages.get_mut(without_peers(&key)) {
            Some(package) => add_needs(&mut lock, package, &snapshot),
            None => return Err(format!("the snapshot `{key}` has no package")),
        }
    }
    // Optional peers come and go with the rest of the tree, so they are needs from the start.
    for package in packages.values_mut() {
        let peers = entries(&package.contents["peerDependenciesMeta"]);
        package.needs.extend(peers.map(|(name, _)| name.clone()));
    }
    mask_importer(&mut document);
    edit(&mut document, "importers/*", &mut mask_importer);
    for path in ["overrides/*", "catalogs/*/*/specifier", "catalogs/*/*/version"] {
        mask(&mut document, path);
    }
    lock.settings = document;
    lock.packages = packages.into_values().collect();
    Ok(lock)
}

fn mask_importer(importer: &mut Value) {
    mask(importer, "specifiers/*");
    for table in TABLES {
        mask(importer, &format!("{table}/*/specifier"));
        mask_if(importer, &format!("{table}/*/version"), is_reference);
        mask_if(importer, &format!("{table}/*"), is_reference);
    }
}

fn add_needs(lock: &mut Lock, package: &mut Package, entry: &Value) {
    npm::add_needs(lock, package, &entry["peerDependencies"]);
    for table in ["dependencies", "optionalDependencies"] {
        for (name, reference) in entries(&entry[table]) {
            package.needs.insert(name.clone());
            if !reference.as_str().is_some_and(is_reference) {
                lock.unusual.insert(format!("{name}: {reference}"));
            }
        }
    }
}

fn without_peers(key: &str) -> &str {
    key.split('(').next().unwrap_or(key)
}

/// A version, with the peers that it was resolved for in brackets or after an underscore.
fn is_reference(reference: &str) -> bool {
    !reference.contains(':') && reference.split(['(', '_']).next().is_some_and(is_version)
}

fn identify(key: &str) -> (&str, &str) {
    let key = without_peers(key.strip_prefix('/').unwrap_or(key));
    match key.rsplit_once('/') {
        Some((name, version)) if npm::is_name(name) && is_reference(version) => {
            (name, version.split('_').next().unwrap_or(version))
        }
        _ => npm::split(key),
    }
}
