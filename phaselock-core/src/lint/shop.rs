//! The names in a Magento module that lead nowhere, as findings.

use phaselock_lint::{Due, Finding, Severity, Stage};
use phaselock_shop::{Care, Problem, Shop};

use super::earlier::Earlier;
use crate::{error::Result, magento::index, project::Project, rules::book};

/// A write is checked alone, and only if the index is ready. A slice's modules are checked whole.
pub fn findings(
    project: &Project,
    paths: &[String],
    stage: Stage,
    earlier: Option<&Earlier>,
) -> Result<Vec<Finding>> {
    if !paths.iter().any(|path| Shop::concerns(&project.root, path)) {
        return Ok(Vec::new());
    } else if stage == Stage::Write {
        let Some(mut shop) = index::at_once(project) else { return Ok(Vec::new()) };
        shop.read_again(paths);
        return new_findings(project, shop, paths, earlier, Shop::check_files);
    }
    let check = || {
        let mut shop = index::complete(project, Care::Packages)?;
        shop.read_again(paths);
        new_findings(project, shop, paths, earlier, Shop::check_modules)
    };
    let found = check()?;
    // A package may have been patched in place, which is worth ruling out before work is refused.
    let is_refused = found.iter().any(|finding| finding.severity == Severity::Error);
    if is_refused && index::refresh(project, Care::Files)? { check() } else { Ok(found) }
}

fn new_findings(
    project: &Project,
    mut shop: Shop,
    paths: &[String],
    earlier: Option<&Earlier>,
    check: fn(&Shop, &[String]) -> Vec<Problem>,
) -> Result<Vec<Finding>> {
    let mut found = check(&shop, paths);
    found.retain(|problem| !book::is_off(project, problem.rule));
    if let Some(earlier) = earlier.filter(|_| !found.is_empty()) {
        let concerned = paths.iter().filter(|path| Shop::concerns(&project.root, path));
        let texts = concerned.map(|path| Ok((path.clone(), earlier.text(path)?)));
        shop.suppose(texts.collect::<Result<_>>()?);
        let old = check(&shop, paths);
        found.retain(|now| {
            let is_owed =
                |owed: &Finding| owed.path == now.path && owed.message.starts_with(&now.message);
            earlier.owed.iter().any(is_owed)
                || !old.iter().any(|old| (&old.path, &old.message) == (&now.path, &now.message))
        });
    }
    Ok(found.iter().map(finding).collect())
}

fn finding(problem: &Problem) -> Finding {
    let severity = if problem.is_error { Severity::Error } else { Severity::Warning };
    let mut finding =
        Finding::new("phaselock", problem.rule, severity, &problem.path, &problem.text());
    finding.anchor[1] = format!("{} {}", problem.path, problem.message);
    finding.due = if problem.is_settled { Due::Now } else { Due::OnceCreated };
    finding.at(problem.line, 1)
}
