//! Answers what a name is, before anyone has to guess.

use std::collections::HashSet;

use serde::Serialize;

use crate::{
    classes::{self, lineage},
    events,
    facts::{Fact, Kind},
    names, routes,
    shop::Shop,
};

/// What the shop has under a name.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// Each thing of that name.
    pub matches: Vec<Match>,
    /// If there is none, the names that are most like it.
    pub similar: Vec<String>,
}

/// One thing in the shop.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// What it is, such as `class`, `event` or `container`.
    pub kind: String,
    /// Its full name.
    pub name: String,
    /// The file that declares it, from the project's root.
    pub path: String,
    /// The line, counted from one.
    pub line: u32,
    /// What else is known of it, a line for each.
    pub details: Vec<String>,
}

const PLAIN: [(Kind, &str); 17] = [
    (Kind::Module, "module"),
    (Kind::VirtualType, "virtual type"),
    (Kind::Element, "layout element"),
    (Kind::Handle, "layout handle"),
    (Kind::Route, "route"),
    (Kind::Asset, "view file"),
    (Kind::UiComponent, "UI component"),
    (Kind::Acl, "ACL resource"),
    (Kind::Menu, "menu item"),
    (Kind::Setting, "config path"),
    (Kind::Table, "table"),
    (Kind::GraphQl, "GraphQL type"),
    (Kind::Topic, "topic"),
    (Kind::Queue, "queue"),
    (Kind::Indexer, "indexer"),
    (Kind::EmailTemplate, "email template"),
    (Kind::Section, "customer data section"),
];

/// With more classes of one short name than this, they are listed without their members.
const MOST_IN_FULL: usize = 2;

fn found(kind: &str, name: &str, fact: &Fact, details: Vec<String>) -> Match {
    Match {
        kind: kind.into(),
        name: name.into(),
        path: fact.file.path.into(),
        line: fact.line,
        details,
    }
}

fn place(fact: &Fact) -> String {
    format!("{}:{}", fact.file.path, fact.line)
}

/// The preferences for a class, and the plugins on it, its ancestors and what stands in for it.
fn wiring(shop: &Shop, name: &str) -> Vec<String> {
    let preference = |fact: &Fact| {
        format!("preference ({}): {}, at {}", fact.field(1), fact.field(0), place(fact))
    };
    let mut lines: Vec<_> = shop.get(Kind::Preference, name).iter().map(preference).collect();
    let mut seen = HashSet::new();
    let families: Vec<_> =
        classes::instances(shop, name).iter().map(|n| lineage(shop, n)).collect();
    for class in families.iter().flat_map(|family| &family.classes).filter(|c| seen.insert(&c.name))
    {
        for fact in shop.get(Kind::Plugin, &class.name) {
            let plugin = Some(fact.field(1)).filter(|class| !class.is_empty());
            let (name, area, plugin) =
                (fact.field(0), fact.field(2), plugin.unwrap_or("changed or disabled"));
            lines.push(format!(
                "plugin {name} ({area}) on {}: {plugin}, at {}",
                class.name,
                place(&fact)
            ));
        }
    }
    lines
}

fn class(shop: &Shop, name: &str, member: Option<&str>) -> Option<Match> {
    let family = lineage(shop, name);
    let class = family.classes.first()?;
    let mut source = class.name.clone();
    while !shop.has(Kind::Class, &source) {
        source = classes::origin(&source)?;
    }
    let fact = shop.get(Kind::Class, &source).pop()?;
    let mut details = Vec::new();
    if let Some(member) = member {
        let method = family.method(member).map(|(class, method)| (class, method.to_string()));
        let constant =
            family.constant(member).map(|c| (&**class, format!("const {member} {}", c.value)));
        let (holder, line) = method.or(constant)?;
        let fact = shop.get(Kind::Class, &holder.name).pop().unwrap_or(fact);
        return Some(found("member", &format!("{}::{member}", holder.name), &fact, vec![line]));
    }
    details.extend((source != class.name).then(|| format!("generated from {source}")));
    details.extend(shop.is_disabled(fact.file.module).then(|| "its module is disabled".into()));
    details.extend(class.parent.iter().map(|name| format!("extends {name}")));
    details.extend(class.interfaces.iter().map(|name| format!("implements {name}")));
    details.extend(class.traits.iter().map(|name| format!("uses {name}")));
    details.extend(wiring(shop, &class.name));
    let constants = class.constants.iter().filter(|constant| constant.is_public());
    details.extend(constants.map(|c| format!("const {} {}", c.name, c.value).trim().to_owned()));
    let inherited = family.method("__construct").filter(|(holder, _)| holder.name != class.name);
    let methods = inherited.map(|(_, method)| method).into_iter().chain(&class.methods);
    details.extend(
        methods.filter(|m| !m.marks.has("private")).map(|m| m.to_string().replace("abstract ", "")),
    );
    let mut names: Vec<_> = family.methods().filter(|m| m.is_public()).map(|m| &*m.name).collect();
    names.retain(|name| class.method(name).is_none() && !name.starts_with("__"));
    names.sort_unstable();
    names.dedup();
    details.extend((!names.is_empty()).then(|| format!("inherits {}", names.join(", "))));
    Some(found(class.kind(), &class.name, &fact, details))
}

fn plain(shop: &Shop, kind: Kind, label: &str, fact: &Fact) -> Match {
    let column = |column: &Fact| column.value.replace('|', " ");
    let details = match kind {
        Kind::Table => shop.get(Kind::Column, fact.key).iter().map(column).collect(),
        Kind::Module if shop.is_disabled(fact.key) => vec!["disabled in app/etc/config.php".into()],
        Kind::Element => vec![format!("{} {}", fact.field(1), fact.field(2)).trim().into()],
        _ => Vec::from_iter(
            (!fact.value.is_empty()).then(|| fact.value.replace('|', " ").trim().into()),
        ),
    };
    found(if kind == Kind::Element { fact.field(0) } else { label }, fact.key, fact, details)
}

pub fn answer(shop: &Shop, name: &str) -> Answer {
    let name = &name.trim().trim_end_matches("()").replace(r"\\", r"\");
    let name = name.trim_start_matches('\\');
    let (holder, member) = name.split_once("::").map_or((name, None), |(a, b)| (a, Some(b)));
    let mut matches = Vec::from_iter(class(shop, holder, member));
    let all = shop.all(Kind::Class);
    let ending = format!(r"\{holder}");
    let namesakes: Vec<_> = all.iter().filter(|fact| fact.key.ends_with(&ending)).collect();
    for fact in &namesakes {
        matches.extend(match namesakes.len() > MOST_IN_FULL && member.is_none() {
            true => Some(found("class", fact.key, fact, Vec::new())),
            false => class(shop, fact.key, member),
        });
    }
    for dispatch in events::dispatches(shop, name) {
        let keys = dispatch.keys.join(", ").replace('*', "keys that are only known at run time");
        let data = format!("data: {}", if keys.is_empty() { "none" } else { &keys });
        matches.push(found("event", name, &dispatch.fact, vec![data]));
    }
    for fact in shop.get(Kind::Observer, name) {
        let details = vec![format!("{} ({})", fact.field(0), fact.field(1))];
        matches.push(found("observer", fact.field(2), &fact, details));
    }
    let template = name.replacen("::", "::templates/", 1);
    for (kind, label) in PLAIN {
        let key = if kind == Kind::Asset && shop.has(kind, &template) { &template } else { name };
        matches.extend(shop.get(kind, key).iter().map(|fact| plain(shop, kind, label, fact)));
    }
    let action = routes::action_of_handle(shop, &name.replace('/', "_"));
    matches.extend(action.map(|fact| found("controller", fact.key, &fact, Vec::new())));
    let family = lineage(shop, holder);
    let similar = match member {
        _ if !matches.is_empty() => Vec::new(),
        Some(member) if !family.classes.is_empty() => {
            names::nearest(member, family.methods().chain(family.constants()).map(|m| &m.name))
        }
        _ if holder.contains('\\') => classes::nearest(shop, holder),
        _ => {
            let keys = PLAIN.iter().flat_map(|(kind, _)| shop.all(*kind)).map(|fact| fact.key);
            let keys = keys.chain(all.iter().map(|fact| names::short(fact.key)));
            names::nearest(name, keys.map(String::from).chain(events::candidates(shop, name)))
        }
    };
    Answer { matches, similar }
}
