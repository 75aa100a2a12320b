//! Answers for a hook whose engine has not answered in time, and ends the process.

use std::{
    io::Write,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use phaselock_core::Reply;

/// Whoever sets this first prints the one reply.
static IS_ANSWERED: AtomicBool = AtomicBool::new(false);

/// Prints the reply and exits, unless another thread is doing so already.
pub fn finish(reply: &Reply) -> ! {
    while IS_ANSWERED.swap(true, Ordering::SeqCst) {
        std::thread::park();
    }
    let _ = std::io::stdout().write_all(reply.stdout.as_bytes());
    let _ = std::io::stderr().write_all(reply.stderr.as_bytes());
    std::process::exit(reply.exit_code.into())
}

/// Sees to it that `late` is the reply if there is none after `limit`.
#[cfg(not(unix))]
pub fn set(limit: Duration, late: Reply) {
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(limit);
        finish(&late);
    });
}

/// Sees to it that `late` is the reply if there is none after `limit`. An alarm costs far less than
/// a thread that sleeps.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn set(limit: Duration, late: Reply) {
    static LATE: std::sync::OnceLock<Reply> = std::sync::OnceLock::new();

    extern "C" fn ring(_: libc::c_int) {
        let Some(late) = LATE.get().filter(|_| !IS_ANSWERED.swap(true, Ordering::SeqCst)) else {
            return;
        };
        // SAFETY: both calls are allowed in a signal handler, and each buffer has its length.
        unsafe {
            libc::write(libc::STDOUT_FILENO, late.stdout.as_ptr().cast(), late.stdout.len());
            libc::write(libc::STDERR_FILENO, late.stderr.as_ptr().cast(), late.stderr.len());
            libc::_exit(late.exit_code.into());
        }
    }

    let _ = LATE.set(late);
    let mut alarm = std::mem::MaybeUninit::uninit();
    // SAFETY: the handler neither allocates nor locks, and the set is emptied before it is read.
    unsafe {
        libc::signal(libc::SIGALRM, ring as *const () as libc::sighandler_t);
        // A signal that the host has blocked stays blocked in its children.
        libc::sigemptyset(alarm.as_mut_ptr());
        libc::sigaddset(alarm.as_mut_ptr(), libc::SIGALRM);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, alarm.as_ptr(), std::ptr::null_mut());
        libc::alarm(limit.as_secs().try_into().unwrap_or(libc::c_uint::MAX));
    }
}
