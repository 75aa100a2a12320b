//! A draft of a plan, made from one that exists in another form.

mod source;

use std::path::Path;

use phaselock_slice::{Draft, Plan, Surroundings, Tier};

use self::source::Source;
use super::template::sections;
use crate::{
    error::{Result, invalid, refuse},
    layout::plan_path,
    lint,
    project::{Project, classes::is_protected},
    sys::files,
    text::slug,
};

/// Makes a draft from a file or a folder, and gives its path. It never replaces a plan.
pub fn from_file(project: &Project, path: &Path, name: Option<&str>, tier: Tier) -> Result<String> {
    let source = Source::read(path)?;
    let name = match name {
        Some(given) => slug(given.strip_suffix(".md").unwrap_or(given)),
        None => name_for(&source.title),
    };
    if name.is_empty() {
        return invalid("give the plan a name, such as loyalty-points");
    } else if project.plan_file(&name).symlink_metadata().is_ok() {
        return refuse(format!("{} exists; edit it, or choose another name", plan_path(&name)));
    }
    let text = draft(project, &source, tier);
    files::publish(&project.plan_file(&name), &text)?;
    if text != source.steps {
        lint::format::own_files(project, &[plan_path(&name)]);
    }
    Ok(plan_path(&name))
}

/// Keeps a plan that was accepted in a host's plan mode as a draft, once. Gives its path.
pub fn save_draft(project: &Project, accepted: &str) -> Result<String> {
    let prose = Draft::prose(accepted);
    let first_line = || prose.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
    let title = Draft::title(&prose).unwrap_or_else(|| first_line().to_owned());
    let name = name_for(&title);
    let source = Source { title, steps: accepted.to_owned(), background: Vec::new() };
    let sign = if Draft::is_plan(accepted) { Plan::normalise(accepted) } else { prose };
    let names = std::iter::once(name.clone()).chain((2..1000).map(|n| format!("{name}-{n}")));
    for name in names {
        match files::read_source(&project.plan_file(&name)) {
            Some(existing) if !Plan::normalise(&existing).contains(sign.trim()) => continue,
            Some(_) => {}
            None => {
                files::publish(&project.plan_file(&name), draft(project, &source, Tier::Standard))?;
            }
        }
        return Ok(plan_path(&name));
    }
    refuse(format!("too many plans are named {name}"))
}

fn name_for(title: &str) -> String {
    Some(slug(title)).filter(|name| !name.is_empty()).unwrap_or_else(|| "plan".into())
}

/// The text of the draft: slices, the source's own words, and a placeholder for what is missing.
fn draft(project: &Project, source: &Source, tier: Tier) -> String {
    if Draft::is_plan(&source.steps) {
        return source.steps.clone();
    }
    let mut surroundings = Surroundings::default();
    // If git fails, the draft is still worth keeping; only its bare file names stay unresolved.
    surroundings.files = project.git().files().unwrap_or_default();
    surroundings.is_protected = is_protected;
    let steps = Draft::prose(&source.steps);
    let mut documents: Vec<_> = source.background.iter().map(String::as_str).collect();
    let draft = Draft::new(&steps, &documents, &project.root.to_string_lossy(), &surroundings);
    documents.push(&steps);
    let body = documents.join("\n\n");
    let title = if body.starts_with("# ") { "".into() } else { format!("# {}\n\n", source.title) };
    let mut text = format!("{}\n{title}{body}\n", draft.front_matter(tier));
    let plan = Plan::parse(&text).ok();
    text += &sections(tier, |name| plan.as_ref().is_none_or(|plan| plan.section(name).is_none()));
    match draft.gaps() {
        gaps if gaps.is_empty() => text,
        gaps => format!("{text}\n## Missing from the slices\n{gaps}"),
    }
}
