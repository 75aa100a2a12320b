//! The ids by which a module's configuration files refer to one another.

use roxmltree::Node;

use super::{EVENT, IDENTIFIER, QUEUE, Report, VIEW, areas, lookups};
use crate::{
    events,
    facts::Kind,
    names,
    xml::{self, Element},
};

/// Reports an id that no file of the name `home` declares.
pub fn id(report: &mut Report, at: usize, kind: Kind, name: &str, home: &str) {
    let shop = report.shop;
    let module = name.split_once("::").map(|(module, _)| module);
    let may_judge = module.map_or(shop.has_core(), |module| shop.has(Kind::Module, module));
    if may_judge && !name.is_empty() && !shop.has(kind, name) {
        let (message, nearest) = (format!("No {home} declares {name}"), report.like(kind, name));
        let effect = "what refers to it here is ignored or makes Magento throw";
        report.warn(IDENTIFIER, at, message, effect).suggest(nearest);
    }
}

pub fn element<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, file, at, name) = (report.shop, report.file, node.offset(), node.get("name"));
    let is_system = file.inner().contains("adminhtml/system");
    match (if is_system { "system.xml" } else { file.name() }, node.tag()) {
        ("events.xml", "event") if node.elements().any(|child| !child.is_on("disabled")) => {
            event(report, at, name);
            areas::event(report, at, name);
        }
        ("menu.xml", tag @ ("add" | "update" | "remove")) => {
            lookups::acl(report, at, node.get("resource"));
            lookups::url(report, at, node.get("action"));
            areas::link(report, at, node.get("action"));
            lookups::setting(report, at, node.get("dependsOnConfig"));
            id(report, at, Kind::Menu, node.get("parent"), "etc/adminhtml/menu.xml");
            if tag != "add" {
                id(report, at, Kind::Menu, node.get("id"), "etc/adminhtml/menu.xml");
            }
        }
        ("system.xml", "resource") => lookups::acl(report, at, node.content()),
        ("system.xml", "tab") => id(report, at, Kind::Tab, node.content(), "system.xml tab"),
        ("system.xml", "field") if node.up().tag() == "depends" => dependency(report, node),
        ("system.xml", "field") => unread_field(report, node),
        ("routes.xml", "router") => areas::router(report, node),
        ("config.xml", _) => default_value(report, node),
        ("extension_attributes.xml", "resource") => lookups::acl(report, at, node.get("ref")),
        ("extension_attributes.xml", "join") => {
            let table = node.get("reference_table");
            lookups::table(report, at, table);
            lookups::column(report, at, table, node.get("reference_field"), false);
        }
        ("crontab.xml", "group") => {
            id(report, at, Kind::CronGroup, node.get("id"), "cron_groups.xml")
        }
        ("crontab.xml", "config_path") => lookups::setting(report, at, node.content()),
        ("indexer.xml", "indexer") if node.up().tag() == "dependencies" => {
            id(report, at, Kind::Indexer, node.get("id"), "etc/indexer.xml");
        }
        ("indexer.xml", "indexer") if node.get("view_id") != "dummy" => {
            id(report, at, Kind::View, node.get("view_id"), "etc/mview.xml");
        }
        ("mview.xml", "table") => {
            lookups::table(report, at, name);
            lookups::column(report, at, name, node.get("entity_column"), false);
        }
        ("sections.xml", "action") if !name.contains('*') && !name.starts_with("rest/") => {
            lookups::url(report, at, name);
        }
        ("sections.xml", "section") if !matches!(name, "*" | "checkout-data" | "cart-data") => {
            id(report, at, Kind::Section, name, "sectionSourceMap in di.xml");
        }
        ("email_templates.xml", "template") => {
            let (module, path) = (node.get("module"), node.get("file"));
            let key = format!("{module}::email/{path}");
            let mut areas = shop.get(Kind::Asset, &key).into_iter().map(|fact| fact.value);
            if shop.has(Kind::Module, module)
                && !areas.any(|a| a == "base" || a == node.get("area"))
            {
                let message = format!("{module} has no view/{}/email/{path}", node.get("area"));
                report.error(VIEW, at, message, "sending the email throws");
            }
        }
        ("routes.xml", "module") => id(report, at, Kind::Module, name, "etc/module.xml"),
        ("module.xml", "module") if node.up().tag() == "sequence" => {
            // A module that is not installed may be listed, so only a near miss is reported.
            let similar = report.like(Kind::Module, name);
            if similar.iter().any(|near| strsim::levenshtein(near, name) < 3) {
                id(report, at, Kind::Module, name, "etc/module.xml");
            }
        }
        ("queue_publisher.xml", "publisher") | ("queue_topology.xml", "binding") => {
            topic(report, node)
        }
        ("queue_consumer.xml", "consumer") => consumer(report, node),
        _ => {}
    }
}

fn event(report: &mut Report, at: usize, name: &str) {
    let shop = report.shop;
    if !shop.has_core() || super::layout::is_for_absent_theme(report, name) {
        return;
    }
    let action = ["controller_action_predispatch_", "controller_action_postdispatch_"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix));
    let is_routed = action.is_none_or(|action| {
        shop.has(Kind::Route, action) || crate::routes::action_of_handle(shop, action).is_some()
    });
    if !is_routed || events::dispatches(shop, name).is_empty() {
        let nearest = names::nearest(name, events::candidates(shop, name));
        // The project may yet dispatch an event that it names after itself.
        let module = report.file.module.to_lowercase();
        let is_own = module.split('_').any(|word| name.replace('_', "").contains(word));
        let message = format!("Nothing dispatches the event {name}");
        report
            .warn(EVENT, at, message, "its observer never runs")
            .suggest(nearest)
            .settled_if(!is_own);
    }
}

/// Checks the field that another one depends on.
fn dependency<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (id, holder) = (node.get("id"), xml::setting_path(node.up().up()));
    let group = holder.rsplit_once('/').map_or("", |(group, _)| group);
    let path = if id.contains('/') { id.into() } else { format!("{group}/{id}") };
    let is_placed = node.ancestors().any(|node| node.tag() == "section");
    let is_inherited = node.ancestors().any(|node| !node.get("extends").is_empty());
    if is_placed
        && !is_inherited
        && !path.contains('*')
        && report.shop.has_core()
        && !report.shop.has(Kind::Setting, &path)
    {
        let message = format!("No system.xml declares the field {path}");
        let nearest = report.like(Kind::Setting, &path);
        report
            .warn(IDENTIFIER, node.offset(), message, "the dependency on it does not work")
            .suggest(nearest);
    }
}

/// Whether two paths differ in one part only, and only a little if that is the field.
fn are_twins(one: &str, other: &str) -> bool {
    let differing = one.split('/').zip(other.split('/')).filter(|(a, b)| a != b);
    match differing.collect::<Vec<_>>()[..] {
        _ if one.split('/').count() != other.split('/').count() => false,
        [(a, b)] => {
            other.rsplit('/').next() != Some(b) || strsim::normalized_levenshtein(a, b) >= 0.7
        }
        _ => false,
    }
}

/// Reports a field that no code reads, where the module reads a twin that has a default and no
/// field.
fn unread_field<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, path) = (report.shop, xml::setting_path(node));
    let has =
        |path: &str, what: &str| shop.get(Kind::Setting, path).iter().any(|f| f.value == what);
    if ["config_path", "frontend_model"].iter().any(|tag| node.child(tag).is_some())
        || has(&path, "default")
        || shop.has(Kind::SettingInCode, &path)
    {
        return;
    }
    let read = shop.all(Kind::SettingInCode);
    // Where the code spells out every other field of the group, the twin may have any name.
    let group = format!("{}/", xml::setting_path(node.up()));
    let others = node.up().elements().filter(|other| other.tag() == "field" && *other != node);
    let others: Vec<_> = others.map(xml::setting_path).collect();
    let is_odd = !others.is_empty() && others.iter().all(|o| shop.has(Kind::SettingInCode, o));
    let twin = read.iter().filter(|fact| fact.file.module == report.file.module).find(|fact| {
        (are_twins(fact.key, &path) || is_odd && fact.key.starts_with(&group))
            && has(fact.key, "default")
            && !has(fact.key, "field")
    });
    if let Some(twin) = twin {
        let message = format!("No code reads the config path {path}");
        let problem = report.warn(IDENTIFIER, node.offset(), message, "this field has no effect");
        problem.suggest(vec![twin.key.into()]);
    }
}

/// Reports a default that has no field, where a field of the module's own section has no default
/// and a name much like it.
fn default_value<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let shop = report.shop;
    let (group, section) = (node.up(), node.up().up());
    if section.up().tag() != "default" || node.elements().next().is_some() {
        return;
    }
    let path = [section.tag(), group.tag(), node.tag()].join("/");
    let has =
        |path: &str, what: &str| shop.get(Kind::Setting, path).iter().any(|f| f.value == what);
    // Carriers and payment methods read their settings by the field's name alone.
    if matches!(section.tag(), "carriers" | "payment")
        || has(&path, "field")
        || shop.has(Kind::SettingInCode, &path)
    {
        return;
    }
    let fields = shop.all(Kind::Setting);
    let twin =
        (fields.iter().filter(|f| f.file.module == report.file.module && f.value == "field"))
            .find(|f| are_twins(f.key, &path) && !has(f.key, "default"));
    if let Some(twin) = twin {
        let message = format!("No field and no code uses the config path {path}");
        let problem = report.warn(IDENTIFIER, node.offset(), message, "this default never applies");
        problem.suggest(vec![twin.key.into()]);
    }
}

fn topic<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, topic) = (report.shop, node.get("topic"));
    // A topic may belong to a module that is not installed. It is taken as this module's own if its
    // first word matches that of a topic that the module declares.
    let is_like_own = shop.all(Kind::Topic).iter().any(|own| {
        own.file.module == report.file.module
            && own.key.split('.').next() == topic.split('.').next()
    });
    // Wildcards match many topics, and the asynchronous web API makes its own.
    if !topic.is_empty()
        && !topic.contains(['*', '#'])
        && !topic.starts_with("async.")
        && (is_like_own || shop.has(Kind::Module, "Magento_MessageQueue"))
        && !shop.has(Kind::Topic, topic)
    {
        let message = format!("The topic {topic} is not declared in etc/communication.xml");
        let nearest = report.like(Kind::Topic, topic);
        report.error(QUEUE, node.offset(), message, "no message gets through").suggest(nearest);
    }
}

fn consumer<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, queue) = (report.shop, node.get("queue"));
    let has_topology =
        shop.text(&format!("{}etc/queue_topology.xml", report.file.folder)).is_some();
    let may_judge = has_topology || shop.has(Kind::Module, "Magento_MessageQueue");
    let is_bound = shop.has(Kind::Queue, queue) || !has_topology && shop.has(Kind::Topic, queue);
    if may_judge && !queue.is_empty() && !is_bound {
        let message = format!("No binding in etc/queue_topology.xml leads to the queue {queue}");
        let nearest = report.like(Kind::Queue, queue);
        report.error(QUEUE, node.offset(), message, "the consumer gets nothing").suggest(nearest);
    }
}
