//! The checks of a Magento shop's XML schemas and Composer patches.

use phaselock_lint::Finding;

use super::{checks::Thoroughness, earlier::Earlier};
use crate::{
    error::Result,
    magento::{patches, xsd},
    project::Project,
    rules::book,
    sys::files,
};

type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Given an earlier version, only the findings that are new.
pub fn findings(
    project: &Project,
    paths: &[String],
    thoroughness: Thoroughness,
    earlier: Option<&Earlier>,
) -> Result<Vec<Finding>> {
    if !project.config.is_magento() {
        return Ok(Vec::new());
    }
    let now = |path: &str| files::read_source(&project.root.join(path));
    let before = |path: &str| match earlier {
        Some(earlier) if paths.iter().any(|changed| changed == path) => earlier.text(path).ok()?,
        _ => now(path),
    };
    let has_xmllint =
        project.config.linters.get("xmllint").is_none_or(|it| it.enabled != Some(false));
    let is_quick = matches!(thoroughness, Thoroughness::Quick);
    let is_due = |path: &&String| has_xmllint && !(is_quick && xsd::is_slow(path));
    let to_validate = Vec::from_iter(paths.iter().filter(is_due).cloned());
    let check = |read: Read| -> Result<_> {
        let mut found = patches::check(&project.root, paths, read, &before);
        found.extend(xsd::check(project, &to_validate, read)?);
        found.retain(|finding| !book::is_off(project, &finding.rule));
        Ok(found)
    };
    let found = check(&now)?;
    let Some(earlier) = earlier.filter(|_| !found.is_empty()) else { return Ok(found) };
    let mut old = check(&before)?;
    // A patch that was edited must apply, whether or not it did before.
    old.retain(|it| {
        it.rule == xsd::RULE || it.path.ends_with(".json") || !paths.contains(&it.path)
    });
    Ok(earlier.only_new(found, old))
}
