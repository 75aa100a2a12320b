//! The slices that `plan new` proposes for a module, and where that module lies.

use phaselock_slice::Tier;

use crate::{
    error::{Result, invalid},
    project::Project,
    sys::files,
};

const PLACEHOLDER: &str = "path/to/Module/";

/// Each slice's id and files. With the plan itself, these four cost a person five decisions.
const LAYOUT: [(&str, &str); 4] = [
    ("tests", "Test/**"),
    (
        "model",
        "registration.php composer.json etc/*.{xml,json} Api/** Model/** Helper/** Setup/** \
         Test/Unit/**",
    ),
    ("wiring", "Plugin/** Observer/** Cron/** Console/** etc/**"),
    (
        "pages",
        "Controller/** Block/** ViewModel/** Ui/** etc/{adminhtml,frontend}/** view/** i18n/**",
    ),
];

/// A module's slices for a plan's front matter. `module` is a name such as `Acme_Points`, or a
/// folder; without it, the module is guessed from the plan's name.
pub fn slices(project: &Project, name: &str, module: Option<&str>, tier: Tier) -> Result<String> {
    let own = own_modules(project);
    let (folder, advice) = match module {
        Some(module) => (folder_named(project, module)?, ""),
        None if project.file("etc/module.xml").is_file() => (String::new(), ""),
        None => match guess(name, &own, composer_vendor(project).as_deref()) {
            Some(folder) => (folder, "Check the module's folder, which is a guess. "),
            None => (PLACEHOLDER.into(), "Put app/code/Vendor/Module in place of path/to/Module. "),
        },
    };
    let mut text = format!("  # {advice}Drop the slices and files that you do not need.\n");
    if tier != Tier::Complex {
        text += "  # Schema, payment and web API files need `--tier complex`.\n";
    }
    let mut previous = None;
    for (id, files) in &LAYOUT[usize::from(tier != Tier::Complex)..] {
        text += &format!("  - id: {id}\n");
        text.extend(previous.replace(id).map(|id| format!("    after: [{id}]\n")));
        text += "    files:\n";
        text.extend(files.split(' ').map(|file| format!("      - \"{folder}{file}\"\n")));
    }
    Ok(text)
}

/// The vendor and the name of each module in `app/code`, other than Magento's own.
fn own_modules(project: &Project) -> Vec<(String, String)> {
    let vendors = files::entries(&project.file("app/code"));
    let folders = vendors.iter().flat_map(|vendor| files::entries(vendor));
    let names = folders.filter(|folder| folder.join("etc/module.xml").is_file()).filter_map(|it| {
        let path = project.relative(&it);
        let (vendor, name) = path.strip_prefix("app/code/")?.split_once('/')?;
        (vendor != "Magento").then(|| (vendor.to_owned(), name.to_owned()))
    });
    names.collect()
}

fn composer_vendor(project: &Project) -> Option<String> {
    let manifest = super::packages::json(&files::read_source(&project.file("composer.json"))?)?;
    let (vendor, _) = manifest["name"].as_str()?.split_once('/')?;
    (vendor != "magento").then(|| words(vendor).concat())
}

/// The two halves of a name such as `Acme_Points`.
fn halves(name: &str) -> Option<(&str, &str)> {
    let is_half = |half: &str| {
        half.starts_with(|c: char| c.is_ascii_uppercase())
            && half.chars().all(|c| c.is_ascii_alphanumeric())
    };
    name.split_once(['_', '\\', '/']).filter(|(vendor, name)| is_half(vendor) && is_half(name))
}

fn folder_named(project: &Project, module: &str) -> Result<String> {
    let folder = module.trim_start_matches("./").trim_end_matches('/');
    let is_plain = |part: &str| !["", ".."].contains(&part) && !part.contains(['"', '\\', ':']);
    match halves(folder) {
        Some((vendor, name)) => Ok(format!("app/code/{vendor}/{name}/")),
        None if folder == "." => Ok(String::new()),
        None if folder.split('/').all(is_plain)
            && (folder.contains('/') || project.file(folder).is_dir()) =>
        {
            Ok(format!("{folder}/"))
        }
        None => invalid(format!(
            "`{module}` is not a module; give a name such as Acme_Points, or a folder from the \
             project's root"
        )),
    }
}

/// The words of a name, each with a capital.
fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// The existing module that the plan's name mentions, or else a new one of the shop's vendor.
fn guess(plan: &str, own: &[(String, String)], shop_vendor: Option<&str>) -> Option<String> {
    let folder = |vendor: &str, name: &str| format!("app/code/{vendor}/{name}/");
    if let Some((vendor, name)) = plan.split_whitespace().find_map(halves) {
        return Some(folder(vendor, name));
    }
    let words = words(plan);
    let mentions = |name: &str| {
        let mut runs = (1..=words.len()).flat_map(|length| words.windows(length));
        runs.any(|run| run.concat().eq_ignore_ascii_case(name))
    };
    let mentioned = own.iter().filter(|(_, name)| mentions(name));
    if let Some((vendor, name)) = mentioned.max_by_key(|(by, name)| (mentions(by), name.len())) {
        return Some(folder(vendor, name));
    }
    let vendors = || own.iter().map(|(vendor, _)| vendor.as_str());
    let is_shops = |vendor: &&str| shop_vendor.is_some_and(|it| it.eq_ignore_ascii_case(vendor));
    let vendor = vendors()
        .find(|vendor| mentions(vendor))
        .or_else(|| vendors().find(is_shops))
        .or_else(|| vendors().next().filter(|first| vendors().all(|other| other == *first)))
        .or(shop_vendor)?;
    let rest = words.iter().filter(|word| !word.eq_ignore_ascii_case(vendor));
    let name: String = rest.map(String::as_str).collect();
    name.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| folder(vendor, &name))
}

#[cfg(test)]
mod tests {
    use super::guess;

    #[test]
    fn the_module_is_guessed_from_the_plans_name() {
        let own = [("Acme", "Points"), ("Acme", "GiftCard"), ("Other", "Blog")];
        let own = own.map(|(vendor, name)| (vendor.to_owned(), name.to_owned()));
        for (plan, known, shop_vendor, expected) in [
            ("expire-gift-card", 3, None, Some("Acme/GiftCard")),
            ("Fresh_Idea", 0, None, Some("Fresh/Idea")),
            ("checkpoints", 2, None, Some("Acme/Checkpoints")),
            ("acme-store-finder", 3, None, Some("Acme/StoreFinder")),
            ("store finder", 3, Some("acme"), Some("Acme/StoreFinder")),
            ("store-finder", 3, None, None),
            ("2fa", 2, None, None),
        ] {
            let expected = expected.map(|module| format!("app/code/{module}/"));
            assert_eq!(guess(plan, &own[..known], shop_vendor), expected, "{plan}");
        }
    }
}
