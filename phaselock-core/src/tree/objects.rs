//! Saved content, by its digest.

use std::{collections::HashSet, io::Read, time::Duration};

use crate::{
    error::{Error, Result, invalid},
    project::Project,
    state::State,
    store,
    text::{digest, json},
};

/// Starts an object that names other objects.
const RECORD_MARK: &str = "phaselock-record 1\n";
/// Another process may have saved something that the state does not mention yet.
const GRACE: Duration = Duration::from_secs(10);

fn digests(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 64).map(str::to_owned)
}

impl Project<'_> {
    pub fn save(&self, content: &[u8]) -> Result<String> {
        let id = digest(content);
        let path = self.local("objects").join(&id);
        if !path.exists() {
            store::write(&path, content)?;
        }
        Ok(id)
    }

    pub fn saved(&self, id: &str) -> Result<Vec<u8>> {
        let path = self.local("objects").join(id);
        match store::read(&path)? {
            Some(content) if digest(&content) == id => Ok(content),
            _ => {
                // So that the next snapshot saves it afresh.
                store::remove(&path)?;
                store::remove(&self.local("last-snapshot"))?;
                invalid(
                    "a saved copy in .phaselock/local/objects is missing or damaged; a person can `accept` a held file, or `plan close` and approve again",
                )
            }
        }
    }

    pub fn save_record(&self, record: &impl serde::Serialize) -> Result<String> {
        self.save(format!("{RECORD_MARK}{}", json(record)).as_bytes())
    }

    pub fn saved_record<T: serde::de::DeserializeOwned>(&self, id: &str) -> Result<T> {
        serde_json::from_slice(self.saved(id)?.get(RECORD_MARK.len()..).unwrap_or_default())
            .map_err(Error::within(self.local("objects")))
    }

    /// Removes what the state does not lead to. Call it while the state is locked.
    pub fn collect_garbage(&self, state: &State) {
        let folder = self.local("objects");
        let roots = json(state)
            + " "
            + &store::read_source(&self.local("last-snapshot")).unwrap_or_default();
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
        for (path, found) in store::walk(&folder) {
            let is_old =
                found.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > GRACE));
            if is_old
                && !path.file_name().is_some_and(|name| live.contains(&*name.to_string_lossy()))
            {
                let _ = store::remove(&path);
            }
        }
        for (name, count) in [("sessions", 200), ("earlier", 4), ("replaced", 50), ("scratch", 8)] {
            store::keep_newest(&self.local(name), count);
        }
    }
}
