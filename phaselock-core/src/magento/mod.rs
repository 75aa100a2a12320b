//! What the `magento2` pack knows beyond its rules: a module's layout, and the index of the shop.

pub mod index;
pub mod overrides;
mod packages;
pub mod patches;
pub mod template;
pub mod xsd;

use phaselock_lint::{Due, Finding};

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
