//! A draft of a plan, made from one that exists in another form.

use std::path::Path;

use phaselock_slice::{Pattern, Plan, Tier};

use super::template::sections;
use crate::{
    error::{Result, refuse},
    layout::plan_path,
    project::{Project, classes::is_protected},
    sys::files,
    text::{json, slug},
};

pub fn from_file(project: &Project, source: &Path, _: Option<&str>, _: Tier) -> Result<String> {
    save_draft(project, &files::read_source(source).unwrap_or_default())
}

/// Keeps an accepted plan as a draft, with the files that it names as one slice. Gives its path.
pub fn save_draft(project: &Project, accepted: &str) -> Result<String> {
    let heading = accepted
        .lines()
        .find(|line| line.starts_with("# "))
        .or_else(|| accepted.lines().find(|line| !line.trim().is_empty()));
    let name = Some(slug(heading.unwrap_or_default()))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "plan".into());
    let text = if Plan::parse(accepted).is_ok() {
        accepted.to_owned()
    } else {
        with_front_matter(project, accepted)
    };
    let names = std::iter::once(name.clone()).chain((2..1000).map(|n| format!("{name}-{n}")));
    for name in names {
        match files::read_source(&project.plan_file(&name)) {
            Some(existing) if !existing.contains(accepted.trim()) => continue,
            Some(_) => {}
            None => files::publish(&project.plan_file(&name), &text)?,
        }
        return Ok(plan_path(&name));
    }
    refuse(format!("too many plans are named {name}"))
}

fn with_front_matter(project: &Project, accepted: &str) -> String {
    let root = format!("{}/", project.root.display());
    let mut files = Vec::new();
    for word in accepted.split(|c: char| c.is_whitespace() || "`*(),:\"".contains(c)) {
        let file = Pattern::new(word.strip_prefix(&root).unwrap_or(word).trim_end_matches('.'));
        let path = file.as_str();
        let is_file = project.root.join(path).is_file()
            || (path.contains('/') && phaselock_lint::language_of(path).is_some());
        if is_file && file.fault().is_none() && !is_protected(path) && !files.contains(&file) {
            files.push(file);
        }
    }
    let files = if files.is_empty() { "[path/to/file]".into() } else { json(&files) };
    let text = format!(
        "---\ntier: standard\nslices:\n  - id: main\n    files: {files}\n---\n{}\n",
        accepted.trim()
    );
    let plan = Plan::parse(&text).ok();
    let missing = sections(Tier::Standard, |name| {
        plan.as_ref().is_none_or(|plan| plan.section(name).is_none())
    });
    text + &missing
}
