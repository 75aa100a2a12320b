//! Linux often starts a young process's new thread on its parent's core, and moves it only after
//! the few milliseconds for which it was wanted.

/// The standard library's count also reads the control groups, which costs as much as a token.
#[cfg(target_os = "linux")]
pub(super) fn has_second_core() -> bool {
    rustix::thread::sched_getaffinity(None).is_ok_and(|cores| cores.count() > 1)
}

#[cfg(target_os = "linux")]
pub(super) fn current_core() -> usize {
    rustix::thread::sched_getcpu()
}

/// Moves this thread to any other core that it may use.
#[cfg(target_os = "linux")]
pub(super) fn leave(core: usize) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    if let Some(mut others) =
        sched_getaffinity(None).ok().filter(|_| core < CpuSet::MAX_CPU && current_core() == core)
    {
        others.unset(core);
        let _ = sched_setaffinity(None, &others);
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn has_second_core() -> bool {
    std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn current_core() -> usize {
    0
}

#[cfg(not(target_os = "linux"))]
pub(super) fn leave(_: usize) {}
