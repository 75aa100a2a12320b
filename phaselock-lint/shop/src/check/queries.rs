//! The columns by which a collection or a select filters and sorts, and those that a model reads.

use std::ops::Range;

use super::{IDENTIFIER, Report, lookups, models, strings};
use crate::{
    classes::lineage,
    facts::Kind,
    names,
    php::{source::Source, tokens::Sort},
    scan,
};

/// Whether code may give a query more columns than its table has.
fn widens(text: &str) -> bool {
    ["join", "Join", "->columns(", "addExpression", "addFilterToMap", "_map", "->union("]
        .iter()
        .any(|word| text.contains(word))
}

/// Reports a column, unless the file makes an alias of that name.
fn column(report: &mut Report, at: usize, table: &str, name: &str) {
    let is_alias = [format!("'{name}' => "), format!("AS {name}"), format!("as {name}")]
        .iter()
        .any(|form| report.text.contains(form));
    if !is_alias && names::is_identifier(name) && name.starts_with(char::is_lowercase) {
        lookups::column(report, at, table, name, false);
    }
}

/// Checks a call on an object of `class`, where `at` is the method.
pub fn collection(report: &mut Report, source: &Source, at: usize, class: &str) {
    let (shop, tokens, method) = (report.shop, &source.tokens, source.tokens.code(at));
    let takes_column = matches!(
        method,
        "addFieldToFilter" | "addFieldToSelect" | "setOrder" | "addOrder" | "unshiftOrder"
    );
    if !takes_column || !lineage(shop, class).includes(models::COLLECTION) || widens(report.text) {
        return;
    }
    let first = tokens.list(at + 1).first().and_then(|part| strings::value(shop, source, part));
    let (Some(name), Some(table)) = (first, models::table(shop, class)) else { return };
    if let Some(name) = name.strip_prefix("main_table.") {
        return column(report, tokens.at(at).offset, &table, name);
    }
    // The collection may map the name, or join a table that has such a column.
    let has_it = |word: &str| {
        word == name || shop.get(Kind::Column, word).iter().any(|column| column.field(0) == name)
    };
    let may_add = |text: &String| {
        text.contains("function addFieldToFilter")
            || widens(text) && scan::quoted(text).any(|(word, _)| has_it(word))
    };
    if !models::texts(shop, class).iter().any(may_add) && !shop.has(Kind::Plugin, class) {
        column(report, tokens.at(at).offset, &table, &name);
    }
}

/// Reports a model's magic getter whose key nothing sets and is a near miss of a column.
pub fn getter(report: &mut Report, source: &Source, at: usize, class: &str) {
    let (shop, method) = (report.shop, source.tokens.code(at));
    let Some(word) = method.strip_prefix("get").filter(|_| source.tokens.is(at + 1, "(")) else {
        return;
    };
    let (family, key) = (lineage(shop, class), names::snake(word));
    if !family.is_whole() || !family.includes(models::MODEL) || family.method(method).is_some() {
        return;
    }
    let Some(table) = models::table(shop, class) else { return };
    let columns = shop.get(Kind::Column, &table);
    let is_near = |column: &&str| {
        column.contains('_')
            && key.strip_prefix(column).is_some_and(|end| end.matches('_').count() == 1)
            || strsim::normalized_damerau_levenshtein(column, &key) >= 0.8
    };
    let near = names::nearest(&key, columns.iter().map(|column| column.field(0)).filter(is_near));
    let is_scripted = shop.get(Kind::Table, &table).iter().any(|table| table.value == "open");
    if !near.is_empty()
        && key.contains('_')
        && !is_scripted
        && !shop.has(Kind::DataKey, &key)
        && !shop.all(Kind::Column).iter().any(|column| column.field(0) == key)
        && !crate::classes::any_heir(shop, class, |heir| heir.method(method).is_some())
    {
        let message = format!("The table {table} has no column {key}, and no code sets it");
        let offset = source.tokens.at(at).offset;
        report.warn(IDENTIFIER, offset, message, "this getter gives null").suggest(near);
    }
}

fn table_in(report: &Report, source: &Source, part: &Range<usize>) -> Option<String> {
    let tokens = &source.tokens;
    let open = tokens.at(part.end - 1).partner;
    match tokens.before(open) {
        "getMainTable" if part.len() == 5 && tokens.is(part.start, "$this") => {
            let class = &source.classes.first()?.class.name;
            models::table(report.shop, class).filter(|_| !report.shop.has(Kind::Heir, class))
        }
        "getTable" | "getTableName" => {
            strings::value(report.shop, source, tokens.list(open).first()?)
        }
        _ => None,
    }
}

/// Checks the chain `select()->from(...)->where(...)`, where `at` is `from`.
pub fn select(report: &mut Report, source: &Source, at: usize) {
    let (shop, tokens) = (report.shop, &source.tokens);
    let functions = source.classes.iter().flat_map(|class| &class.functions);
    let Some(body) = functions.map(|found| found.body.clone()).find(|body| body.contains(&at))
    else {
        return;
    };
    let count = |start: &str| body.clone().filter(|at| tokens.code(*at).starts_with(start)).count();
    // A select that is not run where it is made may be joined elsewhere.
    let is_closed = count("fetch") > 0 && count("join") + count("columns") == 0;
    if !tokens.is(at.wrapping_sub(4), "select")
        || count("from") > 1
        || !is_closed && widens(report.text)
    {
        return;
    }
    let arguments = tokens.list(at + 1);
    let first = arguments.first().filter(|part| !part.is_empty());
    let Some(table) = first.and_then(|part| table_in(report, source, part)) else { return };
    let mut parts = match arguments.get(1) {
        Some(list) if tokens.is(list.start, "[") => tokens.list(list.start),
        one => one.cloned().into_iter().collect(),
    };
    let mut link = tokens.after(at + 1);
    while tokens.is(link, "->") && tokens.at(link + 1).sort == Sort::Name {
        if matches!(tokens.code(link + 1), "where" | "orWhere" | "order" | "group") {
            parts.extend(tokens.list(link + 2).into_iter().next());
        }
        link = tokens.after(link + 2);
    }
    for part in parts {
        let text = strings::value(shop, source, &part).unwrap_or_default();
        let name = text.split([' ', '=', '<', '>', '!']).next().unwrap_or_default();
        if !matches!(name, "not" | "exists" | "null" | "distinct" | "case" | "true" | "false") {
            column(report, tokens.at(part.start).offset, &table, name);
        }
    }
}
