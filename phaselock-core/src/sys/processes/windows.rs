//! Processes as Windows describes them.

#![allow(unsafe_code)]

use std::{
    os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle},
    path::Path,
    ptr::null_mut,
};

use windows_sys::{
    Wdk::System::Threading::{
        NtQueryInformationProcess, ProcessBasicInformation, ProcessCommandLineInformation,
    },
    Win32::{
        Foundation::{FILETIME, STILL_ACTIVE, UNICODE_STRING},
        System::{
            ProcessStatus::K32EnumProcesses,
            Threading::{
                GetProcessTimes, OpenProcess, PROCESS_BASIC_INFORMATION,
                PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
            },
        },
    },
};

use super::{Process, Seen, arguments};

/// No path and no command line has more UTF-16 units than this.
const LONGEST_TEXT: usize = 1 << 15;

fn open(id: u32) -> Option<OwnedHandle> {
    // SAFETY: the call gives null, or a handle that nothing else owns.
    unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id)) }
        .try_into()
        .ok()
}

fn program(process: &OwnedHandle) -> Option<String> {
    let (mut path, mut length) = (vec![0; LONGEST_TEXT], LONGEST_TEXT as u32);
    // SAFETY: the handle is open, and the buffer has the stated length.
    let is_known = unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length) != 0
    };
    is_known.then(|| String::from_utf16_lossy(&path[..length as usize]))
}

pub fn look(id: u32) -> Option<Seen> {
    let process = open(id)?;
    let (handle, mut basics) = (process.as_raw_handle(), PROCESS_BASIC_INFORMATION::default());
    let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
    let (buffer, size) = ((&raw mut basics).cast(), size_of_val(&basics) as u32);
    // SAFETY: the handle is open, and each pointer is to a structure of the expected type.
    let is_known = unsafe {
        NtQueryInformationProcess(handle, ProcessBasicInformation, buffer, size, null_mut()) >= 0
            && GetProcessTimes(handle, &mut start, &mut end, &mut kernel, &mut user) != 0
    };
    if !is_known || basics.ExitStatus != STILL_ACTIVE {
        return None;
    }
    let started = u64::from(start.dwHighDateTime) << 32 | u64::from(start.dwLowDateTime);
    Some(Seen {
        process: Process { id, started },
        parent: basics.InheritedFromUniqueProcessId as u32,
        name: Path::new(&program(&process)?).file_stem()?.to_string_lossy().to_lowercase(),
    })
}

pub fn ids() -> Vec<u32> {
    const MOST_PROCESSES: usize = 1 << 16;
    let (mut ids, mut used) = (vec![0u32; MOST_PROCESSES], 0);
    let size = size_of_val(&ids[..]) as u32;
    // SAFETY: the buffer has the stated size.
    unsafe { K32EnumProcesses(ids.as_mut_ptr(), size, &mut used) };
    ids.truncate(used as usize / size_of::<u32>());
    ids
}

fn whole_line(process: &OwnedHandle) -> Option<String> {
    // The answer is a header with the text behind it, so the buffer is aligned for the header.
    let count = 1 + LONGEST_TEXT * size_of::<u16>() / size_of::<UNICODE_STRING>();
    let mut answer = vec![UNICODE_STRING::default(); count];
    let (kind, size) = (ProcessCommandLineInformation, size_of_val(&answer[..]) as u32);
    let buffer = answer.as_mut_ptr();
    // SAFETY: the buffer has the stated size, and on success its header points into it.
    unsafe {
        let status = NtQueryInformationProcess(
            process.as_raw_handle(),
            kind,
            buffer.cast(),
            size,
            null_mut(),
        );
        let UNICODE_STRING { Buffer: text, Length: bytes, .. } = *buffer;
        (status >= 0 && bytes > 0).then(|| {
            String::from_utf16_lossy(std::slice::from_raw_parts(text, usize::from(bytes) / 2))
        })
    }
}

/// Where the system does not give the arguments, the program's path stands alone.
pub fn command_line(id: u32) -> Vec<String> {
    let line = open(id).and_then(|process| {
        whole_line(&process).or_else(|| Some(format!("\"{}\"", program(&process)?)))
    });
    arguments::from_windows(&line.unwrap_or_default())
}
