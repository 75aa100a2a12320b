//! Reads JSON, TOML and YAML into one kind of tree, and finds things in it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub(super) fn json(text: &str) -> Result<Value, String> {
    table(serde_json::from_str(text))
}

pub(super) fn toml(text: &str) -> Result<Value, String> {
    table(toml::from_str(text).map_err(|error| error.message().to_owned()))
}

pub(super) fn yaml(text: &str) -> Result<Value, String> {
    let mut options = serde_saphyr::Options::default();
    options.with_snippet = false;
    options.strict_booleans = true;
    // Package managers disagree on merge keys, and write none.
    options.merge_keys = serde_saphyr::MergeKeyPolicy::Error;
    // A large project's lock file has more nodes than the default allows.
    if let Some(budget) = &mut options.budget {
        budget.max_nodes = budget.max_nodes.max(text.len());
        budget.max_events = budget.max_events.max(text.len());
    }
    table(serde_saphyr::from_str_with_options(text, options))
}

fn table(parsed: Result<Unambiguous, impl fmt::Display>) -> Result<Value, String> {
    let Unambiguous(value) = parsed.map_err(|error| error.to_string())?;
    if value.is_object() { Ok(value) } else { Err("it is not a table of keys".into()) }
}

/// The string at a key, or an empty one.
pub(super) fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Takes out the table at a key. Anything else stays, to be compared as a setting.
pub(super) fn take_table(value: &mut Value, key: &str) -> Map<String, Value> {
    value.get_mut(key).and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default()
}

/// Takes out the list at a key. Anything else stays, to be compared as a setting.
pub(super) fn take_list(value: &mut Value, key: &str) -> Vec<Value> {
    value.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

pub(super) fn remove(value: &mut Value, keys: &[&str]) {
    if let Some(table) = value.as_object_mut() {
        table.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

pub(super) fn without(value: &Value, keys: &[&str]) -> Value {
    let mut rest = value.clone();
    remove(&mut rest, keys);
    rest
}

/// Changes each value at a path such as `target/*/dependencies`, where `*` is any key or item.
pub(super) fn edit(value: &mut Value, path: &str, change: &mut dyn FnMut(&mut Value)) {
    if path.is_empty() {
        return change(value);
    }
    let (step, rest) = path.split_once('/').unwrap_or((path, ""));
    match (step, value) {
        ("*", Value::Object(table)) => table.values_mut().for_each(|v| edit(v, rest, change)),
        ("*", Value::Array(list)) => list.iter_mut().for_each(|v| edit(v, rest, change)),
        (key, value) => value.get_mut(key).into_iter().for_each(|v| edit(v, rest, change)),
    }
}

/// Says where two trees first differ, and how.
pub(super) fn difference(before: &Value, after: &Value, at: &str) -> Option<String> {
    let below = |key: &str| if at.is_empty() { key.to_owned() } else { format!("{at}.{key}") };
    match (before, after) {
        _ if before == after => None,
        (Value::Object(old), Value::Object(new)) => {
            new.keys().chain(old.keys()).find_map(|key| match (old.get(key), new.get(key)) {
                (Some(old), Some(new)) => difference(old, new, &below(key)),
                (None, _) => Some(format!("`{}` was added", below(key))),
                (_, None) => Some(format!("`{}` was removed", below(key))),
            })
        }
        (Value::Array(old), Value::Array(new)) => {
            let extra = |a: &[Value], b: &[Value]| a.iter().find(|v| !b.contains(v)).cloned();
            Some(match (extra(new, old), extra(old, new)) {
                (Some(item), _) => format!("`{at}` gained {item}"),
                (_, Some(item)) => format!("`{at}` lost {item}"),
                _ => format!("`{at}` was rearranged"),
            })
        }
        _ => Some(format!("`{at}` became {after}")),
    }
}

/// A tree with no key given twice, as two readers of such a file may see different things.
struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder).map(Self)
    }
}

struct Builder;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain data")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Unambiguous(item)) = access.next_element()? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut table = Map::new();
        while let Some((key, Unambiguous(value))) = access.next_entry::<String, _>()? {
            if table.insert(key.clone(), value).is_some() {
                return Err(A::Error::custom(format!("the key `{key}` is given twice")));
            }
        }
        Ok(table.into())
    }
}
