//! `Cargo.toml` and `Cargo.lock`.

use super::document::{self, items, take_list, text, without};
use super::lock::{Lock, Package};
use super::version::{is_name, is_version, mask};

pub(super) fn manifest(source: &str) -> Result<Lock, String> {
    let mut document = document::toml(source)?;
    for parent in ["", "workspace/", "target/*/"] {
        for table in ["dependencies", "dev-dependencies", "build-dependencies"] {
            mask(&mut document, &format!("{parent}{table}/*"));
            mask(&mut document, &format!("{parent}{table}/*/version"));
        }
    }
    Ok(Lock::of(document))
}

pub(super) fn lock(source: &str) -> Result<Lock, String> {
    let mut document = document::toml(source)?;
    let mut lock = Lock::default();
    for entry in take_list(&mut document, "package") {
        let mut package = Package::new(text(&entry, "name"), text(&entry, "version"));
        let source = text(&entry, "source");
        let is_registry = source.starts_with("registry+") || source.starts_with("sparse+");
        if is_registry && is_name(&package.name) && is_version(&package.version) {
            package.set_registry(source);
        } else {
            package.source = if source.is_empty() { "a local path" } else { source }.into();
        }
        package.add_hash(text(&entry, "checksum"));
        let needs =
            items(&entry["dependencies"]).filter_map(|need| need.as_str()?.split(' ').next());
        package.needs = needs.map(String::from).collect();
        // Another package's features can switch on an optional need of an unchanged package.
        package.needs_may_grow = is_registry;
        package.contents = without(&entry, &["dependencies"]);
        if let Some(replacement) = entry.get("replace") {
            lock.unusual.insert(format!("{} replaced by {replacement}", package.name));
        }
        lock.packages.push(package);
    }
    lock.settings = document;
    Ok(lock)
}
