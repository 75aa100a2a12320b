//! A job object, which Windows ends when its last handle closes, however this process dies.

#![allow(unsafe_code)]

use std::{
    io,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle},
        process::CommandExt,
    },
    process::{Child, Command},
    ptr::null,
};

use windows_sys::Win32::{
    Foundation::INVALID_HANDLE_VALUE,
    System::{
        Diagnostics::ToolHelp::{
            CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
        },
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
            SetInformationJobObject,
        },
        Threading::{CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME},
    },
};

/// A child's processes. They are killed when this is dropped.
pub(crate) struct Group {
    job: OwnedHandle,
}

impl Group {
    /// The child starts suspended, so that it can start nothing before it is in the job.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let group = Self::new()?;
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        // SAFETY: both handles are open.
        let joined =
            unsafe { AssignProcessToJobObject(group.job.as_raw_handle(), child.as_raw_handle()) };
        succeeded(joined != 0).and_then(|()| resume(&child)).inspect_err(|_| drop(child.kill()))?;
        Ok((group, child))
    }

    fn new() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is new, and the limits have the stated kind and size.
        unsafe {
            let job = own(CreateJobObjectW(null(), null()))?;
            let limits = (&raw const limits).cast();
            succeeded(SetInformationJobObject(job.as_raw_handle(), kind, limits, size) != 0)?;
            Ok(Self { job })
        }
    }
}

/// The standard library does not give out the child's thread, so it is looked up.
fn resume(child: &Child) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: both handles are new, and the entry states its own size.
    unsafe {
        let threads = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        succeeded(Thread32First(threads.as_raw_handle(), &mut entry) != 0)?;
        while entry.th32OwnerProcessID != child.id() {
            succeeded(Thread32Next(threads.as_raw_handle(), &mut entry) != 0)?;
        }
        let thread = own(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        succeeded(ResumeThread(thread.as_raw_handle()) != u32::MAX)
    }
}

/// # Safety
/// `handle` must be what a call has just returned: a handle with no owner, or a mark of failure.
unsafe fn own(handle: RawHandle) -> io::Result<OwnedHandle> {
    succeeded(!handle.is_null() && handle != INVALID_HANDLE_VALUE)?;
    // SAFETY: the handle is valid, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn succeeded(is_so: bool) -> io::Result<()> {
    if is_so { Ok(()) } else { Err(io::Error::last_os_error()) }
}
