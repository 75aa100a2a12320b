//! Processes as `/proc` shows them.

use super::{Process, Seen};

pub fn look(id: u32) -> Option<Seen> {
    let stat = crate::sys::files::read_source(format!("/proc/{id}/stat").as_ref())?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_whitespace().collect();
    let process = Process { id, started: fields.get(19)?.parse().ok()? };
    (fields[0] != "Z").then_some(Seen {
        process,
        parent: fields[1].parse().ok()?,
        name: name.to_owned(),
    })
}

pub fn ids() -> Vec<u32> {
    crate::sys::files::entries("/proc".as_ref())
        .iter()
        .filter_map(|path| path.file_name()?.to_str()?.parse().ok())
        .collect()
}

pub fn command_line(id: u32) -> Vec<String> {
    crate::text::names_in(&std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default())
}
