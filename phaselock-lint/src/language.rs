//! Languages by file extension.

use crate::{adapter::Adapter, adapters};

type Language = (&'static str, &'static [&'static str]);

const LANGUAGES: [Language; 17] = [
    ("php", &["php", "phtml"]),
    ("python", &["py", "pyi"]),
    ("javascript", &["js", "jsx", "mjs", "cjs"]),
    ("typescript", &["ts", "tsx", "mts", "cts"]),
    ("rust", &["rs"]),
    ("go", &["go"]),
    ("ruby", &["rb", "rake", "gemspec"]),
    ("java", &["java"]),
    ("kotlin", &["kt", "kts"]),
    ("swift", &["swift"]),
    ("c", &["c", "h"]),
    ("cpp", &["cpp", "cc", "cxx", "hpp"]),
    ("csharp", &["cs"]),
    ("shell", &["sh", "bash"]),
    ("sql", &["sql"]),
    ("css", &["css", "scss", "less"]),
    ("xml", &["xml", "xsd"]),
];

/// The listed languages, then those that only an adapter names.
fn languages() -> impl Iterator<Item = Language> {
    LANGUAGES.into_iter().chain(adapters::ALL.iter().filter_map(unlisted_language))
}

fn unlisted_language(adapter: &Adapter) -> Option<Language> {
    let name = *adapter.controls.languages.first()?;
    LANGUAGES.iter().all(|(listed, _)| *listed != name).then_some((name, adapter.extensions))
}

pub(crate) fn extension(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or("", |(_, end)| end)
}

/// The language of a file, as rules name it, such as `php` or `typescript`.
pub fn language_of(path: &str) -> Option<&'static str> {
    let extension = extension(path);
    let has =
        |endings: &[&str]| endings.iter().any(|ending| ending.eq_ignore_ascii_case(extension));
    languages().find(|(_, endings)| has(endings)).map(|(name, _)| name)
}

/// The usual extension of a language; a name that is not known is taken to be an extension.
pub fn extension_for(language: &str) -> &str {
    let known = languages().find(|(name, _)| *name == language);
    known.and_then(|(_, endings)| endings.first().copied()).unwrap_or(language)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::controls::Controls;

    #[test]
    fn an_adapter_adds_a_language_but_never_widens_a_listed_one() {
        let adapter = |languages| Adapter {
            extensions: &["zig"],
            controls: Controls { languages, ..Controls::NONE },
            ..Adapter::DEFAULT
        };
        assert_eq!(unlisted_language(&adapter(&["zig"])), Some(("zig", &["zig"][..])));
        assert_eq!(unlisted_language(&adapter(&["c"])), None);
    }
}
