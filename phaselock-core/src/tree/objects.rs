//! Saved content, by its digest.

use std::{collections::HashSet, io::Read, path::PathBuf, time::Duration};

use crate::{
    error::{Error, Result, invalid},
    layout::STATE,
    project::Project,
    sys::files,
    text::{digest, json},
};

/// The first line of an object that names other objects, such as a snapshot.
const RECORD_MARK: &str = "phaselock-record 1\n";

/// An object this young is never removed: another process may be about to mention it in the state.
const GRACE: Duration = Duration::from_secs(10);

fn digests(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 64).map(str::to_owned)
}

/// Where the object of this name is kept.
pub fn path(project: &Project, id: &str) -> PathBuf {
    project.local("objects").join(id)
}

pub fn save(project: &Project, content: &[u8]) -> Result<String> {
    let id = digest(content);
    let path = path(project, &id);
    if !path.exists() {
        files::write(&path, content)?;
    }
    Ok(id)
}

pub fn load(project: &Project, id: &str) -> Result<Vec<u8>> {
    let path = path(project, id);
    match files::read(&path)? {
        Some(content) if digest(&content) == id => Ok(content),
        _ => {
            // Without these two, the next snapshot reads every file and saves it afresh.
            files::remove(&path)?;
            files::remove(&project.local("last-snapshot"))?;
            invalid(
                "a saved copy in .phaselock/local/objects is missing or damaged, or was never \
                 made because snapshots were full; a person can `accept` a held file, or `plan \
                 close` and approve again",
            )
        }
    }
}

/// In bytes; zero if there is no such object.
pub fn size(project: &Project, id: &str) -> u64 {
    path(project, id).metadata().map_or(0, |found| found.len())
}

pub fn exists(project: &Project, id: &str) -> bool {
    path(project, id).exists()
}

pub fn total_size(project: &Project) -> u64 {
    files::walk(&project.local("objects")).iter().map(|(_, found)| found.len()).sum()
}

pub fn save_record(project: &Project, record: &impl serde::Serialize) -> Result<String> {
    save(project, format!("{RECORD_MARK}{}", json(record)).as_bytes())
}

pub fn load_record<T: serde::de::DeserializeOwned>(project: &Project, id: &str) -> Result<T> {
    serde_json::from_slice(load(project, id)?.get(RECORD_MARK.len()..).unwrap_or_default())
        .map_err(Error::within(project.local("objects")))
}

/// Removes what the state does not lead to. Call it while the state is locked.
pub fn sweep(project: &Project, state: &impl serde::Serialize) {
    let folder = project.local("objects");
    // A state file that another user's key sealed still needs its objects.
    let names_objects = |file: &PathBuf| {
        file.ends_with("last-snapshot") || project.relative(file).starts_with(STATE)
    };
    let others = files::entries(&project.local("")).into_iter().filter(names_objects);
    let roots = others
        .filter_map(|file| files::read_source(&file))
        .fold(json(state), |all, text| all + " " + &text);
    let mut live: HashSet<_> = digests(&roots).collect();
    for id in digests(&roots) {
        let Ok(mut file) = std::fs::File::open(folder.join(id)) else { continue };
        let (mut mark, mut rest) = ([0; RECORD_MARK.len()], String::new());
        if file.read_exact(&mut mark).is_ok()
            && mark == RECORD_MARK.as_bytes()
            && file.read_to_string(&mut rest).is_ok()
        {
            live.extend(digests(&rest));
        }
    }
    for (path, found) in files::walk(&folder) {
        let is_old = found.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > GRACE));
        if is_old && !path.file_name().is_some_and(|name| live.contains(&*name.to_string_lossy())) {
            let _ = files::remove(&path);
        }
    }
    for (name, count) in [("sessions", 200), ("earlier", 4), ("scratch", 8)] {
        files::keep_newest(&project.local(name), count);
    }
}
