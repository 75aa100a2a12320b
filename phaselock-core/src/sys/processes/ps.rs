//! Processes as `ps` shows them, on systems that have no module of their own.

use super::{Process, Seen};

fn ps(words: &[&str]) -> Vec<String> {
    let output = std::process::Command::new("ps").args(words).env("LC_ALL", "C").output();
    let text = output
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default();
    text.split_whitespace().map(str::to_owned).collect()
}

pub fn look(id: u32) -> Option<Seen> {
    let fields = ps(&["-o", "ppid=,lstart=,ucomm=", "-p", &id.to_string()]);
    let [parent, _, month, day, time, year, name, ..] = &fields[..] else { return None };
    let month = "JanFebMarAprMayJunJulAugSepOctNovDec".find(month.as_str())?;
    let started = format!("{year}{month:02}{day:0>2}{}", time.replace(':', "")).parse().ok()?;
    Some(Seen {
        process: Process { id, started },
        parent: parent.parse().ok()?,
        name: name.clone(),
    })
}

pub fn ids() -> Vec<u32> {
    ps(&["-xo", "pid="]).iter().filter_map(|id| id.parse().ok()).collect()
}

pub fn command_line(id: u32) -> Vec<String> {
    ps(&["-o", "command=", "-p", &id.to_string()])
}
