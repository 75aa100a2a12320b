//! Builds the index, and scans only the files that have changed since the last one.

use std::{borrow::Cow, collections::HashMap, path::Path};

use crate::{
    scan,
    store::{self, Contents, Store, Unit},
    units::{self, Listed},
};

/// How closely installed packages are compared with the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Care {
    /// A package counts as unchanged until its folder is replaced.
    Packages,
    /// Every file's time and size is compared, which also finds a patch that was applied in place.
    Files,
}

/// The rows of a unit, by path.
pub fn rows_of<'a>(store: &'a Store, folder: &str) -> HashMap<&'a str, usize> {
    let rows = store.unit(folder).map(|unit| unit.rows.start..unit.rows.end.min(store.len()));
    rows.unwrap_or_default().filter_map(|row| Some((store.file(row)?.path, row))).collect()
}

pub fn is_unchanged(store: &Store, row: usize, now: &Listed) -> bool {
    store.file(row).is_some_and(|old| {
        (old.stamp, old.module, old.folder) == (&*now.stamp, &*now.module, &*now.folder)
    })
}

fn records<'a>(root: &Path, old: Option<&'a Store>, unit: &Unit, care: Care) -> Vec<Cow<'a, [u8]>> {
    let is_trusted = care == Care::Packages && !units::is_own(&unit.folder);
    if let Some(old) = old.filter(|_| is_trusted)
        && let Some(known) = old.unit(&unit.folder).filter(|known| known.stamp == unit.stamp)
    {
        return known.rows.clone().filter_map(|row| old.record(row)).map(Cow::from).collect();
    }
    let rows = old.map(|old| rows_of(old, &unit.folder)).unwrap_or_default();
    let record = |now: &Listed| {
        let kept = old.zip(rows.get(&*now.path)).filter(|(old, row)| is_unchanged(old, **row, now));
        kept.and_then(|(old, row)| old.record(*row)).map_or_else(
            || scan::record(now.file(), &|| units::read(root, &now.path)).into_bytes().into(),
            Cow::from,
        )
    };
    units::walk(root, &unit.folder).iter().map(record).collect()
}

/// The bytes of a current index of the shop at `root`, or `None` if the one in the file `previous`
/// is current. `modules` are the folders of the project's own modules, each with a final `/`.
pub fn build(
    root: &Path,
    previous: Option<&Path>,
    modules: &[String],
    care: Care,
) -> Option<Vec<u8>> {
    let old = previous.and_then(Store::open).filter(Store::is_sound);
    let mut contents = Contents { stamp: units::installation_stamp(root), units: Vec::new() };
    let mut all = Vec::new();
    for folder in units::discover(root, modules) {
        let mut unit = Unit { stamp: units::package_stamp(root, &folder), folder, rows: 0..0 };
        let start = all.len();
        all.extend(records(root, old.as_ref(), &unit, care));
        unit.rows = start..all.len();
        contents.units.push(unit);
    }
    let is_current = old.as_ref().is_some_and(|old| {
        (&old.contents.stamp, &old.contents.units) == (&contents.stamp, &contents.units)
            && all.iter().all(|record| matches!(record, Cow::Borrowed(_)))
    });
    (!is_current).then(|| store::lay_out(&contents, &all.iter().map(|r| &**r).collect::<Vec<_>>()))
}
