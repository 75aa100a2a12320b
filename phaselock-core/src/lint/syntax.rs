//! Checks the syntax of PHP and XML in this process, so that it is checked with nothing installed.

use phaselock_lint::{Finding, Job, Outcome, Run, only_new, syntax_error};

use super::earlier::Earlier;
use crate::{error::Result, project::Project, sys::files};

/// New syntax errors in the files on which neither `php -l` nor xmllint has given a verdict.
pub fn errors(
    project: &Project,
    paths: &[String],
    ran: (&[Job], &[Run]),
    earlier: Option<&Earlier>,
) -> Result<Vec<Finding>> {
    let verdicts = ran.0.iter().zip(ran.1).filter(|(job, run)| {
        matches!(job.tool(), "php" | "xmllint")
            && matches!(run.outcome, Outcome::Clean | Outcome::Findings)
    });
    let judged: std::collections::HashSet<_> = verdicts.flat_map(|(job, _)| job.files()).collect();
    let is_parsed =
        |path: &str| [".php", ".phtml", ".xml", ".xsd"].iter().any(|e| path.ends_with(e));
    let mut found = Vec::new();
    for path in paths.iter().filter(|path| is_parsed(path) && !judged.contains(path)) {
        let source = files::read_source(&project.root.join(path));
        let Some(error) = source.and_then(|source| syntax_error(path, &source)) else { continue };
        let before = earlier.map(|earlier| earlier.text(path)).transpose()?.flatten();
        let old = before.and_then(|before| syntax_error(path, &before));
        found.extend(only_new(vec![error], old.as_slice()));
    }
    Ok(found)
}
