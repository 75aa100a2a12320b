//! The index as bytes: a header, the list of units, where each file's record starts, the facts
//! sorted by the hash of their key, and the records. Every read is checked against the bounds.

use std::{ops::Range, path::Path};

use memchr::{memchr, memchr_iter};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use crate::facts::{self, Fact, File, Kind};

/// The number changes whenever the layout does, or what a scanner records.
const MARK: &[u8; 8] = b"PLSHOP02";
const HEADER: usize = 48;
const ENTRY: usize = 16;

/// A folder that is refreshed as one: a package, a module or a theme.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub folder: String,
    pub stamp: String,
    pub rows: Range<usize>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// Changes when Composer installs anything.
    pub stamp: String,
    pub units: Vec<Unit>,
}

pub struct Store {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    pub contents: Contents,
    rows: Range<usize>,
    entries: Range<usize>,
}

/// The kind is the highest byte, so that the facts of a kind lie together.
fn hash(kind: u8, key: &[u8]) -> u64 {
    let mix = |hash: u64, c: &u8| (hash ^ u64::from(c | 0x20)).wrapping_mul(0x100_0000_01b3);
    u64::from(kind) << 56 | key.iter().fold(0xcbf2_9ce4_8422_2325, mix) >> 8
}

fn checksum(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    let mix = |sum: u64, word: u64| (sum.rotate_left(5) ^ word).wrapping_mul(0x517c_c1b7_2722_0a95);
    words.chain(rest.iter().map(|c| u64::from(*c))).fold(0, mix)
}

fn number(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

pub fn lay_out(contents: &Contents, records: &[&[u8]]) -> Vec<u8> {
    let (mut starts, mut entries) = (vec![0], Vec::new());
    for (row, record) in records.iter().enumerate() {
        for at in memchr_iter(b'\n', record).map(|at| at + 1).filter(|at| *at < record.len()) {
            let key = &record[at + 1..];
            let key = &key[..memchr(b'\t', key).unwrap_or(0)];
            entries.push([hash(record[at], key), (row as u64) << 32 | at as u64]);
        }
        starts.push(starts[row] + record.len() as u64);
    }
    entries.sort_unstable();
    let listed = serde_json::to_vec(contents).unwrap_or_default();
    let sizes = [listed.len(), starts.len() * 8, entries.len() * ENTRY];
    let total = HEADER + sizes.iter().sum::<usize>() + starts[records.len()] as usize;
    let mut bytes = Vec::with_capacity(total);
    bytes.extend(MARK);
    bytes.extend([0, total].iter().chain(&sizes).flat_map(|size| (*size as u64).to_le_bytes()));
    bytes.extend(listed);
    bytes.extend(starts.iter().chain(entries.as_flattened()).flat_map(|n| n.to_le_bytes()));
    records.iter().for_each(|record| bytes.extend_from_slice(record));
    let sum = checksum(&bytes[16..]);
    bytes[8..16].copy_from_slice(&sum.to_le_bytes());
    bytes
}

impl Store {
    /// Gives `None` for a file that is missing, cut short, or of another version.
    #[allow(unsafe_code)]
    pub fn open(path: &Path) -> Option<Self> {
        let file = std::fs::File::open(path).ok()?;
        // SAFETY: the index is replaced by rename and never written in place, so the mapped bytes
        // do not change. Their content is still treated as untrusted.
        Self::of(unsafe { Mmap::map(&file) }.ok()?)
    }

    pub fn of(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Option<Self> {
        let all = bytes.as_ref();
        let size = |at| usize::try_from(number(all, at)?).ok().filter(|size| *size <= all.len());
        if !all.starts_with(MARK) || size(16)? != all.len() {
            return None;
        }
        let rows = HEADER + size(24)?..HEADER + size(24)? + size(32)?;
        let entries = rows.end..rows.end + size(40)?;
        all.get(entries.clone())?;
        let contents = serde_json::from_slice(all.get(HEADER..rows.start)?).ok()?;
        Some(Self { bytes: Box::new(bytes), contents, rows, entries })
    }

    fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    pub fn is_sound(&self) -> bool {
        number(self.bytes(), 8) == Some(checksum(&self.bytes()[16..]))
    }

    pub fn len(&self) -> usize {
        (self.rows.len() / 8).saturating_sub(1)
    }

    pub fn unit(&self, folder: &str) -> Option<&Unit> {
        self.contents.units.iter().find(|unit| unit.folder == folder)
    }

    pub fn record(&self, row: usize) -> Option<&[u8]> {
        let start = |row: usize| {
            usize::try_from(number(&self.bytes()[self.rows.clone()], row.checked_mul(8)?)?).ok()
        };
        self.bytes()[self.entries.end..].get(start(row)?..start(row + 1)?)
    }

    fn line(&self, row: usize, at: usize) -> Option<&str> {
        let rest = self.record(row)?.get(at..)?;
        std::str::from_utf8(&rest[..memchr(b'\n', rest)?]).ok()
    }

    pub fn file(&self, row: usize) -> Option<File<'_>> {
        facts::read_file(self.line(row, 0)?)
    }

    /// The facts of a kind, each with its file's row. With a key, only those under it.
    pub fn facts(&self, kind: Kind, key: Option<&str>) -> Vec<(usize, Fact<'_>)> {
        let hashes = match key.map(|key| hash(kind as u8, key.as_bytes())) {
            Some(hash) => hash..hash + 1,
            None => (kind as u64) << 56..(kind as u64 + 1) << 56,
        };
        let entries = self.bytes()[self.entries.clone()].as_chunks::<ENTRY>().0;
        let first = entries.partition_point(|entry| number(entry, 0) < Some(hashes.start));
        let read = |entry: &[u8; ENTRY]| {
            let place = number(entry, 8)?;
            let (row, at) = ((place >> 32) as usize, place as u32 as usize);
            Some((row, facts::read_fact(self.line(row, at)?, self.file(row)?)?))
        };
        let is_it = |found: &str, key: &str| {
            found == key || kind.ignores_case() && found.eq_ignore_ascii_case(key)
        };
        (entries[first..].iter().take_while(|entry| number(*entry, 0) < Some(hashes.end)))
            .filter_map(read)
            .filter(|(_, fact)| key.is_none_or(|key| is_it(fact.key, key)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::Record;

    #[test]
    fn damage_is_noticed_and_never_crashes() {
        let mut record = Record::new(File { path: "a.xml", ..File::default() }, "");
        record.add(Kind::Acl, "A_B::c", "", 0);
        let bytes = lay_out(&Contents::default(), &[record.text.as_bytes()]);
        assert_eq!(Store::of(bytes.clone()).unwrap().facts(Kind::Acl, Some("A_B::c")).len(), 1);
        for at in 0..bytes.len() {
            assert!(Store::of(bytes[..at].to_vec()).is_none());
            let mut damaged = bytes.clone();
            damaged[at] ^= 0xff;
            if let Some(store) = Store::of(damaged) {
                assert!(store.facts(Kind::Acl, None).len() <= 1 && !store.is_sound());
            }
        }
    }
}
