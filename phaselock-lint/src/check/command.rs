//! A check that is a shell command: exit 0 passes, exit 1 objects, anything else is a failure.

use std::{path::Path, process::Command, time::Duration};

use super::Hit;
use crate::process;

const LIMIT: Duration = Duration::from_secs(10);

/// The content comes on stdin and in a scratch file, `{file}`; the real path is in
/// `PHASELOCK_PATH`. Each line printed is one objection, at line N if it starts with `N:`.
pub(super) fn hits(
    command: &str,
    root: &Path,
    path: &str,
    source: &str,
) -> Result<Vec<Hit>, String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let file = folder.path().join(Path::new(path).file_name().unwrap_or_default());
    std::fs::write(&file, source).map_err(|error| error.to_string())?;
    let mut shell = Command::new("sh");
    // The name travels as an argument, so that it is never read as shell code.
    shell.args(["-c", &command.replace("{file}", "\"$1\""), "check"]).arg(&file);
    shell.current_dir(root).env("PHASELOCK_PATH", path);
    let output = process::run(&mut shell, Some(source.as_bytes()), LIMIT)
        .map_err(|error| error.to_string())?;
    let hit = |line: &str| {
        let line = line.replace(&*file.to_string_lossy(), path);
        let rest = line.strip_prefix(path).and_then(|rest| rest.strip_prefix(':')).unwrap_or(&line);
        let numbered =
            rest.split_once(':').and_then(|(number, words)| Some((number.parse().ok()?, words)));
        let (number, words) = numbered.unwrap_or((1, rest));
        (number, 1, Some(words.trim().chars().take(300).collect()))
    };
    match output.code {
        Some(0) => Ok(Vec::new()),
        Some(1) if output.stdout.trim().is_empty() => Ok(vec![(1, 1, None)]),
        Some(1) => Ok(output
            .stdout
            .lines()
            .filter(|line| !line.trim().is_empty())
            .take(100)
            .map(hit)
            .collect()),
        _ if output.timed_out => Err(format!("`{command}` timed out")),
        _ => Err(format!(
            "`{command}` could not run: {}",
            output.stderr.lines().next().unwrap_or_default()
        )),
    }
}
