//! What the `magento2` pack knows beyond its rules: a module's layout, and the index of the shop.

pub mod index;

use phaselock_lint::{Due, Finding};
use phaselock_slice::Tier;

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

/// Each slice's id, what it follows, its files, and whether it needs the complex tier.
const LAYOUT: [(&str, &str, &str, bool); 10] = [
    ("tests", "", "Test/**", true),
    ("skeleton", "tests", "registration.php etc/module.xml composer.json", false),
    ("schema", "skeleton", "etc/db_schema.xml etc/db_schema_whitelist.json", true),
    ("contracts", "skeleton", "Api/** etc/acl.xml", false),
    ("persistence", "schema contracts", "Model/** etc/di.xml", true),
    ("services", "contracts persistence", "Model/** etc/di.xml Test/Unit/**", false),
    ("hooks", "services", "Plugin/** Observer/** etc/**/{di,events}.xml", false),
    ("api", "services", "etc/webapi.xml", true),
    ("admin", "services", "Controller/Adminhtml/** etc/adminhtml/** view/adminhtml/**", false),
    (
        "storefront",
        "services",
        "Controller/** ViewModel/** etc/frontend/** view/frontend/**",
        false,
    ),
];

/// A module's slices for a plan's front matter, in the order in which they refer to one another.
pub fn slices(tier: Tier) -> String {
    let chosen: Vec<_> =
        LAYOUT.iter().filter(|(.., is_complex)| tier == Tier::Complex || !is_complex).collect();
    let mut text = String::from(
        "  # Put app/code/Vendor/Module in place of path/to/Module, and drop the slices that you \
         do not need.\n",
    );
    text += if tier == Tier::Complex {
        ""
    } else {
        "  # Schema, payment and web API files need `--tier complex`.\n"
    };
    for (id, after, files, _) in &chosen {
        let after: Vec<_> =
            after.split(' ').filter(|id| chosen.iter().any(|(known, ..)| known == id)).collect();
        text += &format!("  - id: {id}\n");
        text.extend((!after.is_empty()).then(|| format!("    after: [{}]\n", after.join(", "))));
        text += "    files:\n";
        text.extend(files.split(' ').map(|file| format!("      - \"path/to/Module/{file}\"\n")));
    }
    text
}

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
