//! The many spellings that Windows and Git Bash have for one file.

/// Prefixes that lead to a drive or a share without changing which file is meant.
const DEVICE_PREFIXES: [&str; 3] = [r"\\?\", r"\\.\", r"\??\"];

/// The spelling that Explorer would show, as far as it can be known without the disk.
pub fn usual(path: &str) -> String {
    let path = without_device(&path.replace('/', r"\"));
    let (drive, rest) = match split_drive(&path) {
        Some((letter, rest)) => (format!("{}:", letter.to_ascii_uppercase()), rest),
        None => (String::new(), path.as_str()),
    };
    drive + &rest.split('\\').map(file_name).collect::<Vec<_>>().join(r"\")
}

fn without_device(path: &str) -> String {
    match DEVICE_PREFIXES.into_iter().find_map(|prefix| path.strip_prefix(prefix)) {
        Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
        Some(rest) => after(rest, r"UNC\").map_or(path.to_owned(), |share| format!(r"\\{share}")),
        None => path.to_owned(),
    }
}

/// The drive's letter and what follows it, from `c:\a`, `\c\a`, `\cygdrive\c\a` or
/// `\\localhost\c$\a`.
fn split_drive(path: &str) -> Option<(char, &str)> {
    let forms = [
        ("", ":"),
        (r"\", ":"),
        (r"\", ""),
        (r"\cygdrive\", ""),
        (r"\\localhost\", "$"),
        (r"\\127.0.0.1\", "$"),
    ];
    forms.into_iter().find_map(|(start, end)| {
        let named = after(path, start)?;
        let letter = named.chars().next().filter(char::is_ascii_alphabetic)?;
        match named[1..].strip_prefix(end)? {
            rest if start.is_empty() || rest.starts_with('\\') => Some((letter, rest)),
            "" => Some((letter, r"\")),
            _ => None,
        }
    })
}

fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let (found, rest) = text.split_at_checked(start.len())?;
    found.eq_ignore_ascii_case(start).then_some(rest)
}

/// Windows reads `name:stream` as a part of `name`, and drops trailing dots and spaces.
fn file_name(part: &str) -> &str {
    match part.split(':').next().unwrap_or(part).trim_end_matches(['.', ' ']) {
        "" => part,
        name => name,
    }
}

#[cfg(test)]
mod tests {
    use super::usual;

    #[test]
    fn every_spelling_of_a_file_comes_to_one() {
        for spelled in [
            r"c:/shop\cart.py",
            "/c/shop/cart.py",
            "/c:/shop/cart.py",
            "/cygdrive/c/shop/cart.py",
            r"\\?\C:\shop\cart.py",
            "//./c:/shop/cart.py",
            r"\??\C:\shop\cart.py",
            r"\\LocalHost\c$\shop\cart.py",
            r"\\?\UNC\127.0.0.1\C$\shop\cart.py",
            r"C:\shop.\cart.py. .",
            r"C:\shop::$INDEX_ALLOCATION\cart.py::$DATA",
        ] {
            assert_eq!(usual(spelled), r"C:\shop\cart.py", "{spelled}");
        }
    }

    #[test]
    fn other_paths_keep_their_meaning() {
        for kept in [r"..\.\a", r"\tmp\a", r"c\a", r"C:a", r"\\server\c$\a", r"\\.\pipe\a", "é"] {
            assert_eq!(usual(kept), kept);
        }
        assert_eq!(usual("/d"), r"D:\");
        assert_eq!(usual(r"\\?\UNC\server\share\a"), r"\\server\share\a");
    }
}
