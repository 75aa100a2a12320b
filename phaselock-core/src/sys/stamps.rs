//! Numbers that change whenever a file does, cheap enough to take for every file of a work tree.

use std::{
    ffi::CStr,
    os::fd::OwnedFd,
    path::Path,
    time::{Duration, SystemTime},
};

use rustix::fs::{AtFlags, Mode, OFlags, Stat};

/// The stamp of an entry that has changed so lately that it could change again within the same
/// tick of the clock.
pub const UNSETTLED: u64 = 0;

/// Whether the folder is on a local file system that is known to stamp a folder when an entry comes
/// or goes. Network and shared file systems may not.
pub fn are_dependable(folder: &Path) -> bool {
    // ext4, Btrfs, XFS, ZFS, F2FS, tmpfs and overlayfs.
    const KNOWN: [u32; 7] =
        [0xef53, 0x9123_683e, 0x5846_5342, 0x2fc1_2fc1, 0xf2f5_2010, 0x0102_1994, 0x794c_7630];
    rustix::fs::statfs(folder).is_ok_and(|found| KNOWN.contains(&(found.f_type as u32)))
}

/// An open folder, and the moment at which the looking began.
pub struct Folder {
    handle: OwnedFd,
    since: SystemTime,
}

impl Folder {
    pub fn open(path: &Path, since: SystemTime) -> Option<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Some(Self { handle: rustix::fs::open(path, flags, Mode::empty()).ok()?, since })
    }

    /// The stamp of an entry, or of the folder itself for `.`. None, if it is not there.
    pub fn stamp(&self, name: &CStr) -> Option<u64> {
        let found = rustix::fs::statat(&self.handle, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some(stamp(&found, self.since))
    }
}

// The types of the fields differ between processors.
#[allow(clippy::unnecessary_cast)]
fn stamp(found: &Stat, since: SystemTime) -> u64 {
    let changed = Duration::new(found.st_ctime.max(0) as u64, found.st_ctime_nsec as u32);
    // Some file systems keep only whole seconds.
    let tick = Duration::from_millis(if found.st_ctime_nsec == 0 { 2000 } else { 50 });
    if SystemTime::UNIX_EPOCH + changed + tick > since {
        return UNSETTLED;
    }
    let identity = (found.st_ino as u64).rotate_left(32) ^ found.st_size as u64;
    (changed.as_nanos() as u64 ^ identity.wrapping_mul(0x9e37_79b9_7f4a_7c15)).max(1)
}
