//! Times whole processes, in turn, so that a busy moment costs each of them alike.
//!
//! Reads a JSON list of jobs on stdin, and prints their milliseconds
//! and outputs by name. Python's own cost of starting a process would swamp a hook's.

use std::{
    collections::BTreeMap,
    error::Error,
    io::Write,
    process::{Command, Stdio},
    time::Instant,
};

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Job {
    name: String,
    words: Vec<String>,
    cwd: String,
    input: String,
}

#[derive(Default, Serialize)]
struct Timing {
    ms: Vec<f64>,
    outputs: Vec<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let jobs: Vec<Job> = serde_json::from_reader(std::io::stdin().lock())?;
    let mut timings = BTreeMap::<_, Timing>::new();
    for job in jobs {
        let mut command = Command::new(&job.words[0]);
        command
            .args(&job.words[1..])
            .current_dir(&job.cwd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let start = Instant::now();
        let mut child = command.spawn()?;
        // A program that reads nothing may be gone already.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(job.input.as_bytes()));
        let output = child.wait_with_output()?;
        let timing = timings.entry(job.name).or_default();
        timing.ms.push(1e3 * start.elapsed().as_secs_f64());
        timing.outputs.push(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Ok(serde_json::to_writer(std::io::stdout().lock(), &timings)?)
}
