//! Layouts and UI components: handles, the elements that they refer to, and what those name.

use roxmltree::Node;

use super::{Report, VIEW, configuration, lookups, roles};
use crate::{classes, facts::Kind, names, routes, xml::Element};

/// Whether a page may load a handle, apart from this module having a file for it.
fn is_loaded(report: &Report, handle: &str) -> bool {
    let (shop, folder) = (report.shop, report.file.folder);
    let is_known = |handle: &str| {
        shop.get(Kind::Handle, handle).iter().any(|fact| fact.file.folder != folder)
            || routes::action_of_handle(shop, handle).is_some()
    };
    // A page adds handles such as `catalog_product_view_type_simple`.
    let mut bases = ["_type_", "_id_", "_sku_", "_selectable_", "_displaymode_", "_attribute_set_"]
        .into_iter()
        .filter_map(|word| Some(handle.split_once(word)?.0));
    handle == "default"
        || is_known(handle)
        || report.is_given_in_code(handle)
        || bases.any(is_known)
        || handle.strip_prefix("hyva_").is_some_and(|rest| is_loaded(report, rest))
}

/// Extensions ship layouts and observers for themes that a shop may not have.
pub fn is_for_absent_theme(report: &Report, name: &str) -> bool {
    [("hyva", "Hyva_Theme"), ("breeze", "Swissup_Breeze")]
        .iter()
        .any(|(word, module)| name.contains(word) && !report.shop.has(Kind::Module, module))
}

pub fn handle_of_file(report: &mut Report) {
    let (shop, file) = (report.shop, report.file);
    let handle = file.name().trim_end_matches(".xml");
    if shop.has_core() && !is_for_absent_theme(report, handle) && !is_loaded(report, handle) {
        let others =
            shop.all(Kind::Handle).into_iter().filter(|fact| fact.file.folder != file.folder);
        let known =
            others.map(|fact| fact.key.to_owned()).chain(routes::handles(shop, file.module));
        let message = format!("No Controller of a route in routes.xml has the handle {handle}");
        let problem = report.warn(VIEW, 0, message, "no page loads this file");
        problem.suggest(names::nearest(handle, known));
    }
}

/// Checks the name of a block or container. `wanted` is which of the two it must be, or "".
pub fn reference(report: &mut Report, at: usize, name: &str, wanted: &str) {
    let shop = report.shop;
    let area = report.file.view().map_or("base", |(_, area, _)| area);
    let is_here = |own: &str| area == "base" || own == "base" || own == area;
    let mut found = shop.get(Kind::Element, name);
    found.retain(|fact| is_here(fact.field(1)));
    if !shop.has_core() || name.is_empty() || is_for_absent_theme(report, report.file.name()) {
        return;
    }
    if found.is_empty() && !report.is_given_in_code(name) {
        let all = shop.all(Kind::Element);
        let others = all.iter().filter(|fact| is_here(fact.field(1)));
        let others = others.filter(|fact| wanted.is_empty() || fact.field(0) == wanted);
        let message = format!("No layout of this area declares a block or container {name}");
        let nearest = names::nearest(name, others.map(|fact| fact.key));
        report.warn(VIEW, at, message, "Magento ignores what refers to it").suggest(nearest);
    } else if wanted == "block"
        && !found.is_empty()
        && found.iter().all(|f| f.field(0) == "container")
    {
        let message = format!("{name} is a container and not a block");
        report
            .warn(VIEW, at, message, "a template or an argument for it is ignored")
            .settled_if(true);
    }
}

pub fn element<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, at, name) = (report.shop, node.offset(), node.get("name"));
    lookups::setting(report, at, node.get("ifconfig"));
    lookups::acl(report, at, node.get("aclResource"));
    match node.tag() {
        "referenceContainer" => reference(report, at, name, "container"),
        "referenceBlock" => {
            let needs_block = !node.get("template").is_empty() || node.child("arguments").is_some();
            reference(report, at, name, if needs_block { "block" } else { "" });
        }
        "move" => {
            reference(report, at, node.get("element"), "");
            reference(report, at, node.get("destination"), "");
        }
        "update" => configuration::id(report, at, Kind::Handle, node.get("handle"), "layout file"),
        "page" => {
            configuration::id(report, at, Kind::Handle, node.get("layout"), "page_layout file")
        }
        "uiComponent" => {
            configuration::id(report, at, Kind::UiComponent, name, "ui_component file")
        }
        "aclResource" => lookups::acl(report, at, node.content()),
        "action" if node.up().tag() == "block" => {
            roles::method(report, at, node.up().get("class"), node.get("method"));
        }
        "block" if !node.get("template").is_empty() => {
            let (class, template) = (node.get("class"), node.get("template"));
            let is_own =
                classes::module_of(class) == report.file.module && !shop.has(Kind::Heir, class);
            if is_own && !template.contains("::") && !shop.has(Kind::VirtualType, class) {
                lookups::asset(report, at, &format!("{}::{template}", report.file.module), false);
            }
        }
        "provider" | "dep" => provider(report, node),
        "item" if name == "provider" => provider(report, node),
        "dataProvider" if name.ends_with("data_source") => collection(report, node),
        _ if node.tag().ends_with("url") || node.tag().ends_with("Url") || node.kind() == "url" => {
            lookups::url(report, at, node.get("path"));
        }
        "argument" if name == "path" && node.kind() == "string" => {
            lookups::url(report, at, node.content())
        }
        _ => {}
    }
}

/// Checks `listing.listing_data_source`, by which a UI component names its source of data.
fn provider<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let own = report.file.name().trim_end_matches(".xml");
    let is_alone = report.shop.get(Kind::UiComponent, own).len() == 1;
    let root = node.document().root_element();
    let (Some(source), Some((_, named))) =
        (root.child("dataSource"), node.content().split_once('.'))
    else {
        return;
    };
    let right = format!("{own}.{}", source.get("name"));
    // The data provider's name counts too.
    let is_named =
        root.descendants().any(|node| node.get("name") == named || node.content() == named);
    if is_alone
        && !(is_named && node.content().starts_with(own))
        && named.ends_with("data_source")
        && !named.contains('.')
        && node.content() != right
    {
        let message = format!("This component has no data source {}", node.content());
        let problem = report.warn(VIEW, node.offset(), message, "it never finishes loading");
        problem.suggest(vec![right]).settled_if(true);
    }
}

/// The standard data provider finds its collection by its own name.
fn collection<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let is_standard = node.get("class")
        == r"Magento\Framework\View\Element\UiComponent\DataProvider\DataProvider";
    if is_standard && !report.shop.has(Kind::Word, node.get("name")) {
        let message = format!("No di.xml gives the data source {} a collection", node.get("name"));
        report.error(VIEW, node.offset(), message, "the grid throws \"Not registered handle\"");
    }
}
