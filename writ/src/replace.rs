//! Replaces a file that another process may have mapped, or be running.

use std::{fs, io, path::Path};

use tempfile::TempPath;

const ASIDE: &str = ".replaced-";

/// Renames `staged` to `path`. Windows refuses to replace a file that is in use, but lets it be
/// renamed, so there the old file is moved aside. A later call removes it, once it is free.
pub fn replace(staged: TempPath, path: &Path) -> io::Result<()> {
    let outcome = match staged.persist(path) {
        Err(refusal) if cfg!(windows) && path.is_file() => move_aside_for(refusal.path, path),
        outcome => outcome.map_err(io::Error::from),
    };
    if cfg!(windows) {
        remove_leftovers(path);
    }
    outcome
}

fn move_aside_for(staged: TempPath, path: &Path) -> io::Result<()> {
    let mut aside = path.as_os_str().to_owned();
    aside.push(ASIDE);
    aside.push(staged.file_name().unwrap_or_default());
    fs::rename(path, &aside)?;
    staged.persist(path).map_err(io::Error::from).inspect_err(|_| drop(fs::rename(&aside, path)))
}

fn remove_leftovers(path: &Path) {
    let start = format!("{}{ASIDE}", path.file_name().unwrap_or_default().display());
    for entry in path.with_file_name(".").read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&start) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::container::{Container, Format};

    const FORMAT: Format = Format { name: "test", magic: b"WRITTEST", version: 1, sections: 1 };

    #[test]
    fn a_mapped_file_is_replaced_and_its_reader_keeps_the_old_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("index");
        let save = |bytes| Container::assemble(FORMAT, &[bytes]).unwrap().save(&path).unwrap();
        let open = || Container::open(FORMAT, &path).unwrap();
        save(b"first");
        let first = open();
        save(b"second");
        let second = open();
        save(b"third");
        assert_eq!([first.section(0), second.section(0)], [&b"first"[..], b"second"]);
        assert_eq!(open().section(0), b"third");

        drop((first, second));
        save(b"fourth");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
