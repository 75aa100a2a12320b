//! `package.json` and npm's lock file, and what Yarn and pnpm share with them.

use serde_json::{Map, Value};

use super::document::{self, entries, remove, take_table, text, without};
use super::lock::{Lock, Package};
use super::version::{self, is_range, is_version, mask};

pub(super) const TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// The source of an entry that leaves the choice of registry to the user's settings.
pub(super) const CONFIGURED: &str = "the configured registry";

/// Keys that depend on the rest of the tree or on npm's release, and choose no code.
const INCIDENTAL: [&str; 12] = [
    "dev",
    "devOptional",
    "optional",
    "peer",
    "extraneous",
    "license",
    "funding",
    "deprecated",
    "engines",
    "libc",
    "requires",
    "integrity",
];

pub(super) fn manifest(text: &str) -> Result<Lock, String> {
    let mut document = document::json(text)?;
    mask_ranges(&mut document);
    for path in ["overrides/*", "overrides/*/*", "resolutions/*", "pnpm/overrides/*"] {
        mask(&mut document, path);
    }
    Ok(Lock::of(document))
}

pub(super) fn mask_ranges(manifest: &mut Value) {
    for table in TABLES {
        mask(manifest, &format!("{table}/*"));
    }
}

pub(super) fn lock(source: &str) -> Result<Lock, String> {
    let mut document = document::json(source)?;
    let mut lock = Lock::default();
    let mut local = Map::new();
    for (place, mut entry) in take_table(&mut document, "packages") {
        let installed = place.rsplit_once("node_modules/");
        match installed.filter(|(above, _)| above.is_empty() || above.ends_with('/')) {
            Some((above, name)) if entry["link"].is_null() && is_inside(above) => {
                add(&mut lock, name, &entry);
            }
            _ => {
                mask_ranges(&mut entry);
                if place.is_empty() {
                    mask(&mut entry, "version");
                }
                local.insert(place, entry);
            }
        }
    }
    add_nested(&mut lock, take_table(&mut document, "dependencies"));
    // npm copies the project's own version from the manifest whenever it writes the file.
    mask(&mut document, "version");
    lock.settings = document;
    if !local.is_empty() {
        lock.settings["packages"] = local.into();
    }
    Ok(lock)
}

fn is_inside(folder: &str) -> bool {
    !folder.starts_with('/') && !folder.contains("..") && !folder.contains(['\\', ':'])
}

/// Versions 1 and 2 of the format nest entries as their folders are nested.
fn add_nested(lock: &mut Lock, table: Map<String, Value>) {
    for (name, mut entry) in table {
        add_nested(lock, take_table(&mut entry, "dependencies"));
        add(lock, &name, &entry);
    }
}

fn add(lock: &mut Lock, name: &str, entry: &Value) {
    let mut package = Package::new(name, text(entry, "version"));
    let real_name = entry["name"].as_str().unwrap_or(name);
    locate(&mut package, real_name, entry.get("resolved"));
    let is_bundled = entry["inBundle"] == true || entry["bundled"] == true;
    package.hash_is_optional = is_bundled && entry["resolved"].is_null();
    package.add_hash(text(entry, "integrity"));
    for table in TABLES.iter().chain(&["requires"]) {
        add_needs(lock, &mut package, &entry[table]);
    }
    package.contents = without(entry, &INCIDENTAL);
    remove(&mut package.contents, &TABLES);
    lock.packages.push(package);
}

/// Sets the source, which is a registry only if the address is that of this package and version.
pub(super) fn locate(package: &mut Package, real_name: &str, address: Option<&Value>) {
    let version = &package.version;
    let registry = match address {
        None => Some(CONFIGURED),
        Some(address) => address.as_str().and_then(|address| {
            let short = real_name.rsplit('/').next()?;
            let tarball = |file| format!("/{real_name}/-/{file}-{version}.tgz");
            [short, real_name].into_iter().find_map(|file| address.strip_suffix(&tarball(file)))
        }),
    };
    let registry = registry.filter(|base| *base == CONFIGURED || base.starts_with("http"));
    match registry.filter(|_| is_name(real_name) && is_name(&package.name) && is_version(version)) {
        Some(registry) if real_name == package.name => package.set_registry(registry),
        Some(registry) => package.set_registry(&format!("{registry}, as an alias of {real_name}")),
        None => package.source = address.map_or_else(|| version.clone(), Value::to_string),
    }
}

pub(super) fn is_name(name: &str) -> bool {
    let scoped = name.strip_prefix('@');
    version::is_name(scoped.unwrap_or(name))
        && name.matches('/').count() == usize::from(scoped.is_some())
}

/// Splits `@scope/name@range` after the name.
pub(super) fn split(descriptor: &str) -> (&str, &str) {
    match descriptor.match_indices('@').find(|(at, _)| *at > 0) {
        Some((at, _)) => (&descriptor[..at], &descriptor[at + 1..]),
        None => (descriptor, ""),
    }
}

pub(super) fn add_needs(lock: &mut Lock, package: &mut Package, table: &Value) {
    for (name, range) in entries(table) {
        package.needs.insert(name.clone());
        note_range(lock, name, &range.as_str().map_or_else(|| range.to_string(), String::from));
    }
}

/// Published packages ask for more than a manifest may move to, such as `*` and `latest`.
pub(super) fn note_range(lock: &mut Lock, name: &str, range: &str) {
    let bare = range.strip_prefix("npm:").filter(|rest| is_range(rest) || *rest == "*");
    let is_open = |part: &str| ["", "*", "x", "latest", "next", "insiders"].contains(&part.trim());
    if !bare.unwrap_or(range).split("||").all(|part| is_range(part) || is_open(part)) {
        lock.unusual.insert(format!("{name}@{range}"));
    }
}
