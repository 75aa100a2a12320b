//! The patches that a shop declares, in the forms of cweagans/composer-patches 1 and 2, of
//! vaimo/composer-patches, and of the folder `m2-hotfixes`.

use serde_json::Value;

use crate::{
    magento::packages::{Packages, json, tidy},
    sys::files,
    text::slashed,
};

/// The numbers of leading folders that the tools try to strip from a patch's paths.
const USUAL_DEPTHS: [usize; 4] = [1, 0, 2, 4];

#[derive(Clone, Default)]
pub struct Declared {
    /// The patch's file from the project's root, or its address.
    pub source: String,
    /// The file that declares it.
    pub list: String,
    /// None if its paths start at the shop's root.
    pub package: Option<String>,
    pub depths: Vec<usize>,
    /// It is applied by git alone, which overlooks no line of context.
    pub is_strict: bool,
    /// It is meant for some versions or another folder, so it need not fit what is installed.
    pub is_conditional: bool,
}

impl Declared {
    pub fn is_remote(&self) -> bool {
        self.source.contains("://")
    }
}

fn strings(value: &Value) -> Vec<&str> {
    let listed = value.as_array().into_iter().flatten();
    listed.chain([value]).filter_map(Value::as_str).collect()
}

fn depth(value: &Value) -> Option<usize> {
    let written = || value.as_str()?.trim_start_matches("-p").parse().ok();
    value.as_u64().map(|depth| depth as usize).or_else(written)
}

/// `read` gives a project-relative file's text.
pub fn declared(packages: &Packages, read: &dyn Fn(&str) -> Option<String>) -> Vec<Declared> {
    let shop = &packages.shop;
    let list = format!("{shop}composer.json");
    let manifest = read(&list).as_deref().and_then(json).unwrap_or_default();
    let extra = &manifest["extra"];
    let settings = &extra["composer-patches"];
    let is_second_version = ["require", "require-dev"].iter().any(|key| {
        let wanted = manifest[key]["cweagans/composer-patches"].as_str().unwrap_or_default();
        wanted.trim_start_matches(['^', '~', 'v']).starts_with('2') && !wanted.contains('|')
    });
    let mut lists = vec![(list.clone(), extra["patches"].clone())];
    let mut names = [strings(&extra["patches-file"]), strings(&settings["patches-file"])].concat();
    names.extend((is_second_version && names.is_empty()).then_some("patches.json"));
    for name in names.iter().filter_map(|name| tidy(&format!("{shop}{name}"))) {
        let content = read(&name).as_deref().and_then(json).unwrap_or_default();
        lists.push((name, content.get("patches").unwrap_or(&content).clone()));
    }
    let mut found = Vec::new();
    for (list, content) in &lists {
        let base = content["_config"]["patches-base"].as_str().or(extra["patches-base"].as_str());
        // A base with placeholders builds each file's name from its description.
        if base.is_some_and(|base| base.contains("{{")) || extra["patches-base"].is_object() {
            continue;
        }
        let base = format!("{shop}{}/", base.unwrap_or("."));
        let entries = content.as_object().into_iter().flatten();
        for (package, patches) in entries.filter(|(name, _)| !name.starts_with('_')) {
            let depth = depth(&settings["package-depths"][package])
                .or(depth(&extra["patchLevel"][package]))
                .or(depth(&settings["default-patch-depth"]))
                .or(is_second_version.then_some(1));
            let common = Declared {
                list: list.clone(),
                package: (package != "*").then(|| package.clone()),
                depths: depth.map_or(USUAL_DEPTHS.into(), |depth| vec![depth]),
                is_strict: is_second_version,
                ..Declared::default()
            };
            children(patches).for_each(|patch| collect(patch, &base, common.clone(), &mut found));
        }
    }
    for folder in [strings(&extra["patches-search"]), strings(&extra["patcher"]["search"])].concat()
    {
        let sources = patch_files(packages, &format!("{shop}{folder}"));
        found.extend(sources.into_iter().filter_map(|it| by_header(&read(&it)?, it)));
    }
    let hotfixes = format!("{shop}m2-hotfixes");
    let is_direct = |source: &String| source.rsplit_once('/').is_some_and(|it| it.0 == hotfixes);
    found.extend(patch_files(packages, &hotfixes).into_iter().filter(is_direct).map(|source| {
        let list = source.clone();
        Declared { source, list, depths: vec![1], is_strict: true, ..Declared::default() }
    }));
    found
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let named = value.as_object().into_iter().flat_map(|map| map.values());
    named.chain(value.as_array().into_iter().flatten())
}

/// An entry is a source, an object with a source, or an object of entries by version.
fn collect(entry: &Value, base: &str, mut patch: Declared, found: &mut Vec<Declared>) {
    if let Some(depth) = depth(&entry["depth"]).or(depth(&entry["level"])) {
        patch.depths = vec![depth];
    }
    let Some(source) = entry.as_str().or(entry["url"].as_str()).or(entry["source"].as_str()) else {
        patch.is_conditional = true;
        return children(entry).for_each(|entry| collect(entry, base, patch.clone(), found));
    };
    patch.is_conditional |= source.ends_with("#skip")
        || ["version", "depends", "cwd", "skip"].iter().any(|key| entry.get(key).is_some());
    let source = source.trim_end_matches("#skip");
    let is_elsewhere = source.contains("://") || source.starts_with('/');
    let local = tidy(&format!("{base}{source}")).filter(|_| !is_elsewhere);
    patch.is_conditional |= local.is_none();
    found.push(Declared { source: local.unwrap_or_else(|| source.to_owned()), ..patch });
}

fn patch_files(packages: &Packages, folder: &str) -> Vec<String> {
    let Some(folder) = tidy(folder) else { return Vec::new() };
    let start = packages.file(&folder);
    let inner =
        files::files_below(&start).filter_map(|it| Some(slashed(it.strip_prefix(&start).ok()?)));
    let patches = inner.filter(|name| name.ends_with(".patch"));
    let mut sources = Vec::from_iter(patches.map(|name| format!("{folder}/{name}")));
    sources.sort();
    sources
}

/// A patch that declares itself, in lines such as `@package magento/module-quote`.
fn by_header(text: &str, source: String) -> Option<Declared> {
    let head = || text.lines().take_while(|line| !line.starts_with("--- "));
    let tag = |name: &str| head().find_map(|line| line.trim().strip_prefix(name)).map(str::trim);
    let package = tag("@package").or(tag("@bundle").map(|_| "*"))?;
    let depth = tag("@level").and_then(|depth| depth.parse().ok());
    Some(Declared {
        list: source.clone(),
        source,
        package: (package != "*").then(|| package.to_owned()),
        depths: depth.map_or(USUAL_DEPTHS.into(), |depth| vec![depth]),
        is_strict: false,
        is_conditional: ["@version", "@depends", "@cwd", "@skip"]
            .iter()
            .any(|it| tag(it).is_some()),
    })
}
