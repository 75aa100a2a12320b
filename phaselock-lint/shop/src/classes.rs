//! Classes as PHP and Magento see them: with what they inherit, and with those that are generated.

use std::{collections::HashSet, rc::Rc, sync::LazyLock};

use crate::{
    facts::Kind,
    names,
    php::{
        class::{Class, Marks, Member},
        source::Source,
    },
    shop::Shop,
    units,
};

/// Those of PHP's own classes that Magento's classes commonly inherit from.
static BUILT_IN: LazyLock<Vec<Class>> = LazyLock::new(|| {
    let text = "<?php interface Traversable {} interface Stringable { function __toString(); }
        interface Countable { function count(); }
        interface IteratorAggregate extends Traversable { function getIterator(); }
        interface JsonSerializable { function jsonSerialize(); }
        interface ArrayAccess { function offsetExists($a); function offsetGet($a);
            function offsetSet($a, $b); function offsetUnset($a); }";
    Source::of(text).classes.into_iter().map(|found| found.class).collect()
});

/// The classes whose `__call` answers only `get`, `set`, `uns` and `has`.
const DATA_HOLDERS: [&str; 2] =
    [r"Magento\Framework\DataObject", r"Magento\Framework\Session\SessionManager"];

/// With more heirs than this, a class is too general to say what its objects cannot do.
const MOST_HEIRS: usize = 300;

/// A class and all that it inherits from, in the order in which PHP looks for a method.
#[derive(Default)]
pub struct Lineage {
    pub classes: Vec<Rc<Class>>,
    /// Ancestors that the index lacks. With any, a missing member proves nothing.
    pub unknown: Vec<String>,
}

impl Lineage {
    pub fn is_whole(&self) -> bool {
        self.unknown.is_empty()
    }

    pub fn includes(&self, name: &str) -> bool {
        let mut names = self.classes.iter().map(|class| &class.name).chain(&self.unknown);
        names.any(|own| own.eq_ignore_ascii_case(name))
    }

    /// A method and its class. One with a body is preferred to one that is only promised.
    pub fn method(&self, name: &str) -> Option<(&Class, &Member)> {
        let found = self.classes.iter().filter_map(|class| Some((&**class, class.method(name)?)));
        found.min_by_key(|(_, method)| (method.marks.has("virtual"), method.marks.has("abstract")))
    }

    pub fn methods(&self) -> impl Iterator<Item = &Member> {
        self.classes.iter().flat_map(|class| &class.methods)
    }

    pub fn property(&self, name: &str) -> Option<&Member> {
        self.classes.iter().flat_map(|class| &class.properties).find(|found| found.name == name)
    }

    pub fn constants(&self) -> impl Iterator<Item = &Member> {
        self.classes.iter().flat_map(|class| &class.constants)
    }

    pub fn constant(&self, name: &str) -> Option<&Member> {
        self.constants().find(|constant| constant.name == name)
    }

    /// Whether a call of this method may succeed.
    pub fn may_answer(&self, name: &str) -> bool {
        let is_magic = |(class, _): (&Class, _)| {
            !DATA_HOLDERS.contains(&&*class.name)
                || ["get", "set", "uns", "has"].iter().any(|verb| name.starts_with(verb))
        };
        !self.is_whole()
            || self.method(name).is_some()
            || self.method("__call").is_some_and(is_magic)
    }
}

/// The class that Magento would generate a class of this name from.
pub fn origin(name: &str) -> Option<String> {
    let endings = ["Factory", r"\Proxy", r"\Interceptor", r"\ProxyDeferred", r"\Logger", "Remote"];
    let extended = name.strip_suffix("ExtensionInterface").or(name.strip_suffix("Extension"));
    let plain = endings.iter().find_map(|ending| name.strip_suffix(ending));
    let origin = extended.map(|base| format!("{base}Interface")).or(plain.map(Into::into));
    origin.map(|origin| origin.trim_end_matches('\\').into())
}

fn generated(shop: &Shop, name: &str) -> Option<Class> {
    let origin = origin(name)?;
    let is_extension = name.ends_with("Extension") || name.ends_with("ExtensionInterface");
    let model = || class(shop, origin.strip_suffix("Interface").filter(|_| is_extension)?);
    class(shop, &origin).or_else(model)?;
    let marks = Marks::default().with("virtual");
    let method = |name: String, declared: &str| Member {
        name,
        marks,
        declared: declared.into(),
        ..Member::default()
    };
    let mut made = Class { name: name.into(), marks, ..Class::default() };
    if name.ends_with("Factory") {
        made.methods = vec![method("create".into(), &origin), method("__construct".into(), "")];
    } else if name.ends_with("Extension") {
        made.parent = Some(r"Magento\Framework\Api\AbstractSimpleObject".into());
        made.interfaces.push(format!("{name}Interface"));
    } else if is_extension {
        made.interfaces.push(r"Magento\Framework\Api\ExtensionAttributesInterface".into());
        made.methods.push(method("__toArray".into(), ""));
        for fact in shop.get(Kind::Extension, &origin) {
            let capital = |word: &str| {
                word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest)
            };
            let code: String = fact.value.split('_').filter_map(capital).collect();
            made.methods.extend(["get", "set"].map(|verb| method(format!("{verb}{code}"), "")));
        }
    } else {
        made.parent = Some(origin);
    }
    Some(made)
}

pub fn class(shop: &Shop, name: &str) -> Option<Rc<Class>> {
    if let Some(known) = shop.classes.borrow().get(name) {
        return known.clone();
    }
    // A polyfill may declare one of PHP's own classes, with fewer methods than the real one.
    let found = match name.contains('\\') {
        true => shop.get(Kind::Class, name).first().map(|fact| Class::decode(fact.value)),
        false => BUILT_IN.iter().find(|class| class.name == name).cloned(),
    };
    let found = found.or_else(|| generated(shop, name)).map(Rc::new);
    shop.classes.borrow_mut().insert(name.into(), found.clone());
    found
}

pub fn lineage(shop: &Shop, name: &str) -> Rc<Lineage> {
    fn gather(shop: &Shop, name: &str, lineage: &mut Lineage) {
        match class(shop, name) {
            _ if lineage.includes(name) => {}
            Some(class) => {
                lineage.classes.push(class.clone());
                class.bases().for_each(|base| gather(shop, base, lineage));
            }
            None => lineage.unknown.push(name.into()),
        }
    }
    if let Some(known) = shop.lineages.borrow().get(name) {
        return known.clone();
    }
    let mut found = Lineage::default();
    gather(shop, name, &mut found);
    shop.lineages.borrow_mut().entry(name.into()).or_insert(found.into()).clone()
}

/// Whether the class or any that inherits from it may pass a test.
pub fn any_heir(shop: &Shop, name: &str, test: impl Fn(&Lineage) -> bool) -> bool {
    if test(&lineage(shop, name)) {
        return true;
    }
    let (mut pending, mut seen) = (vec![name], HashSet::new());
    while let Some(name) = pending.pop().filter(|_| seen.len() <= MOST_HEIRS) {
        // A preference stands in for a type, even if it does not declare that it is one.
        let heirs =
            [Kind::Heir, Kind::Preference].into_iter().flat_map(|kind| shop.get(kind, name));
        let heirs = heirs.map(|fact| behind(shop, fact.field(0)));
        pending.extend(heirs.filter(|heir| seen.insert(*heir)));
    }
    seen.len() > MOST_HEIRS || seen.iter().any(|heir| test(&lineage(shop, heir)))
}

/// Whether a class is certainly not of a type.
pub fn is_not(shop: &Shop, name: &str, wanted: &str) -> bool {
    let lineage = lineage(shop, name);
    lineage.is_whole() && !lineage.includes(wanted)
}

/// The class behind a name, which may be that of a virtual type.
pub fn behind<'a>(shop: &'a Shop, mut name: &'a str) -> &'a str {
    for _ in 0..16 {
        let bases = shop.get(Kind::VirtualType, name);
        let Some(base) = bases.iter().find(|base| !base.value.is_empty()) else { break };
        name = base.value;
    }
    name
}

/// The classes that the object manager may create for a name, in any area.
pub fn instances<'a>(shop: &'a Shop, name: &'a str) -> Vec<&'a str> {
    let preferred = shop.get(Kind::Preference, name).into_iter().map(|fact| fact.field(0));
    preferred.chain([name]).map(|name| behind(shop, name)).collect()
}

/// Who would hold a class of some name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Project,
    Installed,
    /// The name is in Magento's namespace or in one of the project's, but no such module exists.
    AbsentModule,
    Unknown,
}

/// The module that a class's name points to.
pub fn module_of(name: &str) -> String {
    name.splitn(3, '\\').take(2).collect::<Vec<_>>().join("_")
}

pub fn owner(shop: &Shop, name: &str) -> Owner {
    let prefixes = name.rmatch_indices('\\').map(|(end, _)| &name[..end]);
    let claims = prefixes.flat_map(|prefix| shop.get(Kind::Claim, prefix));
    let vendor = format!("{}_", name.split('\\').next().unwrap_or_default());
    let siblings = shop.get(Kind::Sibling, &module_of(name));
    let is_ours = || {
        let modules = shop.all(Kind::Module);
        modules.iter().any(|fact| fact.key.starts_with(&vendor) && units::is_own(fact.file.path))
    };
    match shop.get(Kind::Module, &module_of(name)).into_iter().chain(claims).next() {
        // Tests and their tools are not indexed.
        _ if name.contains(r"\Test\") || name.contains(r"\TestFramework\") => Owner::Unknown,
        // A maker's library may share the module's namespace.
        _ if siblings.iter().any(|package| !shop.has(Kind::Present, package.value)) => {
            Owner::Unknown
        }
        Some(fact) if units::is_own(fact.file.path) => Owner::Project,
        Some(_) => Owner::Installed,
        None if names::is_class(name) && shop.has_core() && (vendor == "Magento_" || is_ours()) => {
            Owner::AbsentModule
        }
        None => Owner::Unknown,
    }
}

/// The classes whose names are most like this one.
pub fn nearest(shop: &Shop, name: &str) -> Vec<String> {
    let module = name.match_indices('\\').nth(1).map_or(name, |(end, _)| &name[..=end]);
    let all = shop.all(Kind::Class);
    let names = || all.iter().map(|fact| fact.key);
    let namesakes = names().filter(|other| names::short(other) == names::short(name));
    let (near, far): (Vec<_>, Vec<_>) = namesakes.partition(|other| other.starts_with(module));
    let neighbours = || names().filter(|other| other.starts_with(module));
    match names::nearest(name, near) {
        found if found.is_empty() => names::nearest(name, neighbours().chain(far)),
        found => found,
    }
}
