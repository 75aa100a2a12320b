//! New plans: from a template, or from what the person accepted in a host's plan mode.

use phaselock_slice::{Pattern, Plan, Tier};

use crate::{
    error::{Result, invalid, refuse},
    layout::plan_path,
    lint, magento,
    project::{Project, classes::is_protected},
    sys::files,
    text::{json, slug},
};

const PROMPTS: [&str; 4] = [
    "trace one request from its entry point to its effect, naming the functions and files on the \
     way.",
    "say what must stay true, whatever the input: amounts, permissions, order, uniqueness.",
    "name where this meets existing code and other systems, and how each is replaced in a test.",
    "say what can fail or run twice, and what the user and the data see when it does.",
];

const TESTS_SLICE: &str = "  - id: tests
    files: [path/to/test_file] # a complex plan starts with its tests
";

const PLAIN_SLICES: &str = "  - id: contracts
    files: [path/to/interface] # names, or globs in quotes: \"src/api/**\"
  - id: service
    after: [contracts] # opens when these are reviewed
    files: [path/to/implementation, path/to/its_test]
    # verify: make test # must pass at `phaselock slice done`
";

fn sections(tier: Tier, is_missing: impl Fn(&str) -> bool) -> String {
    let missing = tier.sections().iter().zip(PROMPTS).filter(|(name, _)| is_missing(name));
    missing.map(|(name, prompt)| format!("\n## {name}\n\nTODO: {prompt}\n")).collect()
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

/// Writes a template, and gives its path. A Magento project gets a module's slices.
pub fn new_plan(project: &Project, name: &str, tier: Tier) -> Result<String> {
    let (title, name) =
        (name.trim().replace('\n', " "), slug(name.strip_suffix(".md").unwrap_or(name)));
    if name.is_empty() {
        return invalid("give the plan a name, such as loyalty-points");
    } else if project.plan_file(&name).exists() {
        return refuse(format!("{} exists; edit it, or choose another name", plan_path(&name)));
    }
    let slices = match tier {
        Tier::Patch => {
            "  - id: fix\n    files: [path/to/file] # at most three, no wildcards\n".into()
        }
        _ if project.config.is_magento() => magento::slices(tier),
        Tier::Complex => format!(
            "{TESTS_SLICE}{}",
            PLAIN_SLICES.replacen("contracts\n", "contracts\n    after: [tests]\n", 1)
        ),
        _ => PLAIN_SLICES.to_owned(),
    };
    let front = format!("---\ntier: {tier} # patch | standard | complex\nslices:\n{slices}---\n");
    let body = format!(
        "\n# {title}\n\nTODO: say in a sentence what this changes, and why.\n{}",
        sections(tier, |_| true)
    );
    files::publish(&project.plan_file(&name), front + &body)?;
    lint::format::own_files(project, &[plan_path(&name)]);
    Ok(plan_path(&name))
}
