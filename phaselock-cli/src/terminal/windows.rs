//! Input that waits at a console of Windows, or in the pipe that Git Bash's window has for one.

#![allow(unsafe_code)]

use std::{
    fs::File,
    io::{self, Read, stdin},
    os::windows::io::{AsHandle, AsRawHandle},
    ptr::null_mut,
};

use windows_sys::Win32::System::{
    Console::{FlushConsoleInputBuffer, INPUT_RECORD, KEY_EVENT, PeekConsoleInputW},
    Pipes::PeekNamedPipe,
};

/// The number of bytes that wait, if standard input is an open pipe.
fn waiting_in_pipe() -> Option<u32> {
    let (input, mut count) = (stdin().as_raw_handle(), 0);
    // SAFETY: only the count is asked for, and it points to a number.
    let is_pipe =
        unsafe { PeekNamedPipe(input, null_mut(), 0, null_mut(), &mut count, null_mut()) };
    (is_pipe != 0).then_some(count)
}

/// Whether reading a line would return at once, as it also does when the input has ended.
pub fn has_line() -> bool {
    const MOST_EVENTS: u32 = 1024;
    let (mut events, mut count) = (vec![INPUT_RECORD::default(); MOST_EVENTS as usize], 0);
    let input = stdin().as_raw_handle();
    // SAFETY: the buffer has the stated length.
    if unsafe { PeekConsoleInputW(input, events.as_mut_ptr(), MOST_EVENTS, &mut count) } == 0 {
        return waiting_in_pipe() != Some(0);
    }
    let keys = events[..count as usize].iter().filter(|it| u32::from(it.EventType) == KEY_EVENT);
    // SAFETY: these events are keys, and the wide call fills in the wide character.
    let mut keys =
        keys.map(|it| unsafe { (it.Event.KeyEvent.bKeyDown, it.Event.KeyEvent.uChar.UnicodeChar) });
    count == MOST_EVENTS || keys.any(|(down, letter)| down != 0 && letter == u16::from(b'\r'))
}

pub fn discard_typed() -> io::Result<()> {
    if let Some(count) = waiting_in_pipe() {
        let pipe = File::from(stdin().as_handle().try_clone_to_owned()?);
        return io::copy(&mut pipe.take(count.into()), &mut io::sink()).map(drop);
    }
    // SAFETY: the call takes any handle, and fails for one that is not a console.
    match unsafe { FlushConsoleInputBuffer(stdin().as_raw_handle()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
