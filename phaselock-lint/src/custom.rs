//! Linters that the project's config defines. Their output is read as SARIF or by a line pattern.

use crate::{
    Settings,
    adapter::{Reading, matches},
    process::Output,
    sarif,
};

pub(crate) fn validate(settings: &Settings) -> Result<(), String> {
    if settings.command.is_empty() || settings.files.is_empty() {
        let known: Vec<_> = crate::adapters::ALL.iter().map(|adapter| adapter.name).collect();
        return Err(format!(
            "it is not built in ({}), so it needs `command` and `files`",
            known.join(", ")
        ));
    }
    match (settings.format.as_deref(), &settings.pattern) {
        (Some("sarif"), None) => Ok(()),
        (None, Some(pattern)) if pattern.contains("<message>") => Ok(()),
        _ => Err("give `format = \"sarif\"`, or a `pattern` with a group named `message`".into()),
    }
}

/// Puts the files in the place of `{file}`, or else at the end.
pub(crate) fn place_files(mut words: Vec<String>, files: &[String]) -> Vec<String> {
    match files {
        [file] if words.iter().any(|word| word.contains("{file}")) => {
            words.iter_mut().for_each(|word| *word = word.replace("{file}", file));
        }
        _ => words.extend_from_slice(files),
    }
    words
}

pub(crate) fn read(
    name: &str,
    settings: &Settings,
    output: &Output,
) -> Result<Option<Reading>, String> {
    let findings = match &settings.pattern {
        Some(pattern) => {
            let both = format!("{}\n{}", output.stdout, output.stderr);
            Some(matches(pattern, &both, name).ok_or("its `pattern` is not a valid regex")?)
        }
        None => sarif::read(&output.stdout),
    };
    Ok(findings.and_then(|findings| Reading::of(findings, output)))
}
