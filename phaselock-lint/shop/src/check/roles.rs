//! What Magento demands of a class that XML names for some job.

use roxmltree::Node;

use super::{Report, WIRING};
use crate::{
    classes::{self, lineage},
    facts::Kind,
    names,
    xml::Element,
};

/// The file or the folder of the view, the tag, the attribute ("" for the text), and the type,
/// which is in `Magento\Framework\`.
const TYPES: [(&str, &str, &str, &str); 9] = [
    ("events.xml", "observer", "instance", r"Event\ObserverInterface"),
    ("layout", "block", "class", r"View\Element\BlockInterface"),
    ("layout", "argument", "", r"View\Element\Block\ArgumentInterface"),
    ("widget.xml", "widget", "class", r"View\Element\BlockInterface"),
    ("cache.xml", "type", "instance", r"Cache\FrontendInterface"),
    ("mview.xml", "view", "class", r"Mview\ActionInterface"),
    ("system.xml", "backend_model", "", r"App\Config\ValueInterface"),
    ("system.xml", "frontend_model", "", r"Data\Form\Element\Renderer\RendererInterface"),
    (
        "ui_component",
        "dataProvider",
        "class",
        r"View\Element\UiComponent\DataProvider\DataProviderInterface",
    ),
];

/// Reports a class that is none of the `wanted` types, where those are installed.
pub fn require(report: &mut Report, at: usize, name: &str, wanted: &[&str]) {
    let shop = report.shop;
    let full: Vec<_> = wanted.iter().map(|name| format!(r"Magento\Framework\{name}")).collect();
    let is_unfit = |class: &&str| full.iter().all(|wanted| classes::is_not(shop, class, wanted));
    if shop.has(Kind::Class, &full[0]) && classes::instances(shop, name).iter().all(is_unfit) {
        let message = format!("{name} does not implement {}", full[0]);
        report.error(WIRING, at, message, "Magento refuses to use it here");
    }
}

/// Reports a method that Magento will call on a class, and cannot.
pub fn method(report: &mut Report, at: usize, name: &str, method: &str) {
    let shop = report.shop;
    let families: Vec<_> =
        classes::instances(shop, name).iter().map(|n| lineage(shop, n)).collect();
    let answers = families.iter().any(|family| {
        family.method(method).map_or(family.may_answer(method), |(_, found)| found.is_public())
    });
    if !method.is_empty() && !answers {
        let public = families.iter().flat_map(|family| family.methods()).filter(|m| m.is_public());
        let public: Vec<_> =
            public.map(|m| &m.name).filter(|name| !name.starts_with("__")).collect();
        let nearest = match public[..] {
            [only] => vec![only.clone()],
            _ => names::nearest(method, public),
        };
        let message = format!("{name} has no public method {method}");
        report.error(WIRING, at, message, "Magento throws when it calls it").suggest(nearest);
    }
}

pub fn check<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (file, at) = (report.file, node.offset());
    let place = match file.view() {
        Some((.., rest)) => rest.split('/').next().unwrap_or_default(),
        None if file.inner().contains("adminhtml/system") => "system.xml",
        None => file.name(),
    };
    for (.., attribute, wanted) in
        TYPES.iter().filter(|role| (role.0, role.1) == (place, node.tag()))
    {
        let name = if attribute.is_empty() { node.content() } else { node.get(attribute) };
        let is_nested = node.kind() != "object" || node.up().tag() != "arguments";
        // A section's own frontend model is the whole form.
        if !(node.tag() == "argument" && is_nested || node.up().tag() == "section") {
            require(report, at, name, &[wanted]);
        }
    }
    match (place, node.tag()) {
        ("crontab.xml", "job") => method(report, at, node.get("instance"), node.get("method")),
        ("communication.xml", "handler") => {
            method(report, at, node.get("type"), node.get("method"))
        }
        ("indexer.xml", "indexer") => method(report, at, node.get("class"), "executeFull"),
        ("system.xml", "source_model") if !node.content().contains("::") => {
            method(report, at, node.content(), "toOptionArray");
        }
        ("widget.xml", "parameter") => {
            method(report, at, node.get("source_model"), "toOptionArray")
        }
        ("ui_component", "options") => method(report, at, node.get("class"), "toOptionArray"),
        ("ui_component", "button") => method(report, at, node.get("class"), "getButtonData"),
        _ => {}
    }
}
