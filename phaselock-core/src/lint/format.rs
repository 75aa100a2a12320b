//! Runs the project's own formatters, so that a commit hook finds nothing to change in what a
//! person has signed.

use phaselock_gate::Class;
use phaselock_lint::{Formatters, Run};

use crate::{
    error::{Error, Result},
    layout::CONFIG,
    project::{
        Project,
        classes::{classify, is_protected},
    },
};

fn formatters(project: &Project) -> Result<Formatters> {
    Formatters::new(&project.root, project.config.formatters.clone()).map_err(Error::within(CONFIG))
}

fn project_code(paths: &[String]) -> Vec<String> {
    let is_code = |path: &&String| !is_protected(path) && classify(path) != Class::Draft;
    paths.iter().filter(is_code).cloned().collect()
}

/// The names of the formatters that would run on these files.
pub fn names(project: &Project, paths: &[String]) -> Result<Vec<String>> {
    Ok(formatters(project)?.names(&project_code(paths)).into_iter().map(str::to_owned).collect())
}

/// Whether any formatter would run on these files.
pub fn concerns(project: &Project, paths: &[String]) -> bool {
    // Broken settings count, so that `run` gets to report them.
    !names(project, paths).is_ok_and(|names| names.is_empty())
}

/// Formats these files in place. Plans and protected files are left alone.
pub fn run(project: &Project, paths: &[String]) -> Result<Vec<Run>> {
    Ok(formatters(project)?.run(&project_code(paths)))
}

/// Gives files that Phaselock has just written the project's own style, such as tabs. They are
/// valid as they are, so a formatter's trouble is not reported.
pub fn own_files(project: &Project, paths: &[String]) {
    if let Ok(formatters) = formatters(project) {
        formatters.run(paths);
    }
}
