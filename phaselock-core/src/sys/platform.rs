//! Links, permissions, random numbers and background programs.

use std::{
    fs::Metadata,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::{
    error::{Error, Result},
    text::digest,
};

/// Gives 64 random hexadecimal digits.
pub fn random_hex() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::within("the system's random numbers"))?;
    Ok(digest(bytes))
}

/// Starts a program that goes on after this process has ended. A failure to start is ignored.
pub fn start_detached(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    detach(command);
    let silent = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if let Ok(mut child) = silent.spawn() {
        // A program that embeds the engine outlives the child, and must reap it.
        std::thread::spawn(move || child.wait());
    }
}

/// A child on Windows inherits the hook's pipes whatever its own streams are, and the host would
/// wait until it closed them.
#[cfg(windows)]
#[allow(unsafe_code)]
fn detach(command: &mut Command) {
    use std::{
        io::{stderr, stdin, stdout},
        os::windows::{io::AsRawHandle, process::CommandExt},
    };

    use windows_sys::Win32::{
        Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
        System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW},
    };
    for stream in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: this changes one flag of a handle, and fails harmlessly if there is none.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

#[cfg(unix)]
mod unix {
    use std::{fs, os::unix::fs::PermissionsExt};

    use super::*;

    pub fn link(target: &Path, file: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(target, file)
    }

    pub fn permissions(found: &Metadata) -> Option<u32> {
        Some(found.permissions().mode() & 0o777)
    }

    pub fn set_permissions(file: &Path, bits: u32) -> std::io::Result<()> {
        fs::set_permissions(file, fs::Permissions::from_mode(bits))
    }
}

#[cfg(not(unix))]
mod other {
    use super::*;

    pub fn link(_: &Path, _: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn permissions(_: &Metadata) -> Option<u32> {
        None
    }

    pub fn set_permissions(_: &Path, _: u32) -> std::io::Result<()> {
        Ok(())
    }
}

#[cfg(not(unix))]
pub use other::*;
#[cfg(unix)]
pub use unix::*;

/// The path that a name from [`crate::text::name_of`] stands for.
pub fn path_of(name: &str) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(
        crate::text::bytes_of(name),
    )
    .into();
    #[cfg(not(unix))]
    name.into()
}
