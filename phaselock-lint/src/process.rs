//! Runs a child process with a deadline and bounded output.

use std::{
    io::{self, Read, Write},
    process::{Command, Stdio},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use crate::group::Group;

const MOST_OUTPUT: usize = 16 << 20;
/// How long to wait for more output after the exit. A process that left the group may keep the
/// pipe open for ever.
const GRACE: Duration = Duration::from_secs(1);

/// What a process did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// Its exit status; none if a signal ended it.
    pub code: Option<i32>,
    /// At most the last 16 MiB.
    pub stdout: String,
    /// At most the last 16 MiB.
    pub stderr: String,
    /// Whether it ran out of time and was killed, along with the processes that it started.
    pub timed_out: bool,
    /// Whether the start of the output was dropped to stay within the limit.
    pub truncated: bool,
}

#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    truncated: bool,
}

/// Runs `command` in a process group of its own, and kills the group when the command ends.
/// The group is also killed if this process dies first, in whatever way.
pub fn run(command: &mut Command, input: Option<&[u8]>, limit: Duration) -> io::Result<Output> {
    let mut respelled = crate::program::respelled(command);
    let command = respelled.as_mut().unwrap_or(command);
    // Without input, stdin is empty, because some tools would read it as one more file.
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (group, mut child) = Group::spawn(command)?;
    if let (Some(mut pipe), Some(input)) = (child.stdin.take(), input.map(<[u8]>::to_vec)) {
        thread::spawn(move || pipe.write_all(&input));
    }
    let (closed, closings) = mpsc::channel();
    let streams =
        [capture(child.stdout.take(), closed.clone()), capture(child.stderr.take(), closed)];
    let (exited, exit) = mpsc::channel();
    thread::spawn(move || exited.send(child.wait()));
    let status = exit.recv_timeout(limit).ok().transpose()?;
    drop(group);
    let deadline = Instant::now() + GRACE;
    for _ in &streams {
        let _ = closings.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    }
    let [stdout, stderr] = streams
        .map(|shared| std::mem::take(&mut *shared.lock().unwrap_or_else(PoisonError::into_inner)));
    Ok(Output {
        code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        truncated: stdout.truncated || stderr.truncated,
        stdout: String::from_utf8_lossy(&stdout.bytes).into_owned(),
        stderr: String::from_utf8_lossy(&stderr.bytes).into_owned(),
    })
}

fn capture(
    pipe: Option<impl Read + Send + 'static>,
    closed: mpsc::Sender<()>,
) -> Arc<Mutex<Captured>> {
    let shared = Arc::new(Mutex::new(Captured::default()));
    let sink = Arc::clone(&shared);
    thread::spawn(move || {
        let (mut pipe, mut chunk) = (pipe?, [0; 8192]);
        while let Ok(length @ 1..) = pipe.read(&mut chunk) {
            let mut sink = sink.lock().ok()?;
            if sink.bytes.len() + length > MOST_OUTPUT {
                sink.bytes.drain(..MOST_OUTPUT / 2);
                sink.truncated = true;
            }
            sink.bytes.extend(&chunk[..length]);
        }
        closed.send(()).ok()
    });
    shared
}
