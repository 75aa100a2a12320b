//! The rules that have one term, stored as `count:u32 length:u32 roaring[length] impacts[count]`.

use std::{borrow::Cow, ops::Range};

use roaring::RoaringBitmap;

use super::{FORMAT, Index, Section};
use crate::{
    container::read_u32,
    error::{Error, Result},
};

const HEAD: usize = 8;
/// Most terms are rare, so this many bytes from the start hold all of their postings.
const FIRST_READ: usize = 256;

/// A serialised Roaring bitmap without runs starts with this number.
const WITHOUT_RUNS: u32 = 12346;
/// Roaring stores up to this many of 65,536 numbers as a list, and more of them as bits.
const LONGEST_LIST: usize = 4096;

fn unreadable() -> Error {
    FORMAT.damaged("its postings are unreadable")
}

/// Appends the postings of rules that are given in order, each with its impact.
pub(super) fn write(entries: &[(u32, u8)], bytes: &mut Vec<u8>) -> Result<()> {
    let bitmap: RoaringBitmap = entries.iter().map(|(rule, _)| rule).collect();
    bytes.extend((entries.len() as u32).to_le_bytes());
    bytes.extend((bitmap.serialized_size() as u32).to_le_bytes());
    bitmap
        .serialize_into(&mut *bytes)
        .map_err(|_| FORMAT.damaged("a bitmap could not be written"))?;
    bytes.extend(entries.iter().map(|(_, impact)| impact));
    Ok(())
}

/// A term's postings, of which only the start has been read.
pub(super) struct Postings<'a> {
    index: &'a Index,
    start: Cow<'a, [u8]>,
    place: Range<usize>,
    /// How many rules have the term.
    pub count: usize,
}

impl<'a> Postings<'a> {
    pub fn at(index: &'a Index, at: usize) -> Result<Self> {
        let end = at.saturating_add(FIRST_READ).min(index.bytes(Section::Postings).len());
        let start = index.piece(Section::Postings, at..end).ok_or_else(unreadable)?;
        let (count, length) =
            read_u32(&start, 0).zip(read_u32(&start, 4)).ok_or_else(unreadable)?;
        let count = count as usize;
        Ok(Self { index, start, place: at + HEAD..at + HEAD + length as usize + count, count })
    }

    pub fn rules(&self) -> Result<RoaringBitmap> {
        self.read(|bitmap, _| RoaringBitmap::deserialize_from(bitmap).ok())
    }

    /// Gives each rule's number, and the term's score in it. 255 stands for the largest idf.
    pub fn for_each(&self, visit: impl FnMut(usize, u8)) -> Result<()> {
        self.read(|bitmap, impacts| walk(bitmap, impacts, visit))
    }

    fn read<T>(&self, parse: impl FnOnce(&[u8], &[u8]) -> Option<T>) -> Result<T> {
        let held = self.start.get(HEAD..HEAD + self.place.len()).map(Cow::from);
        let bytes = held.or_else(|| self.index.piece(Section::Postings, self.place.clone()));
        let bytes = bytes.ok_or_else(unreadable)?;
        let (bitmap, impacts) = bytes.split_at(bytes.len() - self.count);
        parse(bitmap, impacts).ok_or_else(unreadable)
    }
}

/// Reads a serialised bitmap where it lies. Having the library copy, check and iterate over it
/// would take a quarter of a search's time.
fn walk(bitmap: &[u8], mut impacts: &[u8], mut visit: impl FnMut(usize, u8)) -> Option<()> {
    let number = |bytes: &[u8; 2]| usize::from(u16::from_le_bytes(*bytes));
    (read_u32(bitmap, 0)? == WITHOUT_RUNS).then_some(())?;
    // Each container has four bytes of description, and then four of an offset that is not needed.
    let containers = read_u32(bitmap, 4)? as usize;
    let descriptions = bitmap.get(8..8 + 4 * containers)?;
    let mut rest = bitmap.get(8 + 8 * containers..)?;
    for [high, last] in descriptions.as_chunks::<2>().0.as_chunks::<2>().0 {
        let (first, count) = (number(high) << 16, number(last) + 1);
        let mut impacts = impacts.split_off(..count)?.iter();
        if count <= LONGEST_LIST {
            for (low, impact) in rest.split_off(..2 * count)?.as_chunks().0.iter().zip(impacts) {
                visit(first + number(low), *impact);
            }
            continue;
        }
        for (n, word) in rest.split_off(..2 * LONGEST_LIST)?.as_chunks().0.iter().enumerate() {
            let mut bits = u64::from_le_bytes(*word);
            while bits != 0 {
                visit(first + 64 * n + bits.trailing_zeros() as usize, *impacts.next()?);
                bits &= bits - 1;
            }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_finds_what_the_library_wrote_as_lists_and_as_bits() {
        for (count, step) in [(0, 1), (1, 1), (4096, 3), (4097, 3), (70_000, 1), (9000, 23)] {
            let entries: Vec<_> = (0..count).map(|n| (5 + n * step, (n % 251) as u8)).collect();
            let (mut bytes, mut found) = (Vec::new(), Vec::new());
            write(&entries, &mut bytes).unwrap();
            let (bitmap, impacts) = bytes[HEAD..].split_at(read_u32(&bytes, 4).unwrap() as usize);
            walk(bitmap, impacts, |rule, impact| found.push((rule as u32, impact))).unwrap();
            assert_eq!(found, entries);
            assert_eq!(walk(&bitmap[..bitmap.len() - 1], impacts, |_, _| ()), None);
        }
    }
}
