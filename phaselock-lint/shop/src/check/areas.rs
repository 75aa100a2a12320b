//! What exists, but is out of reach from where it is used: routers, actions and events.

use roxmltree::Node;

use super::{EVENT, Report, VIEW};
use crate::{
    classes::lineage,
    events,
    facts::{File, Kind},
    routes,
    shop::Shop,
    xml::Element,
};

pub fn router<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (area, id, effect) = (report.file.area(), node.get("id"), "its routes give a 404");
    let wanted = match area {
        "frontend" => "standard",
        "adminhtml" => "admin",
        "global" => {
            let message = "Magento reads routes.xml only in the folder of an area".into();
            report.warn(VIEW, node.offset(), message, effect).settled_if(true);
            return;
        }
        _ => return,
    };
    if id != wanted {
        let message = format!("The area {area} has no router {id}");
        let problem = report.warn(VIEW, node.offset(), message, effect);
        problem.suggest(vec![wanted.into()]).settled_if(true);
    }
}

/// Reports a path that a browser opens with GET, if its action refuses that.
pub fn link(report: &mut Report, at: usize, path: &str) {
    let shop = report.shop;
    let parts: Vec<_> = path.trim_end_matches('/').split('/').chain(["index"; 2]).collect();
    let (routes, action) = (routes::named(shop, parts[0]), parts[1..3].join("_"));
    let actions: Vec<_> = routes.iter().filter_map(|r| routes::action(shop, r, &action)).collect();
    let is_post_only = |class: &str| {
        let family = lineage(shop, class);
        let takes = |verb| {
            family.includes(&format!(r"Magento\Framework\App\Action\Http{verb}ActionInterface"))
        };
        family.is_whole() && takes("Post") && !takes("Get") && !shop.has(Kind::Preference, class)
    };
    if !actions.is_empty() && actions.iter().all(|action| is_post_only(action.key)) {
        let message = format!("{} accepts only POST", actions[0].key);
        report.warn(VIEW, at, message, "opening it from here gives a 404");
    }
}

/// The only area in which a file's code runs, if its place tells.
fn area_of<'a>(shop: &Shop, file: File<'a>) -> Option<&'a str> {
    let inner = file.inner();
    let class = format!("{}/{}", file.module.replace('_', "/"), inner.trim_end_matches(".php"));
    let class = class.replace('/', r"\");
    if let Some((_, area, _)) = file.view() {
        Some(area).filter(|area| *area != "base")
    } else if inner.starts_with("Controller/Adminhtml/") || inner.starts_with("Block/Adminhtml/") {
        Some("adminhtml")
    } else {
        let is_action = inner.starts_with("Controller/")
            && lineage(shop, &class).method("execute").is_some()
            && !shop.has(Kind::Heir, &class);
        is_action.then_some("frontend")
    }
}

/// Reports an event that the module observes only where it is never dispatched.
pub fn event(report: &mut Report, at: usize, name: &str) {
    let (shop, file) = (report.shop, report.file);
    let mut observers = shop.get(Kind::Observer, name);
    observers.retain(|observer| observer.file.module == file.module);
    let is_observed = |area| observers.iter().any(|o| [area, "global"].contains(&o.field(1)));
    let dispatches = events::dispatches(shop, name);
    let areas: Option<Vec<_>> = dispatches.iter().map(|d| area_of(shop, d.fact.file)).collect();
    if let Some(areas @ [first, ..]) = areas.as_deref()
        && !areas.iter().any(|area| is_observed(area))
    {
        let message = format!("The event {name} is dispatched in {first}, not in {}", file.area());
        report.warn(EVENT, at, message, "its observer never runs");
    }
}
