//! From a URL or a layout handle to the controller that answers it.

use crate::{
    facts::{Fact, Kind},
    shop::Shop,
};

/// The routes with this id or front name.
pub fn named<'a>(shop: &'a Shop, name: &str) -> Vec<Fact<'a>> {
    let routes = shop.all(Kind::Route);
    let is_it = |route: &&Fact| route.key == name || route.field(2) == name;
    let ids: Vec<_> = routes.iter().filter(is_it).map(|route| route.key).collect();
    routes.iter().filter(|route| ids.contains(&route.key)).copied().collect()
}

/// The class of an action, given as its controller and its name joined by `_`.
pub fn action<'a>(shop: &'a Shop, route: &Fact, path: &str) -> Option<Fact<'a>> {
    let area = if route.field(0) == "adminhtml" { r"Adminhtml\" } else { "" };
    let class = format!(r"{}\Controller\{area}{path}", route.field(1)).replace('_', r"\");
    // An action that is named like a keyword of PHP has `Action` added.
    let names = [format!("{class}Action"), class];
    let is_virtual = |fact: &Fact| names.iter().any(|name| name.eq_ignore_ascii_case(fact.key));
    let real = names.iter().find_map(|name| shop.get(Kind::Class, name).pop());
    real.or_else(|| shop.all(Kind::VirtualType).into_iter().find(is_virtual))
}

/// The action whose page has this handle.
pub fn action_of_handle<'a>(shop: &'a Shop, handle: &str) -> Option<Fact<'a>> {
    handle.match_indices('_').find_map(|(at, _)| {
        let routes = shop.get(Kind::Route, &handle[..at]);
        routes.iter().find_map(|route| action(shop, route, &handle[at + 1..]))
    })
}

/// The handle of every action of a module.
pub fn handles(shop: &Shop, module: &str) -> Vec<String> {
    let (classes, mut handles) = (shop.all(Kind::Class), Vec::new());
    for route in shop.all(Kind::Route).iter().filter(|route| route.field(1) == module) {
        let prefix = format!(r"{}\Controller\", module.replace('_', r"\"));
        for path in classes.iter().filter_map(|class| class.key.strip_prefix(&prefix)) {
            if path.starts_with(r"Adminhtml\") == (route.field(0) == "adminhtml") {
                let path = path.trim_start_matches(r"Adminhtml\").replace('\\', "_");
                handles.push(format!("{}_{}", route.key, path.to_lowercase()));
            }
        }
    }
    handles
}
