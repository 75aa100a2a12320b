//! The engine: hook, status and lint.

use std::{
    ffi::{CString, c_char, c_int},
    path::PathBuf,
};

use phaselock_core::{Engine, Environment};
use serde::Deserialize;

use crate::boundary::{
    PhaselockStatus, answer, borrow, boxed, c_string, free, items, json, parse, text,
};

/// Phaselock for one working folder.
pub struct PhaselockEngine(Engine);

/// What a hook's process would print and return.
pub struct PhaselockReply {
    stdout: CString,
    stderr: CString,
    exit_code: u8,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    home: Option<PathBuf>,
    program: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LintRequest {
    #[serde(default)]
    paths: Vec<PathBuf>,
    base: Option<String>,
}

/// Reads the environment variables in the same way as the `phaselock` command.
pub(crate) fn environment() -> Environment {
    Environment::from_variables(std::env::var_os)
}

/// Opens the engine for a folder. `options` is {"home"?, "program"?}: the per-user folder, found
/// as the command finds it by default, and the command that rebuilds the rule index, by default
/// `phaselock` on PATH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_engine_new(
    folder: *const c_char,
    options: *const c_char,
    out: *mut *mut PhaselockEngine,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let (options, mut environment) = (parse::<Options>(options, "options")?, environment());
            environment.home = options
                .home
                .and_then(|home| std::path::absolute(home).ok())
                .unwrap_or(environment.home);
            environment.program = options.program.unwrap_or(environment.program);
            Ok(boxed(PhaselockEngine(Engine::new(text(folder, "folder")?, environment))))
        })
    }
}

/// Frees an engine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_engine_free(engine: *mut PhaselockEngine) {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { free(engine) }
}

/// Answers a payload from a host such as "claude". `event` is "" unless the payload does not name
/// its event. A malformed payload is answered too, with a denial.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_engine_hook(
    engine: *const PhaselockEngine,
    host: *const c_char,
    event: *const c_char,
    payload: *const u8,
    length: usize,
    out: *mut *mut PhaselockReply,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let event = Some(text(event, "event")?).filter(|event| !event.is_empty());
            let reply = borrow(engine)?.0.hook(
                text(host, "host")?.parse()?,
                event,
                items(payload, length, "payload")?,
            );
            Ok(boxed(PhaselockReply {
                stdout: c_string(&reply.stdout),
                stderr: c_string(&reply.stderr),
                exit_code: reply.exit_code,
            }))
        })
    }
}

/// The text for standard output, valid until the reply is freed; null for a null reply.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_reply_stdout(reply: *const PhaselockReply) -> *const c_char {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { borrow(reply) }.map_or(std::ptr::null(), |reply| reply.stdout.as_ptr())
}

/// The text for standard error, valid until the reply is freed; null for a null reply.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_reply_stderr(reply: *const PhaselockReply) -> *const c_char {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { borrow(reply) }.map_or(std::ptr::null(), |reply| reply.stderr.as_ptr())
}

/// The exit status; 2, which hosts read as a denial, for a null reply.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_reply_exit_code(reply: *const PhaselockReply) -> c_int {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { borrow(reply) }.map_or(2, |reply| reply.exit_code.into())
}

/// Frees a reply.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_reply_free(reply: *mut PhaselockReply) {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { free(reply) }
}

/// Writes what `phaselock status --json` prints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_engine_status(
    engine: *const PhaselockEngine,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { answer(out, || json(&borrow(engine)?.0.status()?)) }
}

/// Writes what `phaselock lint --format json` prints. `request` is {"paths"?: [...], "base"?}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_engine_lint(
    engine: *const PhaselockEngine,
    request: *const c_char,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let request: LintRequest = parse(request, "request")?;
            json(&borrow(engine)?.0.lint(&request.paths, request.base.as_deref())?)
        })
    }
}

/// Brings the project's rule index up to date, and writes {"rules": count, "problems": [...]}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_engine_index_rules(
    engine: *const PhaselockEngine,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let book = borrow(engine)?.0.index_rules(&|_, _| {})?;
            json(&serde_json::json!({"rules": book.rules.len(), "problems": book.problems}))
        })
    }
}
