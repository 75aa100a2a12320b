//! A process group, which a watchdog kills.

use std::{
    io,
    process::{Child, Command},
};

/// A child's processes. They are killed when this is dropped.
pub(crate) struct Group {
    watchdog: Child,
}

impl Group {
    /// The system closes our end of the pipe however we die, even by SIGKILL, and that ends the
    /// `read`. The trap lets the watchdog outlive a script that signals its own group.
    const WATCHDOG: &str = "trap '' HUP INT TERM; read -r line; kill -s KILL 0";

    /// Starts `command` in a new process group, which a watchdog leads.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::{os::unix::process::CommandExt, process::Stdio};
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", Self::WATCHDOG]).env_clear().process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let group = Self { watchdog: shell.spawn()? };
        let child = command.process_group(group.watchdog.id().cast_signed()).spawn()?;
        Ok((group, child))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(&self.watchdog), Signal::KILL);
        let _ = self.watchdog.wait();
    }
}
