//! The keys that a GraphQL resolver returns, against the fields of its type.

use super::{IDENTIFIER, Report};
use crate::{
    facts::Kind,
    graphql::{self, Schema},
    php::{source::Source, tokens::Sort},
};

/// The type of the last field that begins before `at`.
fn type_at<'a>(schema: &Schema<'a>, at: usize) -> Option<&'a str> {
    let fields = schema.types.iter().flat_map(|found| &found.fields).map(|((_, at), _)| *at);
    let starts = || fields.clone().chain(schema.types.iter().map(|found| found.name.1));
    let start = starts().filter(|start| *start <= at).max()?;
    let end = starts().filter(|start| *start > at).min().unwrap_or(usize::MAX);
    schema.references.iter().rfind(|(_, at)| (start..end).contains(at)).map(|(name, _)| *name)
}

/// The types whose data a resolver gives: that of its field, and those nested in it.
fn types_of<'a>(schema: &Schema<'a>, class: &str) -> Vec<&'a str> {
    let own = schema.classes.iter().filter(|(directive, (name, _))| {
        *directive == "resolver" && name.replace(r"\\", r"\").trim_start_matches('\\') == class
    });
    let mut pending: Vec<_> = own.filter_map(|(_, (_, at))| type_at(schema, *at)).collect();
    let mut types = Vec::new();
    while let Some(name) = pending.pop() {
        if !types.contains(&name) {
            types.push(name);
            let fields = schema.types.iter().filter(|t| t.name.0 == name).flat_map(|t| &t.fields);
            let plain = fields.filter(|(_, has_resolver)| !has_resolver);
            pending.extend(plain.filter_map(|((_, at), _)| type_at(schema, *at)));
        }
    }
    types
}

fn is_near(key: &str, field: &str) -> bool {
    let [key, field] = [key, field].map(|name| name.replace('_', "").to_lowercase());
    key == field || field.len() > 4 && strsim::normalized_damerau_levenshtein(&key, &field) >= 0.7
}

pub fn check(report: &mut Report, source: &Source) {
    let (shop, tokens) = (report.shop, &source.tokens);
    let class = source.classes.first().filter(|found| found.class.method("resolve").is_some());
    let Some(class) = class.map(|found| &found.class.name) else { return };
    let text = shop.text(&format!("{}etc/schema.graphqls", report.file.folder)).unwrap_or_default();
    let schema = graphql::parse(&text);
    let facts = types_of(&schema, class).into_iter().flat_map(|name| shop.get(Kind::GraphQl, name));
    let fields: Vec<_> = facts.flat_map(|fact| fact.field(1).split(", ")).collect();
    let is_key = |at: &usize| {
        let is_set = tokens.is(at + 1, "]") && tokens.is(at + 2, "=");
        // An array that is passed to a call is not the answer.
        let is_passed = || tokens.is(tokens.after(tokens.until(*at, &[])), ")");
        tokens.at(*at).sort == Sort::Text && (is_set || tokens.is(at + 1, "=>") && !is_passed())
    };
    let keys: Vec<_> = (0..tokens.all.len()).filter(is_key).map(|at| tokens.at(at)).collect();
    let declared = schema.types.iter().flat_map(|found| &found.fields);
    let resolved: Vec<_> = declared.filter(|field| field.1).map(|f| f.0.0).collect();
    let is_unset =
        |field: &&&str| !resolved.contains(field) && !keys.iter().any(|key| key.text == **field);
    for key in keys.iter().filter(|key| !fields.contains(&key.text)) {
        if let Some(field) = fields.iter().filter(is_unset).find(|field| is_near(key.text, field)) {
            let message = format!("The resolver's GraphQL type has no field {}", key.text);
            let problem = report.warn(IDENTIFIER, key.offset, message, "its value is never sent");
            problem.suggest(vec![field.to_string()]);
        }
    }
}
