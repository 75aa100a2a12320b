//! The file layout shared by the index and the packed model: a header, then aligned sections.
//!
//! `magic[8] version:u32 sections:u32 blake3[32] (offset:u64 length:u64)* data`, little-endian.

use std::{
    borrow::Cow,
    fs::File,
    io::Write,
    ops::Range,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};

use crate::error::{Error, Result};

const HEADER: usize = 48;
const ALIGN: usize = 64;
#[cfg(target_os = "linux")]
const LARGE_PAGE: usize = 2 << 20;
/// After this many pieces, a process is taken to be one that goes on searching.
const PIECES_COPIED: usize = 2000;
/// Mapping all of a section of this size costs less than copying many pieces of it.
#[cfg(unix)]
const SMALL_SECTION: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub name: &'static str,
    pub magic: &'static [u8; 8],
    pub version: u32,
    pub sections: usize,
}

impl Format {
    pub fn damaged(self, detail: &'static str) -> Error {
        Error::Damaged { what: self.name, detail }
    }
}

pub(crate) struct Container {
    format: Format,
    bytes: Mmap,
    sections: Vec<Range<usize>>,
    /// The mapped file, and how many more pieces are to be copied from it.
    copying: Option<(File, AtomicUsize)>,
}

impl Container {
    pub fn assemble(format: Format, sections: &[&[u8]]) -> Result<Self> {
        let mut end = HEADER + 16 * sections.len();
        let mut head = [&format.magic[..], &format.version.to_le_bytes()].concat();
        head.extend((sections.len() as u32).to_le_bytes());
        head.resize(HEADER, 0);
        let mut offsets = Vec::new();
        for section in sections {
            let offset = end.next_multiple_of(ALIGN);
            head.extend((offset as u64).to_le_bytes());
            head.extend((section.len() as u64).to_le_bytes());
            offsets.push(offset);
            end = offset + section.len();
        }
        let memory = Path::new(format.name);
        let mut bytes = MmapMut::map_anon(end).map_err(Error::io(memory))?;
        bytes[..head.len()].copy_from_slice(&head);
        for (section, offset) in sections.iter().zip(offsets) {
            bytes[offset..offset + section.len()].copy_from_slice(section);
        }
        let checksum = blake3::hash(&bytes[HEADER..]);
        bytes[16..HEADER].copy_from_slice(checksum.as_bytes());
        Self::parse(format, bytes.make_read_only().map_err(Error::io(memory))?)
    }

    /// Maps a file, checking only its header and section bounds.
    #[allow(unsafe_code)]
    pub fn open(format: Format, path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        // SAFETY: `save` replaces these files by rename and never writes in place, so the mapped
        // bytes do not change. Their content is still treated as untrusted.
        let bytes = unsafe { Mmap::map(&file) }.map_err(Error::io(path))?;
        // Otherwise reading the header would leave the file's start in the cache as small pages.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise_range(memmap2::Advice::HugePage, 0, bytes.len().min(LARGE_PAGE));
        let copying = cfg!(unix).then(|| (file, PIECES_COPIED.into()));
        Ok(Self { copying, ..Self::parse(format, bytes)? })
    }

    fn parse(format: Format, bytes: Mmap) -> Result<Self> {
        let word = |at| read_u32(&bytes, at).ok_or(format.damaged("it is cut short"));
        if !bytes.starts_with(format.magic) {
            return Err(format.damaged("it does not start with Writ's mark"));
        }
        let found = word(8)?;
        if found > format.version {
            return Err(Error::NewerFormat { what: format.name, found, supported: format.version });
        }
        if found == 0 || word(12)? as usize != format.sections {
            return Err(format.damaged("its header is wrong"));
        }
        let long = |at| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let section = |n: usize| {
            let start = long(HEADER + 16 * n)?;
            let end = start.checked_add(long(HEADER + 16 * n + 8)?)?;
            (end <= bytes.len()).then_some(start..end)
        };
        let sections = (0..format.sections).map(section).collect::<Option<_>>();
        let sections = sections.ok_or(format.damaged("it is cut short"))?;
        Ok(Self { format, bytes, sections, copying: None })
    }

    /// Asks the kernel to use large pages for sections that are read nearly whole. With small
    /// pages, mapping and unmapping them would take a fifth of a cold search's time.
    #[cfg(target_os = "linux")]
    pub fn prefer_large_pages(&self, first_section: usize, last_section: usize) {
        let start = self.sections[first_section].start / LARGE_PAGE * LARGE_PAGE;
        let end = self.sections[last_section].end.next_multiple_of(LARGE_PAGE);
        let length = end.min(self.bytes.len()).saturating_sub(start);
        let _ = self.bytes.advise_range(memmap2::Advice::HugePage, start, length);
    }

    /// A small part of a large section. A process that has just started copies it from the file,
    /// because touching the mapping would make the kernel map all the pages around it too.
    pub fn piece(&self, section: usize, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        let mapped = self.section(section).get(range.clone())?;
        match &self.copying {
            #[cfg(unix)]
            Some((file, left))
                if self.sections[section].len() > SMALL_SECTION
                    && left.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1)).is_ok() =>
            {
                self.copy(file, self.sections[section].start + range.start, mapped.len())
            }
            _ => Some(mapped.into()),
        }
    }

    #[cfg(unix)]
    fn copy(&self, file: &File, at: usize, length: usize) -> Option<Cow<'_, [u8]>> {
        let mut copy = vec![0; length];
        #[cfg(target_os = "linux")]
        {
            use rustix::io::{Errno, ReadWriteFlags, preadv2};
            const SURROUNDINGS: usize = 256 << 10;
            let buffers = &mut [std::io::IoSliceMut::new(&mut copy)];
            match preadv2(file, buffers, at as u64, ReadWriteFlags::NOWAIT) {
                Ok(read) if read == length => return Some(copy.into()),
                // The bytes are on the disk, so their surroundings are fetched too. Otherwise
                // hundreds of searches after a restart would each wait for the disk.
                Err(Errno::AGAIN) => {
                    let start = at / SURROUNDINGS * SURROUNDINGS;
                    let length = SURROUNDINGS.min(self.bytes.len() - start);
                    let _ = self.bytes.advise_range(memmap2::Advice::WillNeed, start, length);
                }
                _ => {}
            }
        }
        std::os::unix::fs::FileExt::read_exact_at(file, &mut copy, at as u64).ok()?;
        Some(copy.into())
    }

    pub fn verify(&self) -> Result<()> {
        // All of the file is about to be mapped, so copying would save nothing.
        self.copying.iter().for_each(|(_, left)| left.store(0, Relaxed));
        if blake3::hash(&self.bytes[HEADER..]) == self.checksum() {
            Ok(())
        } else {
            Err(self.format.damaged("its checksum is wrong"))
        }
    }

    /// The version of its format, which may be an earlier one with the same number of sections.
    pub fn version(&self) -> u32 {
        read_u32(&self.bytes, 8).unwrap_or_default()
    }

    pub fn checksum(&self) -> blake3::Hash {
        blake3::Hash::from_bytes(std::array::from_fn(|n| self.bytes[16 + n]))
    }

    pub fn section(&self, n: usize) -> &[u8] {
        &self.bytes[self.sections[n].clone()]
    }

    /// A section as a slice of `T`. A misaligned section gives an empty slice, which callers reject
    /// when they check its length.
    pub fn array<T: Pod>(&self, n: usize) -> &[T] {
        bytemuck::try_cast_slice(self.section(n)).unwrap_or_default()
    }

    /// Writes beside `path` and renames, so that an interruption leaves the old file whole.
    pub fn save(&self, path: &Path) -> Result<()> {
        if let Err(newer @ Error::NewerFormat { .. }) = Self::open(self.format, path) {
            return Err(newer);
        }
        let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let write = || {
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&self.bytes)?;
            file.as_file().sync_all()?;
            crate::replace::replace(file.into_temp_path(), path)
        };
        write().map_err(Error::io(path))
    }
}

pub(crate) fn read_u32(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
