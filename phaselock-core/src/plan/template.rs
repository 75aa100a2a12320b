//! A new plan from a template.

use phaselock_slice::Tier;

use crate::{
    error::{Result, invalid, refuse},
    layout::plan_path,
    lint, magento,
    project::Project,
    sys::files,
    text::slug,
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

pub fn sections(tier: Tier, is_missing: impl Fn(&str) -> bool) -> String {
    let missing = tier.sections().iter().zip(PROMPTS).filter(|(name, _)| is_missing(name));
    missing.map(|(name, prompt)| format!("\n## {name}\n\nTODO: {prompt}\n")).collect()
}

/// Writes a template, and gives its path. A Magento project gets a module's slices.
pub fn new_plan(project: &Project, name: &str, module: Option<&str>, tier: Tier) -> Result<String> {
    let (title, name) =
        (name.trim().replace('\n', " "), slug(name.strip_suffix(".md").unwrap_or(name)));
    if name.is_empty() {
        return invalid("give the plan a name, such as loyalty-points");
    } else if project.plan_file(&name).exists() {
        return refuse(format!("{} exists; edit it, or choose another name", plan_path(&name)));
    }
    let has_layout = project.config.is_magento() && !matches!(tier, Tier::Patch | Tier::Explore);
    if module.is_some() && !has_layout {
        return invalid("only a standard or complex plan with the magento2 pack takes a module");
    }
    let slices = match tier {
        Tier::Patch => {
            "  - id: fix\n    files: [path/to/file] # at most three, no wildcards\n".into()
        }
        Tier::Explore => {
            "  - id: hunt\n    files: [\"path/to/folder/**\"] # wherever the bug may be\n".into()
        }
        _ if has_layout => magento::template::slices(project, &title, module, tier)?,
        Tier::Complex => format!(
            "{TESTS_SLICE}{}",
            PLAIN_SLICES.replacen("contracts\n", "contracts\n    after: [tests]\n", 1)
        ),
        _ => PLAIN_SLICES.to_owned(),
    };
    let front =
        format!("---\ntier: {tier} # patch | explore | standard | complex\nslices:\n{slices}---\n");
    let body = format!(
        "\n# {title}\n\nTODO: say in a sentence what this changes, and why.\n{}",
        sections(tier, |_| true)
    );
    files::publish(&project.plan_file(&name), front + &body)?;
    lint::format::own_files(project, &[plan_path(&name)]);
    Ok(plan_path(&name))
}
