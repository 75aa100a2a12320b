//! `db_schema.xml`: its keys, and its whitelist.

use roxmltree::Node;
use serde_json::Value;

use super::{IDENTIFIER, Report, WHITELIST, lookups};
use crate::{facts::Kind, xml::Element};

pub fn check<'a>(report: &mut Report, schema: Node<'a, 'a>) {
    let path = format!("{}etc/db_schema_whitelist.json", report.file.folder);
    let text = report.shop.text(&path).unwrap_or_default();
    let listed: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let is_active = |node: &Node| !node.is_on("disabled");
    for table in schema.elements().filter(is_active).filter(|node| node.tag() == "table") {
        let name = table.get("name");
        if listed.get(name).is_none() {
            unlisted(report, table, &format!("table {name}"));
        }
        for part in table.elements().filter(is_active) {
            let column = part.get("name");
            // The names of indexes and constraints are generated, so they are not compared.
            let is_unlisted =
                listed.get(name).is_some_and(|all| all["column"].get(column).is_none());
            if part.tag() == "column" && is_unlisted {
                unlisted(report, part, &format!("column {name}.{column}"));
            } else if part.kind() == "foreign" {
                foreign_key(report, part);
            }
            let is_judged = report.shop.has_core();
            for column in part.elements().filter(|node| is_judged && node.tag() == "column") {
                lookups::column(report, column.offset(), name, column.get("name"), true);
            }
        }
    }
}

fn unlisted<'a>(report: &mut Report, node: Node<'a, 'a>, what: &str) {
    let message = format!("The {what} is not in etc/db_schema_whitelist.json");
    report.error(
        WHITELIST,
        node.offset(),
        message,
        "Magento can never drop it; generate that file again",
    );
}

fn foreign_key<'a>(report: &mut Report, key: Node<'a, 'a>) {
    let (shop, at) = (report.shop, key.offset());
    let ends = [("table", "column"), ("referenceTable", "referenceColumn")];
    let [own, other] = ends.map(|(table, column)| {
        let (table, column) = (key.get(table), key.get(column));
        lookups::table(report, at, table);
        if shop.has_core() {
            lookups::column(report, at, table, column, true);
        }
        let found =
            shop.get(Kind::Column, table).into_iter().filter(|fact| fact.field(0) == column);
        found.map(|fact| fact.field(1)).collect::<Vec<_>>()
    });
    if let ([own], [other]) = (&own[..], &other[..])
        && own != other
        && own.contains("int")
    {
        let message = format!(
            "The column {} is {own}, but the one that it refers to is {other}",
            key.get("column")
        );
        report.error(IDENTIFIER, at, message, "setup:upgrade cannot create the foreign key");
    }
}
