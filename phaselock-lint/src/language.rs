//! Languages by file extension.

const LANGUAGES: [(&str, &[&str]); 17] = [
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

pub(crate) fn extension(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or("", |(_, end)| end)
}

/// The language of a file, as rules name it, such as `php` or `typescript`.
pub fn language_of(path: &str) -> Option<&'static str> {
    let extension = extension(path);
    let has =
        |endings: &[&str]| endings.iter().any(|ending| ending.eq_ignore_ascii_case(extension));
    LANGUAGES.iter().find(|(_, endings)| has(endings)).map(|(name, _)| *name)
}

/// The usual extension of a language; a name that is not known is taken to be an extension.
pub fn extension_for(language: &str) -> &str {
    LANGUAGES.iter().find(|(name, _)| *name == language).map_or(language, |(_, endings)| endings[0])
}
