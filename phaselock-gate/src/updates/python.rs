//! `pyproject.toml` and `Pipfile`, and Python's way of writing a requirement.

use super::document::{self, edit};
use super::lock::Lock;
use super::version::{is_name, is_range, mask};

const REQUIREMENT_LISTS: [&str; 8] = [
    "build-system/requires",
    "dependency-groups/*",
    "project/dependencies",
    "project/optional-dependencies/*",
    "tool/hatch/envs/*/dependencies",
    "tool/pdm/dev-dependencies/*",
    "tool/uv/constraint-dependencies",
    "tool/uv/dev-dependencies",
];

pub(super) fn pyproject(source: &str) -> Result<Lock, String> {
    let mut document = document::toml(source)?;
    for list in REQUIREMENT_LISTS {
        edit(&mut document, &format!("{list}/*"), &mut |item| {
            if let Some(requirement) = item.as_str().and_then(Requirement::parse) {
                *item = requirement.masked().into();
            }
        });
    }
    for table in ["dependencies", "dev-dependencies", "group/*/dependencies"] {
        for range in ["*", "*/version", "*/*/version"] {
            mask(&mut document, &format!("tool/poetry/{table}/{range}"));
        }
    }
    Ok(Lock::of(document))
}

pub(super) fn pipfile(source: &str) -> Result<Lock, String> {
    let mut document = document::toml(source)?;
    for path in ["packages/*", "packages/*/version", "dev-packages/*", "dev-packages/*/version"] {
        mask(&mut document, path);
    }
    Ok(Lock::of(document))
}

/// `name[extras] range ; marker`, with a plain range.
pub(super) struct Requirement<'a> {
    pub name: String,
    pub extras: &'a str,
    pub range: &'a str,
    pub marker: &'a str,
}

impl<'a> Requirement<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (line, marker) = line.split_once(';').unwrap_or((line, ""));
        let (head, range) = line.split_at(line.find(['<', '>', '=', '!', '~', '('])?);
        let (name, extras) = head.split_at(head.find('[').unwrap_or(head.len()));
        let (name, extras) = (name.trim(), extras.trim());
        let range = range.trim().trim_start_matches('(').trim_end_matches(')');
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && is_name(name)
            && is_range(range)
            && !line.contains(['/', '\\', '@', ':', '$'])
            && !marker.contains(['/', '\\', '@', ':', '$']);
        is_plain.then(|| Self { name: normal(name), extras, range, marker: marker.trim() })
    }

    pub fn masked(&self) -> String {
        let Self { name, extras, marker, .. } = self;
        let separator = if marker.is_empty() { "" } else { "; " };
        format!("{name}{extras}==0{separator}{marker}")
    }
}

/// Python's indexes tell neither case nor separators apart.
pub(super) fn normal(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}
