//! Classes that a module's XML names: that they exist, and that plugins can reach them.

use phaselock_lint::Finding;

use super::{
    is_generated,
    modules::{Element, Module, Shop},
};

impl Shop<'_> {
    /// Looks up a class's source. Gives `None` if its module is not installed, and `Some(None)` if
    /// the module has no such class.
    fn source(&self, class: &str) -> Option<Option<String>> {
        let [vendor, name, rest] = class.splitn(3, '\\').collect::<Vec<_>>()[..] else {
            return None;
        };
        let module = self.module(&format!("{vendor}_{name}"))?;
        Some(["", "src/"].iter().find_map(|base| {
            (self.read)(&format!("{}{base}{}.php", module.folder, rest.replace('\\', "/")))
        }))
    }

    fn is_virtual(&self, module: &Module, class: &str) -> bool {
        self.declares(module, "di.xml", "virtualType", "name", class)
    }
}

fn classes_in(element: &Element) -> Vec<&str> {
    let attributes: &[&str] = match &*element.tag {
        _ if element.is_disabled() => &[],
        "preference" => &["for", "type"],
        "type" => &["name"],
        "plugin" | "virtualType" => &["type"],
        "observer" | "job" => &["instance"],
        "service" => &["class"],
        "argument" | "item" if element.get("type") == Some("object") => return vec![&element.text],
        _ => &[],
    };
    attributes.iter().filter_map(|attribute| element.get(attribute)).collect()
}

/// Reports classes that the module's XML names but that do not exist.
pub fn existence(shop: &Shop, module: &Module) -> Vec<Finding> {
    let mut findings = Vec::new();
    for element in ["di.xml", "events.xml", "webapi.xml", "crontab.xml"]
        .iter()
        .flat_map(|file| shop.elements(module, file))
    {
        let is_missing = |class: &&str| {
            !is_generated(class)
                && shop.source(class) == Some(None)
                && !shop.is_virtual(module, class)
        };
        findings.extend(classes_in(&element).into_iter().filter(is_missing).map(|class| {
            element.missing("M2-DI-001", format!("The class {class} does not exist"))
        }));
    }
    findings
}

/// Finds the PHP declarations that start with `keyword`, and gives each one's modifiers and name.
fn declarations<'a>(source: &'a str, keyword: &str) -> Vec<(Vec<&'a str>, &'a str)> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with(['*', '/', '#']));
    let code = code.filter_map(|line| line.split("//").next()?.split('#').next());
    let words: Vec<_> = code
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || "(){};&".contains(c)))
        .filter(|word| !word.is_empty())
        .collect();
    let is_modifier = |word: &&str| {
        matches!(
            *word,
            "final" | "static" | "public" | "protected" | "private" | "abstract" | "readonly"
        )
    };
    let found = words.windows(2).enumerate().filter(|(_, pair)| pair[0] == keyword);
    found
        .map(|(at, pair)| {
            (words[..at].iter().rev().copied().take_while(is_modifier).collect(), pair[1])
        })
        .collect()
}

/// Reports plugins on classes or methods that Magento cannot intercept.
pub fn plugins(shop: &Shop, module: &Module) -> Vec<Finding> {
    let mut findings = Vec::new();
    let elements = shop.elements(module, "di.xml");
    for element in
        elements.iter().filter(|element| element.tag == "plugin" && !element.is_disabled())
    {
        let target = &element.parent;
        let mut report = |why: String| {
            findings.push(
                element
                    .finding("M2-PLUGIN-001", format!("A plugin cannot intercept {target}{why}")),
            )
        };
        let Some(source) = shop.source(target).flatten() else {
            if elements
                .iter()
                .any(|other| other.tag == "virtualType" && other.get("name") == Some(target))
            {
                report(": it is a virtual type".into());
            }
            continue;
        };
        if declarations(&source, "class")
            .first()
            .is_some_and(|(modifiers, _)| modifiers.contains(&"final"))
        {
            report(": the class is final".into());
        }
        let (methods, plugin) = (
            declarations(&source, "function"),
            element.get("type").and_then(|class| shop.source(class)).flatten().unwrap_or_default(),
        );
        for (_, listener) in declarations(&plugin, "function")
            .into_iter()
            .filter(|(modifiers, _)| !modifiers.contains(&"private"))
        {
            let wanted = ["before", "around", "after"]
                .iter()
                .find_map(|prefix| listener.strip_prefix(prefix))
                .unwrap_or_default();
            for (modifiers, method) in
                methods.iter().filter(|(_, method)| method.eq_ignore_ascii_case(wanted))
            {
                let obstacle = modifiers
                    .iter()
                    .copied()
                    .find(|word| matches!(*word, "final" | "static" | "protected" | "private"));
                obstacle
                    .or((*method == "__construct").then_some("the constructor"))
                    .into_iter()
                    .for_each(|why| report(format!("::{method}: the method is {why}")));
            }
        }
    }
    findings
}
