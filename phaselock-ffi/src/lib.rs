//! The C ABI of Phaselock. `include/phaselock.h` is generated from this crate, and states the
//! convention that every call follows.

// Every export takes raw pointers, under the one contract that the header states.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod boundary;
mod engine;
mod eval;
mod plan;
mod writ;

use std::ffi::{CString, c_char};

pub use self::writ::*;
pub use boundary::PhaselockStatus;
pub use engine::*;
pub use eval::*;
pub use plan::*;

/// The library's version, such as "0.1.0". Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn phaselock_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's last failed call failed. It is valid until the thread's next call.
/// Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn phaselock_last_error() -> *const c_char {
    boundary::LAST_ERROR.with_borrow(|message| message.as_ptr())
}

/// Frees a string that a call wrote to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_string_free(string: *mut c_char) {
    if !string.is_null() {
        // SAFETY: the caller gives back a string from `boundary::json`, once.
        drop(unsafe { CString::from_raw(string) });
    }
}
