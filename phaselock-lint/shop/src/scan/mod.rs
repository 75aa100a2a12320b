//! Turns one file into facts.

mod php;
mod xml;

use serde_json::Value;

use crate::{
    facts::{File, Kind, Record},
    graphql,
};

pub fn is_of_interest(path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default();
    matches!(extension, "php" | "phtml" | "xml" | "graphqls")
        || ["composer.json", "db_schema_whitelist.json", "requirejs-config.js"]
            .iter()
            .any(|name| path.ends_with(name))
        || ["/web/", "/email/", "/templates/"].iter().any(|folder| path.contains(folder))
}

/// The strings between quotes in a text of any language, each with its offset.
pub fn quoted(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let quotes = memchr::memchr2_iter(b'"', b'\'', text.as_bytes());
    let pairs = quotes.clone().zip(quotes.skip(1));
    pairs
        .filter(|(start, end)| text.as_bytes()[*start] == text.as_bytes()[*end])
        .map(|(start, end)| (&text[start + 1..end], start))
        .filter(|(text, _)| !text.is_empty() && !text.contains(char::is_whitespace))
}

/// The stored form of a file's facts. `read` is called only if the content matters.
pub fn record(file: File, read: &dyn Fn() -> Option<String>) -> String {
    let (name, view) = (file.name(), file.view());
    let extension = name.rsplit('.').next().unwrap_or_default();
    let is_email = view.is_some_and(|(.., rest)| rest.starts_with("email/"));
    let is_read = matches!(extension, "php" | "phtml" | "xml" | "graphqls")
        || matches!(name, "composer.json" | "requirejs-config.js")
        || is_email;
    let text = is_read.then(read).flatten().unwrap_or_default();
    let mut record = Record::new(file, &text);
    if let Some((module, area, rest)) = view {
        let stem = name.strip_suffix(".xml").unwrap_or_default();
        match rest.split('/').next() {
            Some("layout" | "page_layout") => record.add(Kind::Handle, stem, area, 0),
            Some("ui_component") => record.add(Kind::UiComponent, stem, area, 0),
            _ => record.add(Kind::Asset, &format!("{module}::{rest}"), area, 0),
        }
    }
    match (extension, name) {
        ("php" | "phtml", _) => php::scan(file, &text, &mut record),
        ("xml", _) => xml::scan(file, &text, &mut record),
        ("graphqls", _) => {
            for found in graphql::parse(&text).types {
                let fields: Vec<_> = found.fields.iter().map(|(name, _)| name.0).collect();
                let keyword = if found.is_extension { "extend" } else { found.keyword };
                let value = format!("{keyword}|{}", fields.join(", "));
                record.add(Kind::GraphQl, found.name.0, &value, found.name.1);
            }
        }
        (_, "composer.json") => manifest(file, &text, &mut record),
        (_, "requirejs-config.js") => {
            let aliases = quoted(&text).filter(|(word, at)| {
                text[at + word.len() + 2..].trim_start().starts_with(':') && word.contains('/')
            });
            aliases.for_each(|(word, at)| record.add(Kind::Word, word, "", at));
        }
        _ => quoted(&text)
            .filter(|(_, at)| text[..*at].ends_with("handle="))
            .for_each(|(word, at)| record.add(Kind::Word, word, "", at)),
    }
    record.text
}

fn manifest(file: File, text: &str, record: &mut Record) {
    let manifest: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let name = manifest["name"].as_str().unwrap_or_default();
    record.add(Kind::Package, file.module, name, 0);
    record.add(Kind::Present, name, "", 0);
    for (other, _) in manifest["require"].as_object().into_iter().flatten() {
        if !name.starts_with("magento/") && other.split('/').next() == name.split('/').next() {
            record.add(Kind::Sibling, file.module, other, 0);
        }
    }
    // Libraries share namespaces and alias classes, so only Magento's own packages are trusted to
    // hold all that they claim.
    if manifest["type"].as_str().is_some_and(|kind| kind.starts_with("magento2-")) {
        let claims = manifest["autoload"]["psr-4"].as_object().into_iter().flatten();
        claims.for_each(|(prefix, _)| record.add(Kind::Claim, prefix.trim_matches('\\'), "", 0));
    }
}
