//! A quick look at git's ignore files, which spares most gate decisions a call to git.

use std::{
    fs,
    path::{Path, PathBuf},
};

use phaselock_glob::Dialect;

use super::git::Git;
use crate::text::{name_of, slashed};

/// False if no pattern reaches the file, so that git cannot ignore it. True says only that git
/// must be asked. A pattern that this misses makes a file count as not ignored, which is safe.
pub fn may_ignore(file: &Path, user_home: &Path) -> bool {
    let git = Git::at(file);
    let Some(top) = git.top() else { return false };
    let reaches = |list: &Path, folder: &Path| {
        let patterns = fs::read(list).unwrap_or_default();
        any_reaches(&name_of(&patterns), &slashed(file.strip_prefix(folder).unwrap_or(file)))
    };
    let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let common = git.common_folder().unwrap_or_default();
    let configs =
        [common.join("config"), user_home.join(".gitconfig"), user_home.join(".config/git/config")];
    let named = configs.iter().filter_map(|config| excludes_file(config, user_home));
    let mut lists = [common.join("info/exclude"), user_home.join(".config/git/ignore")]
        .into_iter()
        .chain(named);
    folders.any(|folder| reaches(&folder.join(".gitignore"), folder))
        || lists.any(|list| reaches(&list, top))
}

/// The file that a git config names as `core.excludesFile`.
fn excludes_file(config: &Path, user_home: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(config).ok()?;
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) = settings.rfind(|(key, _)| key.trim().eq_ignore_ascii_case("excludesfile"))?;
    Some(user_home.join(value.trim().trim_matches('"').trim_start_matches("~/")))
}

/// Whether a pattern matches `path` or a folder above it. Exceptions with `!` are left to git.
fn any_reaches(patterns: &str, path: &str) -> bool {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    let places: Vec<_> = ends.map(|end| &path[..end]).collect();
    let lines = patterns.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    let mut globs =
        lines.filter(|line| !line.starts_with(['#', '!'])).map(|line| line.trim_end_matches('/'));
    globs.any(|glob| {
        // A pattern with no slash matches a name at any depth.
        let subject = |place| {
            if glob.contains('/') { place } else { str::rsplit(place, '/').next().unwrap_or(place) }
        };
        places
            .iter()
            .any(|place| Dialect::PLAIN.matches(glob.trim_start_matches('/'), subject(*place)))
    })
}

#[cfg(test)]
mod tests {
    use super::any_reaches;

    #[test]
    fn a_pattern_reaches_what_git_would_match() {
        for (pattern, expected) in [
            ("tmp/", true),
            ("/app/tmp", true),
            ("*.md\r", true),
            ("/*\n!/app/", true),
            ("**/tmp/*.m[dx]", true),
            ("/tmp", false),
            ("/pub/media/*", false),
            ("# notes.md\n\n!notes.md", false),
        ] {
            assert_eq!(any_reaches(pattern, "app/tmp/notes.md"), expected, "{pattern}");
        }
    }
}
