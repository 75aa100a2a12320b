//! What every format is read into, and the rules that compare two readings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::difference;
use super::version::is_same;

/// A manifest or a lock file.
#[derive(Default)]
pub(super) struct Lock {
    /// All that must stay equal, with plain versions masked.
    pub settings: Value,
    pub packages: Vec<Package>,
    /// Aliases, addresses and paths that entries mention. An update may not add one.
    pub unusual: BTreeSet<String>,
    /// The format does not record which package needs which.
    pub flat: bool,
}

#[derive(Default)]
pub(super) struct Package {
    pub name: String,
    pub version: String,
    /// Where it comes from, in a form that is equal for all its versions.
    pub source: String,
    /// The part of the source that other packages can share. Without one, as for a git or path
    /// source, the package may neither appear nor change its version.
    pub registry: Option<String>,
    pub hashes: BTreeSet<String>,
    /// The package manager itself writes no hash for such an entry, so a new one needs none.
    pub hash_is_optional: bool,
    /// What must stay equal while the version does.
    pub contents: Value,
    pub needs: BTreeSet<String>,
    /// The format lists only the optional needs that are in use.
    pub needs_may_grow: bool,
}

impl Lock {
    pub fn of(settings: Value) -> Self {
        Self { settings, ..Self::default() }
    }
}

impl Package {
    pub fn new(name: &str, version: &str) -> Self {
        Self { name: name.into(), version: version.into(), ..Self::default() }
    }

    pub fn set_registry(&mut self, registry: &str) {
        self.source = registry.into();
        self.registry = Some(registry.into());
    }

    pub fn add_hash(&mut self, hash: &str) {
        self.hashes.extend(hash.split_whitespace().map(String::from));
    }
}

pub(super) fn compare(before: &Lock, after: &Lock) -> Result<(), String> {
    if let Some(change) = difference(&before.settings, &after.settings, "") {
        return Err(format!("{change}, which is more than a change of version."));
    }
    let known = by_name(before);
    for package in &after.packages {
        match known.get(package.name.as_str()) {
            Some(earlier) => check_known(package, earlier)?,
            None => check_new(package, before)?,
        }
    }
    if let Some(mention) = after.unusual.difference(&before.unusual).next() {
        return Err(format!("`{mention}` is new, and is not a plain version from a registry."));
    }
    match unneeded(&known, after) {
        Some(name) if !after.flat => Err(format!("`{name}` is new, and no package needs it.")),
        _ => Ok(()),
    }
}

type ByName<'a> = BTreeMap<&'a str, Vec<&'a Package>>;

fn by_name(lock: &Lock) -> ByName<'_> {
    let mut names = ByName::new();
    for package in &lock.packages {
        names.entry(&package.name).or_default().push(package);
    }
    names
}

fn check_known(package: &Package, earlier: &[&Package]) -> Result<(), String> {
    let Package { name, version, source, .. } = package;
    let peers: Vec<_> = earlier.iter().filter(|old| old.source == *source).collect();
    if peers.is_empty() {
        return Err(format!("`{name}` now comes from another source, `{source}`."));
    }
    let twins: Vec<_> = peers.iter().filter(|old| is_same(&old.version, version)).collect();
    if twins.is_empty() {
        if package.registry.is_none() {
            return Err(format!("`{name}` changed its version, and is not from a registry."));
        }
        return check_hashed(package, peers.iter().any(|old| !old.hashes.is_empty()));
    }
    if !twins.iter().any(|old| old.hashes == package.hashes) {
        return Err(format!("The hash or commit of `{name}` {version} changed or was removed."));
    }
    let is_new = |need: &&String| !twins.iter().any(|old| old.needs.contains(*need));
    if let Some(need) = package.needs.iter().find(is_new).filter(|_| !package.needs_may_grow) {
        return Err(format!("`{name}` kept its version, but now needs `{need}`."));
    }
    let changes = twins.iter().map(|old| difference(&old.contents, &package.contents, ""));
    match changes.min().flatten() {
        Some(change) => Err(format!("`{name}` kept its version, but {change}.")),
        None => Ok(()),
    }
}

fn check_new(package: &Package, before: &Lock) -> Result<(), String> {
    let Package { name, source, registry, .. } = package;
    let peers = || before.packages.iter().filter(|old| old.registry == *registry);
    if registry.is_none() || peers().next().is_none() {
        return Err(format!("`{name}` is new, and `{source}` is no registry that the file used."));
    }
    check_hashed(package, !package.hash_is_optional && peers().any(|old| !old.hashes.is_empty()))
}

fn check_hashed(package: &Package, expected: bool) -> Result<(), String> {
    if expected && package.hashes.is_empty() {
        return Err(format!("`{}` {} has no hash.", package.name, package.version));
    }
    Ok(())
}

/// A new package that no chain of needs reaches from one that the file already had.
fn unneeded<'a>(known: &ByName<'_>, after: &'a Lock) -> Option<&'a str> {
    let (mut reached, mut waiting): (Vec<_>, Vec<_>) =
        after.packages.iter().partition(|package| known.contains_key(package.name.as_str()));
    while let Some(package) = reached.pop() {
        reached.extend(waiting.extract_if(.., |new| package.needs.contains(&new.name)));
    }
    waiting.first().map(|package| package.name.as_str())
}
