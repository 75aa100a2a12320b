//! A GraphQL schema: its resolvers, and the types that it refers to.

use super::{IDENTIFIER, Report, XML_CLASS, lookups, roles};
use crate::{facts::Kind, graphql};

const SCALARS: [&str; 5] = ["String", "Int", "Float", "Boolean", "ID"];

pub fn check(report: &mut Report) {
    let (shop, schema) = (report.shop, graphql::parse(report.text));
    for (directive, (written, at)) in schema.classes {
        let name = written.replace(r"\\", r"\");
        let name = name.trim_start_matches('\\');
        lookups::class(report, XML_CLASS, at, name, true);
        let wanted: &[&str] = match directive {
            "resolver" => &[
                r"GraphQl\Query\ResolverInterface",
                r"GraphQl\Query\Resolver\BatchResolverInterface",
                r"GraphQl\Query\Resolver\BatchServiceContractResolverInterface",
            ],
            "typeResolver" => &[r"GraphQl\Query\Resolver\TypeResolverInterface"],
            "cache" => &[r"GraphQl\Query\Resolver\IdentityInterface"],
            _ => continue,
        };
        roles::require(report, at, name, wanted);
    }
    for found in schema.types.iter().filter(|found| matches!(found.name.0, "Query" | "Mutation")) {
        for ((field, at), _) in found.fields.iter().filter(|(_, has_resolver)| !has_resolver) {
            let others = shop.get(Kind::GraphQl, found.name.0);
            let declares = |fields: &str| fields.split(", ").any(|name| name == *field);
            if shop.has_core()
                && others.iter().filter(|other| declares(other.field(1))).count() == 1
            {
                let message = format!("The field {}.{field} has no @resolver", found.name.0);
                report.warn(IDENTIFIER, *at, message, "it always gives null").settled_if(true);
            }
        }
    }
    if !shop.has_core() || !shop.has(Kind::Module, "Magento_GraphQl") {
        return;
    }
    let extended = schema.types.iter().filter(|found| found.is_extension).map(|found| found.name);
    for (name, at) in schema.references.into_iter().chain(extended) {
        let is_declared =
            shop.get(Kind::GraphQl, name).iter().any(|fact| fact.field(0) != "extend");
        if !is_declared && !SCALARS.contains(&name) {
            let message = format!("No schema.graphqls declares the type {name}");
            let nearest = report.like(Kind::GraphQl, name);
            report
                .error(IDENTIFIER, at, message, "the GraphQL schema cannot be built")
                .suggest(nearest);
        }
    }
}
