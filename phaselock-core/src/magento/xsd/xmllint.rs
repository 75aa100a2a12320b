//! Validates with xmllint. Magento validates with the same library, so the two agree.

use std::{collections::BTreeSet, path::Path, process::Command, time::Duration};

use phaselock_lint::process;

use crate::{
    magento::packages::{Packages, tidy},
    sys::files,
    text::slashed,
};

const LIMIT: Duration = Duration::from_secs(20);
const FILES_PER_CALL: usize = 500;

/// One objection of the validator.
pub struct Complaint {
    /// Which of the texts it is about.
    pub text: usize,
    pub line: u32,
    pub message: String,
}

/// The installed file that a URN names.
pub fn locate(packages: &Packages, urn: &str) -> Option<String> {
    let (folder, path) = match Vec::from_iter(urn.split(':'))[..] {
        ["urn", _, "module", module, path] => (packages.module(module)?, path),
        ["urn", _, framework, path] => (packages.framework(framework)?, path),
        _ => return None,
    };
    tidy(&(folder + path)).filter(|path| packages.file(path).is_file())
}

fn file_url(path: &Path) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/:._-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let path = slashed(path);
    let path = path.trim_start_matches("//?/").trim_start_matches('/');
    format!("file:///{}", String::from_iter(path.bytes().map(escape)))
}

/// An XML catalog of the schema and of all that it includes or redefines.
fn catalog(packages: &Packages, urn: &str) -> Option<String> {
    let mut entries = BTreeSet::new();
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![(urn.to_owned(), String::new())]);
    while let Some((name, from)) = waiting.pop() {
        let is_urn = name.starts_with("urn:") && !name.contains(['&', '<', '"']);
        let path =
            if is_urn { locate(packages, &name) } else { tidy(&format!("{from}/../{name}")) };
        // An include that is missing makes xmllint reject the schema, and so complain of nothing.
        let Some(path) = path else { continue };
        if is_urn {
            let url = file_url(&packages.file(&path));
            entries.insert(format!("<system systemId=\"{name}\" uri=\"{url}\"/>"));
        }
        if seen.insert(path.clone()) {
            let text = packages.read(&path).unwrap_or_default();
            let values = text.split("schemaLocation").skip(1);
            let names = values.filter_map(|rest| rest.split(['"', '\'']).nth(1));
            waiting.extend(names.map(|name| (name.to_owned(), path.clone())));
        }
    }
    let namespace = "urn:oasis:names:tc:entity:xmlns:xml:catalog";
    (!entries.is_empty())
        .then(|| format!("<catalog xmlns=\"{namespace}\">{}</catalog>", String::from_iter(entries)))
}

/// None if xmllint or the schema is missing. `scratch` is a folder for copies of the texts.
pub fn validate(
    packages: &Packages,
    urn: &str,
    texts: &[&str],
    scratch: &Path,
) -> Option<Vec<Complaint>> {
    files::write(&scratch.join("catalog"), catalog(packages, urn)?).ok()?;
    let names = Vec::from_iter((0..texts.len()).map(|number| number.to_string()));
    for (name, text) in names.iter().zip(texts) {
        files::write(&scratch.join(name), text).ok()?;
    }
    let mut complaints = Vec::new();
    for names in names.chunks(FILES_PER_CALL) {
        let mut command = Command::new("xmllint");
        command.current_dir(scratch).env("XML_CATALOG_FILES", "catalog");
        command.args(["--noout", "--nonet", "--schema", urn]).args(names);
        let output = process::run(&mut command, None, LIMIT).ok()?;
        complaints.extend(output.stderr.lines().filter_map(complaint));
    }
    Some(complaints)
}

fn complaint(line: &str) -> Option<Complaint> {
    let (place, message) = line.split_once("Schemas validity error : ")?;
    let mut place = place.split(':');
    let (text, line) = (place.next()?.parse().ok()?, place.next()?.parse().ok()?);
    let message = message.replace("{http://www.w3.org/2001/XMLSchema-instance}", "xsi:");
    Some(Complaint { text, line, message })
}
