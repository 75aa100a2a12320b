//! The files that a patch touches.

/// One file in an agent's patch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PatchedFile {
    /// The file's path, as the patch spells it.
    pub path: String,
    /// The file is deleted, or moved away.
    pub is_removed: bool,
    /// The file whose content the hunks change; none for a new file.
    pub source: Option<String>,
    /// Each hunk's old and new text.
    pub hunks: Vec<(String, String)>,
}

/// Reads the `*** Begin Patch` format that several agents use. A move lists both ends.
pub fn agent_patch(text: &str) -> Vec<PatchedFile> {
    let mut files: Vec<PatchedFile> = Vec::new();
    for line in text.lines() {
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'));
        let file = |path: &str, is_removed, source| PatchedFile {
            path: path.trim().to_owned(),
            is_removed,
            source,
            hunks: Vec::new(),
        };
        match (header, files.last_mut()) {
            (Some(("Add File", path)), _) => files.push(file(path, false, None)),
            (Some(("Update File", path)), _) => {
                files.push(file(path, false, Some(path.trim().to_owned())))
            }
            (Some(("Delete File", path)), _) => files.push(file(path, true, None)),
            (Some(("Move to", path)), last) => {
                let source = last.and_then(|last| {
                    last.is_removed = true;
                    last.source.take()
                });
                files.push(file(path, false, source));
            }
            (_, Some(file)) if !line.starts_with("***") => {
                if line.starts_with("@@") || file.hunks.is_empty() {
                    file.hunks.push(Default::default());
                }
                let (sign, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
                if let Some((old, new)) = file.hunks.last_mut() {
                    old.extend(matches!(sign, " " | "-").then(|| format!("{rest}\n")));
                    new.extend(matches!(sign, " " | "+").then(|| format!("{rest}\n")));
                }
            }
            _ => {}
        }
    }
    files
}

/// The files of a unified diff, each without its first `strip` folders, as with `patch -p`.
pub(super) fn diff_paths(diff: &str, strip: usize) -> Vec<String> {
    let lines: Vec<_> = diff.lines().collect();
    let name = |line: &str| {
        let name = line[4..]
            .split('\t')
            .next()
            .filter(|name| *name != "/dev/null" && !name.starts_with('"'))?;
        name.trim_end().splitn(strip + 1, '/').nth(strip).map(str::to_owned)
    };
    let headers = lines
        .windows(3)
        .filter(|l| l[0].starts_with("--- ") && l[1].starts_with("+++ ") && l[2].starts_with("@@"));
    headers.filter_map(|lines| name(lines[1]).or_else(|| name(lines[0]))).collect()
}
