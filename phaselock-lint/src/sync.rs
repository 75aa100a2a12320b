//! Waits until a container sees the files as they are here. A sync such as Mutagen's can lag, and
//! a linter would then judge old content.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use crate::{Settings, process};

const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// Fails with the reason if the container's copies still differ after the wait.
pub(crate) fn wait(
    settings: &Settings,
    root: &Path,
    files: &[PathBuf],
    limit: Duration,
) -> Result<(), String> {
    let (start, limit, mut pause) = (Instant::now(), limit.min(LONGEST_WAIT), 100);
    while is_behind(settings, root, files, limit) {
        if start.elapsed() >= limit {
            return Err(format!(
                "after {} s the container still has other content than these files; check its \
                 file sync and `path_map`",
                limit.as_secs()
            ));
        }
        std::thread::sleep(Duration::from_millis(pause));
        pause = (2 * pause).min(2000);
    }
    Ok(())
}

/// A container that does not answer is not behind: the linter's own call reports that trouble.
fn is_behind(settings: &Settings, root: &Path, files: &[PathBuf], limit: Duration) -> bool {
    let words = settings.prefix_words(root);
    let Some((program, rest)) = words.split_first().filter(|_| !files.is_empty()) else {
        return false;
    };
    let mut command = Command::new(program);
    // This prints each file whole, under a line of the form `==> NAME <==`.
    command.args(rest).args(["tail", "-v", "-n", "+1"]);
    command.args(files.iter().map(|file| settings.outward(root, file)));
    command.current_dir(settings.working_folder(root, root));
    let Ok(output) = process::run(&mut command, None, limit) else { return false };
    if output.code != Some(0) {
        return output.stderr.lines().any(|line| line.starts_with("tail: ca"));
    }
    let after_copy = |printed: &'_ str, file: &PathBuf| -> Option<usize> {
        let ours = std::fs::read(file).unwrap_or_default();
        let rest =
            printed.split_once(" <==\n")?.1.strip_prefix(&*String::from_utf8_lossy(&ours))?;
        (rest.is_empty() || rest.starts_with("\n==> ")).then(|| printed.len() - rest.len())
    };
    let printed = &output.stdout;
    let end = files.iter().try_fold(0, |at, file| Some(at + after_copy(&printed[at..], file)?));
    end.is_none() && printed.contains(" <==\n") && !output.truncated
}
