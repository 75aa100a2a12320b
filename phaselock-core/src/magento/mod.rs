//! What the `magento2` pack knows beyond its rules: a module's layout, and checks across files.

mod classes;
mod modules;
pub mod overrides;
mod packages;
pub mod patches;
pub mod template;
mod wiring;
pub mod xsd;

use phaselock_lint::{Due, Finding};

use crate::{error::Result, project::Project};

/// The paths that need a complex plan: schema, payment and the web API.
pub const COMPLEX_PATHS: [&str; 8] = [
    "**/etc/db_schema.xml",
    "**/Setup/Patch/Schema/**",
    "**/etc/webapi.xml",
    "**/etc/webapi_async.xml",
    "**/etc/payment.xml",
    "**/Gateway/**/*.php",
    "**/Model/Payment/**",
    "**/Model/Method/**",
];

fn is_generated(class: &str) -> bool {
    ["Factory", "\\Proxy", "\\Interceptor", "Extension", "ExtensionInterface"]
        .iter()
        .any(|ending| class.ends_with(ending))
}

/// Whether a finding only misses a class that `setup:di:compile` generates, such as a factory.
pub fn is_about_a_generated_class(finding: &Finding) -> bool {
    let mut names = finding
        .message
        .split(|c: char| !c.is_alphanumeric() && !"\\_:$".contains(c))
        .filter(|name| name.contains('\\'));
    finding.due == Due::OnceCreated && names.next_back().is_some_and(is_generated)
}

/// Checks the modules that hold any of `paths`. `read` gives a project-relative file's text.
pub fn check(
    project: &Project,
    paths: &[String],
    read: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<Finding>> {
    let shop = modules::Shop::find(project, read)?;
    let mut findings = Vec::new();
    for module in shop
        .modules
        .iter()
        .filter(|module| paths.iter().any(|path| path.starts_with(&module.folder)))
    {
        for check in
            [wiring::acl, wiring::queues, wiring::whitelist, classes::existence, classes::plugins]
        {
            findings.extend(check(&shop, module));
        }
    }
    Ok(findings)
}
