//! Validates XML files against the schemas of the installed version, as Magento will.

mod readers;
mod xmllint;

use std::collections::BTreeMap;

use phaselock_lint::{Finding, Severity, anchor};
use readers::{Way, Weight};
use roxmltree::Document;

use super::packages::{Packages, folders_above, shop_of, without_bom};
use crate::{
    error::Result,
    project::{Project, local},
};

pub const RULE: &str = "M2-XSD-001";
const INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// A file, and its text as Magento's validator will see it.
struct Subject<'a> {
    path: &'a str,
    way: Way,
    text: String,
}

/// Checks those of `paths` that are a shop's XML. `read` gives a project-relative file's text.
pub fn check(
    project: &Project,
    paths: &[String],
    read: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<Finding>> {
    let (mut shops, mut groups) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for path in paths.iter().filter(|path| path.ends_with(".xml") && !is_test_data(path)) {
        let shop = shop_of(&project.root, path);
        let packages = shops.entry(shop).or_insert_with(|| Packages::of_shop(&project.root, shop));
        if let Some((urn, subject)) = read(path).and_then(|text| subject(packages, path, &text)) {
            groups.entry((shop, urn)).or_default().push(subject);
        }
    }
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let (scratch, mut findings) = (local::scratch(project)?, Vec::new());
    for ((shop, urn), subjects) in &groups {
        let texts = Vec::from_iter(subjects.iter().map(|subject| subject.text.as_str()));
        let complaints = xmllint::validate(&shops[shop], urn, &texts, scratch.path());
        findings.extend(complaints.iter().flatten().filter_map(|complaint| {
            let subject = subjects.get(complaint.text)?;
            let mut finding = finding(subject, urn, &complaint.message)?.at(complaint.line, 1);
            anchor([&mut finding], &subject.text);
            Some(finding)
        }));
    }
    Ok(findings)
}

/// Whether validating it takes too long for every write. The schema of UI components is huge.
pub fn is_slow(path: &str) -> bool {
    path.contains("/ui_component/")
}

/// Tests keep files that are invalid on purpose.
fn is_test_data(path: &str) -> bool {
    let kinds = ["Test/Unit/", "Test/Integration/", "Test/Mftf/", "dev/tests/", "/_files/"];
    kinds.iter().any(|kind| path.contains(kind))
}

/// The schema for a file, and the file as it is validated. None if it has no installed schema, or
/// is not well formed, which the syntax check reports.
fn subject<'a>(packages: &Packages, path: &'a str, text: &str) -> Option<(String, Subject<'a>)> {
    let text = without_bom(text);
    let document = Document::parse(text).ok()?;
    let root = document.root_element();
    let named = root.attribute((INSTANCE, "noNamespaceSchemaLocation")).map(str::trim);
    let is_component = |folder: &&str| {
        let signs = ["registration.php", "etc/module.xml", "theme.xml"];
        signs.iter().any(|sign| packages.file(folder).join(sign).is_file())
    };
    // A new module's files may be written before those that register it.
    let unregistered = || {
        let is_module =
            |it: &&str| folders_above(it).nth(2).is_some_and(|up| up.ends_with("app/code/"));
        folders_above(path).find(is_module)
    };
    let component = folders_above(path).find(is_component).or_else(unregistered);
    let is_installed = |urn: &str| xmllint::locate(packages, urn).is_some();
    let known = component.and_then(|folder| readers::of(&path[folder.len()..]));
    let (way, urn) = known.filter(|(_, urn)| is_installed(urn)).or_else(|| {
        // By convention, the looser schema for one file lies beside that for the merged whole.
        let named = named?;
        let stem = named.strip_suffix(".xsd")?.trim_end_matches("_merged");
        let urns = [format!("{stem}_file.xsd"), format!("{stem}.xsd"), named.to_owned()];
        Some((Way::Unknown, urns.into_iter().find(|urn| is_installed(urn))?))
    })?;
    let text = if way == Way::Layout { as_handle(text, root)? } else { text.to_owned() };
    Some((urn, Subject { path, way, text }))
}

/// Puts a `handle` in place of the root element, and keeps every line where it was.
fn as_handle(text: &str, root: roxmltree::Node) -> Option<String> {
    let (start, end) = (root.first_child()?.range().start, text[..root.range().end].rfind("</")?);
    let lines = "\n".repeat(text[..start].matches('\n').count());
    let content = text.get(start..end)?;
    Some(format!("{lines}<handle id=\"handle\" xmlns:xsi=\"{INSTANCE}\">{content}</handle>"))
}

fn finding(subject: &Subject, urn: &str, complaint: &str) -> Option<Finding> {
    let has_free_order = urn.ends_with("ObjectManager/etc/config.xsd");
    let (severity, outcome) = match readers::weigh(subject.way, complaint, has_free_order) {
        Weight::Nothing => return None,
        Weight::Certain if subject.way == Way::Layout => {
            (Severity::Error, "In developer mode, each page that uses this layout fails")
        }
        Weight::Certain => {
            (Severity::Error, "In developer mode, Magento throws an exception on reading this file")
        }
        Weight::Doubtful if subject.way == Way::Merged => (
            Severity::Warning,
            "In developer mode, Magento throws an exception unless merging with another module's \
             file settles this",
        ),
        Weight::Doubtful => {
            (Severity::Warning, "Magento may ignore this part of the file, or reject the file")
        }
    };
    let complaint = complaint.replace("Element 'handle'", "The root element");
    let message = format!("{complaint} {outcome} ({urn}).");
    Some(Finding::new("phaselock", RULE, severity, subject.path, &message))
}
