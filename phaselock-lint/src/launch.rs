//! What linters and formatters share in being started: the command line, and the ways to fail.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use crate::{
    Outcome, Settings,
    process::{self, Output},
};

impl Settings {
    /// Each folder of `path_map`, as this process sees it and as the tool does.
    pub(crate) fn mappings(&self, root: &Path) -> Vec<(PathBuf, &Path)> {
        self.path_map.iter().map(|(ours, theirs)| (root.join(ours), Path::new(theirs))).collect()
    }

    /// A path as the tool sees it.
    pub(crate) fn outward(&self, root: &Path, path: &Path) -> String {
        let mut mappings = self.mappings(root).into_iter().rev();
        let mapped =
            mappings.find_map(|(ours, theirs)| Some(theirs.join(path.strip_prefix(ours).ok()?)));
        mapped.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    }

    /// The prefix, then the configured command, or the project's `own` copy, or `program`.
    pub(crate) fn program_words(
        &self,
        root: &Path,
        own: Option<&Path>,
        program: &str,
    ) -> Vec<String> {
        let first = match (self.command.first(), own) {
            (Some(given), _) if given.contains('/') => self.outward(root, &root.join(given)),
            (Some(given), _) => given.clone(),
            (None, Some(own)) => self.outward(root, &root.join(own)),
            (None, None) => program.to_owned(),
        };
        let rest = self.command.iter().skip(1).cloned();
        self.prefix.iter().cloned().chain([first]).chain(rest).collect()
    }
}

/// Runs a tool. If it did not start, finish or fit its output, gives the outcome and its detail.
pub(crate) fn to_its_end(
    command: &mut Command,
    input: Option<&[u8]>,
    seconds: u64,
) -> Result<Output, (Outcome, String)> {
    match process::run(command, input, Duration::from_secs(seconds)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err((Outcome::NotInstalled, String::new()))
        }
        Err(error) => {
            Err((Outcome::Failed, format!("{}: {error}", command.get_program().display())))
        }
        Ok(output) if output.timed_out => Err((Outcome::TimedOut, format!("{seconds} s"))),
        Ok(output) if output.truncated => Err((Outcome::Failed, "it printed over 16 MiB".into())),
        Ok(output) if output.code == Some(127) => Err((Outcome::NotInstalled, gist(&output))),
        Ok(output) => Ok(output),
    }
}

/// The exit status and the start of what the tool said.
pub(crate) fn gist(output: &Output) -> String {
    let words = output.stderr.split_whitespace().chain(output.stdout.split_whitespace());
    let said: String = words.take(100).collect::<Vec<_>>().join(" ").chars().take(500).collect();
    match output.code {
        Some(code) => format!("exit {code}: {said}"),
        None => format!("killed by a signal: {said}"),
    }
}
