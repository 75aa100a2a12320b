//! The routes of the web API, and the doc comments from which Magento learns their types.

use std::collections::HashSet;

use roxmltree::Node;

use super::{API, Report, WIRING, lookups, roles};
use crate::{
    classes::{self, lineage},
    facts::Kind,
    names,
    php::{class::Member, types},
    xml::Element,
};

pub fn element<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, at) = (report.shop, node.offset());
    if node.tag() == "resource" {
        lookups::acl(report, at, node.get("ref"));
    }
    let (name, wanted) = (node.get("class"), node.get("method"));
    let Some(class) = classes::class(shop, name).filter(|_| node.tag() == "service") else {
        return;
    };
    let family = lineage(shop, name);
    let Some((_, method)) = family.method(wanted) else {
        if family.is_whole() {
            let nearest = names::nearest(wanted, family.methods().map(|method| &method.name));
            let message = format!("{name} has no method {wanted}");
            report
                .error(WIRING, at, message, "the endpoint answers with an error")
                .suggest(nearest);
        }
        return;
    };
    roles::method(report, at, name, wanted);
    let is_served = |area: &str| area == "global" || area.starts_with("webapi");
    let is_own = classes::module_of(name) == report.file.module;
    if !is_own {
        return;
    } else if !class.is_concrete()
        && !shop.get(Kind::Preference, name).iter().any(|p| is_served(p.field(1)))
    {
        let message = format!("No di.xml that the web API reads has a preference for {name}");
        report.error(WIRING, at, message, "the endpoint answers with an error");
    }
    let in_url = node.up().get("url").split('/').filter_map(|part| part.strip_prefix(':'));
    let forced =
        node.up().child("data").into_iter().flat_map(|data| data.elements()).map(|p| p.get("name"));
    let takes_object = method.parameters.iter().any(|p| types::class_of(&p.declared).is_some());
    for given in in_url.chain(forced).filter(|given| !takes_object && !given.contains('.')) {
        if !method.parameters.iter().any(|p| names::snake(&p.name) == names::snake(given)) {
            let nearest = names::nearest(given, method.parameters.iter().map(|p| &p.name));
            let message = format!("{name}::{wanted} has no parameter ${given}");
            report.warn(WIRING, at, message, "the route's value never reaches it").suggest(nearest);
        }
    }
    let mut seen = HashSet::new();
    class.methods.iter().for_each(|method| documented(report, at, name, method, &mut seen));
}

/// Magento reads every method of a service, and the getters of the data that it passes.
fn documented(
    report: &mut Report,
    at: usize,
    class: &str,
    method: &Member,
    seen: &mut HashSet<String>,
) {
    let shop = report.shop;
    if !method.is_public() || method.name.starts_with("__") || method.marks.has("virtual") {
        return;
    }
    let family = lineage(shop, class);
    let versions = || family.classes.iter().filter_map(|class| class.method(&method.name));
    let is_bare = |parameter: &&Member| {
        matches!(&*parameter.declared, "" | "array")
            && versions()
                .filter_map(|m| m.parameter(&parameter.name))
                .all(|p| p.documented.is_empty())
    };
    let tag = match method.parameters.iter().find(is_bare) {
        _ if versions().all(|version| version.documented.is_empty()) => Some("@return".into()),
        bare => bare.map(|parameter| format!("@param for ${}", parameter.name)),
    };
    if let Some(tag) = tag {
        let message = format!("{class}::{} has no {tag} in its doc comment", method.name);
        let is_error = shop.has(Kind::Class, r"Magento\Framework\Reflection\TypeProcessor");
        report.warn(API, at, message, "the web API throws when it reads it").error_if(is_error);
    }
    let kinds = method.parameters.iter().chain([method]).flat_map(|m| m.documented.split('|'));
    for name in kinds.map(|kind| kind.trim_end_matches("[]")).filter(|name| names::is_class(name)) {
        if classes::module_of(name) == report.file.module && seen.insert(name.into()) {
            lookups::class(report, API, at, name, false);
            let data = classes::class(shop, name);
            let getters =
                data.iter().flat_map(|data| &data.methods).filter(|m| m.name.starts_with("get"));
            getters.for_each(|getter| documented(report, at, name, getter, seen));
        }
    }
}
