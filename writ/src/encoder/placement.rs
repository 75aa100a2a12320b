//! Puts the encoder's second thread on a core of its own. In a process that has just started, Linux
//! often runs a new thread on its parent's core for a few milliseconds, and by then the embedding
//! is finished.

/// Whether this process may use two cores. `available_parallelism` would also read the cgroup
/// files, which takes as long as encoding one token.
#[cfg(target_os = "linux")]
pub(super) fn has_second_core() -> bool {
    rustix::thread::sched_getaffinity(None).is_ok_and(|cores| cores.count() > 1)
}

#[cfg(target_os = "linux")]
pub(super) fn current_core() -> usize {
    rustix::thread::sched_getcpu()
}

/// If this thread is running on `core`, moves it to any other core that it may use.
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
