//! Converts between C pointers and Rust values, and stops panics from unwinding into C.
//!
//! Each unsafe function here needs its pointer to be null or valid for the call.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde::{Serialize, de::DeserializeOwned};

/// How a call ended. Later versions may add values; all but zero are failures.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhaselockStatus {
    /// It succeeded. A denial, findings and a plan's problems are answers, not failures.
    Ok = 0,
    /// The state does not allow the request.
    Refused = 1,
    /// An argument or a file makes no sense.
    Invalid = 2,
    /// A file could not be read or written, or git failed.
    Io = 3,
    /// A bug in the library, caught at the boundary.
    Panic = 4,
}

pub struct Failure(pub PhaselockStatus, pub String);

thread_local! {
    pub static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub fn invalid(message: impl ToString) -> Failure {
    Failure(PhaselockStatus::Invalid, message.to_string())
}

impl From<writ::Error> for Failure {
    fn from(error: writ::Error) -> Self {
        phaselock_core::Error::from(error).into()
    }
}

impl From<phaselock_core::Error> for Failure {
    fn from(error: phaselock_core::Error) -> Self {
        use phaselock_core::Error;
        let status = match error {
            Error::Refused(_) => PhaselockStatus::Refused,
            Error::Io { .. } | Error::Git(_) | Error::Writ(writ::Error::Io { .. }) => {
                PhaselockStatus::Io
            }
            _ => PhaselockStatus::Invalid,
        };
        Self(status, error.to_string())
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

pub fn guard(call: impl FnOnce() -> Result<(), Failure>) -> PhaselockStatus {
    let crashed =
        |_| Err(Failure(PhaselockStatus::Panic, "Phaselock crashed; this is a bug".into()));
    let Err(Failure(status, message)) =
        catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(crashed)
    else {
        return PhaselockStatus::Ok;
    };
    LAST_ERROR.set(c_string(&message));
    status
}

/// Runs `call` and, if it succeeds, writes its result to `out`. If `out` is null, it fails without
/// running `call`.
pub unsafe fn answer<T>(
    out: *mut *mut T,
    call: impl FnOnce() -> Result<*mut T, Failure>,
) -> PhaselockStatus {
    guard(|| {
        if out.is_null() {
            return Err(invalid("`out` is null"));
        }
        let value = call()?;
        // SAFETY: `out` is not null, and the caller guarantees that such a pointer is valid.
        unsafe { out.write(value) };
        Ok(())
    })
}

pub unsafe fn borrow<'a, T>(handle: *const T) -> Result<&'a T, Failure> {
    // SAFETY: a handle that is not null came from `boxed` and was not freed.
    unsafe { handle.as_ref() }.ok_or_else(|| invalid("the handle is null"))
}

pub unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str, Failure> {
    if string.is_null() {
        return Err(invalid(format!("`{name}` is null")));
    }
    // SAFETY: the caller gives a string that ends with a zero byte.
    unsafe { CStr::from_ptr(string) }
        .to_str()
        .map_err(|_| invalid(format!("`{name}` is not UTF-8")))
}

pub unsafe fn parse<T: DeserializeOwned>(string: *const c_char, name: &str) -> Result<T, Failure> {
    // SAFETY: `text` needs the same guarantee as this function's caller gives.
    serde_json::from_str(unsafe { text(string, name) }?)
        .map_err(|error| invalid(format!("`{name}`: {error}")))
}

pub unsafe fn items<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null()
            || !start.is_aligned()
            || count > isize::MAX as usize / size_of::<T>() =>
        {
            Err(invalid(format!("`{name}` is null, misaligned or too long")))
        }
        // SAFETY: the caller gives `count` readable items.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

pub fn boxed<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

pub fn json(value: &impl Serialize) -> Result<*mut c_char, Failure> {
    Ok(CString::new(serde_json::to_vec(value).map_err(invalid)?).map_err(invalid)?.into_raw())
}

pub unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the caller gives back a handle from `boxed`, once.
        drop(unsafe { Box::from_raw(handle) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("on purpose")), PhaselockStatus::Panic);
        assert!(LAST_ERROR.with_borrow(|message| message.to_string_lossy().contains("crashed")));
    }
}
