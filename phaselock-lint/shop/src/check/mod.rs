//! Resolves the names in a module's files. A problem is an error if PHP or Magento will throw, and
//! a warning if something silently does nothing or the evidence is only a doc comment.

mod areas;
mod arguments;
mod calls;
mod configuration;
mod declarations;
mod dependencies;
mod di;
mod graphql;
mod layout;
mod locals;
mod lookups;
mod models;
mod observers;
mod plugins;
mod queries;
mod report;
mod resolvers;
mod roles;
mod strings;
mod tables;
mod webapi;

pub use report::Problem;
use report::Report;
use roxmltree::Node;

use crate::{php::source::Source, shop::Shop, units::Listed, xml};

const XML_CLASS: &str = "M2-DI-001";
const PHP_NAME: &str = "M2-NAME-001";
const SIGNATURE: &str = "M2-NAME-002";
const EVENT: &str = "M2-NAME-003";
const VIEW: &str = "M2-NAME-004";
const WIRING: &str = "M2-NAME-005";
const IDENTIFIER: &str = "M2-NAME-006";
const ACL: &str = "M2-ACL-001";
const API: &str = "M2-API-002";
const DEPENDENCY: &str = "M2-MODULE-001";
const PLUGIN: &str = "M2-PLUGIN-001";
const QUEUE: &str = "M2-QUEUE-001";
const WHITELIST: &str = "M2-SCHEMA-001";

/// Checks files of one module. Unless they are the whole of it, only settled problems are kept.
pub fn files(shop: &Shop, files: &[Listed], is_whole: bool) -> Vec<Problem> {
    let (mut problems, mut used) = (Vec::new(), Vec::new());
    for file in files.iter().map(Listed::file) {
        let extension = file.name().rsplit('.').next().unwrap_or_default();
        if !matches!(extension, "php" | "phtml" | "xml" | "graphqls" | "js" | "html") {
            continue;
        }
        let text = shop.text(file.path).unwrap_or_default();
        let mut report = Report::new(shop, file, &text);
        match extension {
            "php" | "phtml" => php(&mut report),
            "xml" => markup(&mut report),
            "graphqls" => graphql::check(&mut report),
            _ => {}
        }
        if matches!(extension, "phtml" | "js" | "html") {
            lookups::scripts_in_text(&mut report);
        }
        used.append(&mut report.used);
        problems.extend(report.finish());
    }
    match files.first() {
        Some(any) if is_whole => problems.extend(dependencies::check(shop, any.file(), used)),
        _ => problems.retain(|problem| problem.is_settled),
    }
    problems
}

fn php(report: &mut Report) {
    let source = Source::of(report.text);
    if source.tokens.is_balanced && source.namespaces <= 1 {
        declarations::check(report, &source);
        calls::check(report, &source);
        strings::check(report, &source);
        resolvers::check(report, &source);
    }
}

fn markup(report: &mut Report) {
    let file = report.file;
    let folder = file.view().and_then(|(.., rest)| rest.split('/').next());
    if folder.is_none() && !file.inner().starts_with("etc/") {
        return;
    }
    let Some(document) = xml::parse(report.text) else { return };
    if folder == Some("layout") {
        layout::handle_of_file(report);
    } else if file.name() == "db_schema.xml" {
        tables::check(report, document.root_element());
    }
    for node in document.descendants().filter(Node::is_element) {
        if node.ancestors().any(|node| xml::Element::is_on(node, "disabled")) {
            continue;
        }
        lookups::any_element(report, node);
        roles::check(report, node);
        match (folder, file.name()) {
            (Some(_), _) => layout::element(report, node),
            (_, "di.xml") => di::element(report, node),
            (_, "webapi.xml") => webapi::element(report, node),
            _ => configuration::element(report, node),
        }
    }
}
