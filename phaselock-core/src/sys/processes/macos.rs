//! Processes as the kernel of macOS describes them.

#![allow(unsafe_code)]

use std::{ffi::c_int, mem::MaybeUninit, ptr::null_mut};

use super::{Process, Seen, arguments};

/// Asks for one of the kernel's records of a process.
///
/// # Safety
/// `T` must be the plain C structure that belongs to `kind`.
unsafe fn record<T>(id: u32, kind: c_int) -> Option<T> {
    let (mut record, size) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as c_int);
    // SAFETY: the buffer has the stated size, and any bytes make a valid `T`.
    unsafe {
        let written =
            libc::proc_pidinfo(id.cast_signed(), kind, 0, record.as_mut_ptr().cast(), size);
        (written == size).then(|| record.assume_init())
    }
}

pub fn look(id: u32) -> Option<Seen> {
    // SAFETY: each kind is asked for with its own structure.
    let (short, full) = unsafe {
        (
            record::<libc::proc_bsdshortinfo>(id, libc::PROC_PIDT_SHORTBSDINFO)?,
            record::<libc::proc_bsdinfo>(id, libc::PROC_PIDTBSDINFO),
        )
    };
    // The full record of another user's process is refused, and `sudo` must not end a lineage.
    let started = full.map_or(0, |full| full.pbi_start_tvsec * 1_000_000 + full.pbi_start_tvusec);
    let name = short.pbsi_comm.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0);
    (short.pbsi_status != libc::SZOMB).then(|| Seen {
        process: Process { id, started },
        parent: short.pbsi_ppid,
        name: crate::text::name_of(&name.collect::<Vec<_>>()),
    })
}

pub fn ids() -> Vec<u32> {
    // SAFETY: without a buffer, the call only counts.
    let expected = unsafe { libc::proc_listallpids(null_mut(), 0) };
    // More processes may start between the two calls.
    let mut ids = vec![0u32; expected.max(0) as usize + 256];
    let size = size_of_val(&ids[..]) as c_int;
    // SAFETY: the buffer has the stated size.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size) };
    ids.truncate(count.max(0) as usize);
    ids
}

pub fn command_line(id: u32) -> Vec<String> {
    // With less room than the arguments and the environment need, the kernel returns their end.
    const MOST_BYTES: usize = 1 << 20;
    let mut question = [libc::CTL_KERN, libc::KERN_PROCARGS2, id.cast_signed()];
    let (mut block, mut size) = (vec![0u8; MOST_BYTES], MOST_BYTES);
    // SAFETY: the question has three parts, and the buffer has the stated size.
    let status = unsafe {
        libc::sysctl(question.as_mut_ptr(), 3, block.as_mut_ptr().cast(), &mut size, null_mut(), 0)
    };
    block.truncate(if status == 0 { size } else { 0 });
    arguments::from_macos(&block)
}
