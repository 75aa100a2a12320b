//! Tells an update of dependencies from any other change to a manifest or a lock file.
//!
//! The earlier file is the only authority on where packages come from. Whatever is not understood
//! has to stay as it was.
//!
//! ```
//! use phaselock_gate::updates::only_versions;
//!
//! let before = br#"{"dependencies": {"left": "^1.0.0"}}"#;
//! let update = br#"{"dependencies": {"left": "^1.1.0"}}"#;
//! let alias = br#"{"dependencies": {"left": "npm:other@1.1.0"}}"#;
//! assert!(only_versions("package.json", before, update).is_ok());
//! assert!(only_versions("package.json", before, alias).is_err());
//! ```

mod cargo;
mod composer;
mod document;
mod lock;
mod npm;
mod pnpm;
mod python;
mod python_lock;
mod requirements;
mod version;
mod yarn;

use lock::Lock;

type Reader = fn(&str) -> Result<Lock, String>;

/// Whether [`only_versions`] knows the file at this path, whose parts are joined by `/`.
pub fn is_dependency_file(path: &str) -> bool {
    reader(path).is_some()
}

/// Checks that a file's dependencies only moved from version to version, from the same source.
///
/// # Errors
///
/// A sentence that says what else changed, or why the file cannot be judged.
pub fn only_versions(path: &str, before: &[u8], after: &[u8]) -> Result<(), String> {
    let reader = reader(path).ok_or("The file is not a known manifest or lock file.")?;
    let read = |which: &str, bytes: &[u8]| {
        let text = str::from_utf8(bytes).map_err(|_| format!("The {which} file is not UTF-8."))?;
        reader(&text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n"))
            .map_err(|why| format!("The {which} file cannot be read: {}.", one_line(&why)))
    };
    let (before, after) = (read("earlier", before)?, read("new", after)?);
    lock::compare(&before, &after).map_err(|why| one_line(&why))
}

/// Messages quote the file, which a stranger may have written.
fn one_line(message: &str) -> String {
    message.chars().map(|c| if c.is_control() { ' ' } else { c }).take(400).collect()
}

fn reader(path: &str) -> Option<Reader> {
    let mut parts = path.rsplit('/');
    let name = parts.next()?;
    let lists_requirements = name.starts_with("requirements")
        || name.ends_with("-requirements.txt")
        || parts.next() == Some("requirements");
    Some(match name {
        "package.json" => npm::manifest,
        "package-lock.json" | "npm-shrinkwrap.json" => npm::lock,
        "yarn.lock" => yarn::lock,
        "pnpm-lock.yaml" => pnpm::lock,
        "composer.json" => composer::manifest,
        "composer.lock" => composer::lock,
        "Cargo.toml" => cargo::manifest,
        "Cargo.lock" => cargo::lock,
        "pyproject.toml" => python::pyproject,
        "Pipfile" => python::pipfile,
        "poetry.lock" => python_lock::poetry,
        "uv.lock" => python_lock::uv,
        "Pipfile.lock" => python_lock::pipenv,
        _ if lists_requirements && name.ends_with(".txt") => requirements::read,
        _ => return None,
    })
}
