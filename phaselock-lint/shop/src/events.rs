//! Which code dispatches an event, and with what data.

use crate::{
    classes::lineage,
    facts::{Fact, Kind},
    names::fits,
    shop::Shop,
};

pub struct Dispatch<'a> {
    pub fact: Fact<'a>,
    /// The keys of its data, where `*` stands for unknown ones.
    pub keys: Vec<String>,
}

fn dispatch<'a>(fact: Fact<'a>, object: &str) -> Dispatch<'a> {
    let keys = fact.field(0).split(", ").filter(|key| !key.is_empty());
    Dispatch { fact, keys: keys.map(|key| if key == "@" { object } else { key }.into()).collect() }
}

/// The dispatches of an event whose name is a prefix and then the rest of `fact`'s pattern.
fn prefixed<'a>(shop: &'a Shop, fact: Fact<'a>, name: &str) -> Vec<Dispatch<'a>> {
    let mut found = Vec::new();
    let splits = name.match_indices('_').map(|(at, _)| name.split_at(at));
    for (prefix, _) in splits.filter(|(_, rest)| fits(&fact.key[1..], rest)) {
        for holder in shop.get(Kind::EventPrefix, prefix) {
            let (family, sender) = (lineage(shop, holder.value), fact.field(1));
            let is_related =
                family.includes(sender) || lineage(shop, sender).includes(holder.value);
            if sender.is_empty() || holder.value.is_empty() || is_related {
                let object = family.property("_eventObject").map(|object| &*object.value);
                let object = object.filter(|object| !object.is_empty() && !sender.is_empty());
                found.push(dispatch(fact, object.unwrap_or("*")));
            }
        }
    }
    found
}

pub fn dispatches<'a>(shop: &'a Shop, name: &str) -> Vec<Dispatch<'a>> {
    let name = &name.to_lowercase();
    let mut found: Vec<_> = shop.get(Kind::Event, name).iter().map(|f| dispatch(*f, "*")).collect();
    for fact in shop.all(Kind::ComposedEvent).into_iter().filter(|fact| fits(fact.key, name)) {
        if !fact.key.starts_with('*') {
            found.push(dispatch(fact, "*"));
        } else {
            found.extend(prefixed(shop, fact, name));
        }
    }
    found.extend(of_entity(shop, name));
    found
}

/// The entity manager names its events after the class or the interface of what it stores.
fn of_entity<'a>(shop: &'a Shop, name: &str) -> Option<Dispatch<'a>> {
    let rest = name.strip_suffix("_before").or(name.strip_suffix("_after"))?;
    let entity = ["_save", "_load", "_delete"].iter().find_map(|verb| rest.strip_suffix(verb))?;
    shop.get(Kind::Class, &entity.replace('_', r"\")).pop()?;
    let fact = shop.get(Kind::Class, r"Magento\Framework\EntityManager\EventManager").pop()?;
    Some(Dispatch { fact, keys: vec!["entity".into(), "*".into()] })
}

/// The events that are spelt out, and the composed ones whose prefix ends in a word of `name`.
pub fn candidates(shop: &Shop, name: &str) -> Vec<String> {
    let mut names: Vec<_> = shop.all(Kind::Event).iter().map(|fact| fact.key.to_owned()).collect();
    let composed = shop.all(Kind::ComposedEvent);
    let shares_word = |prefix: &Fact| name.split('_').any(|word| prefix.key.ends_with(word));
    for prefix in shop.all(Kind::EventPrefix).into_iter().filter(shares_word) {
        let family = lineage(shop, prefix.value);
        let own = composed.iter().filter(|fact| family.includes(fact.field(1)));
        names.extend(own.map(|fact| fact.key.replacen('*', prefix.key, 1)));
    }
    names
}
