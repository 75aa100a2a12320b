//! Checks names that must agree between a module's files. A name is not reported if a module that
//! is not installed might declare it.

use phaselock_lint::Finding;
use serde_json::Value;

use super::modules::{Element, Module, Shop};

/// Reports ACL resources that are used but not declared.
pub fn acl(shop: &Shop, module: &Module) -> Vec<Finding> {
    let check = |element: Element| {
        let id = match &*element.tag {
            "resource" => element.get("ref").unwrap_or(&element.text),
            "add" => element.get("resource")?,
            _ => return None,
        };
        let owner = shop.module(id.split_once("::")?.0)?;
        let message = || format!("The ACL resource {id} does not exist; declare it in etc/acl.xml");
        (!shop.declares(owner, "acl.xml", "resource", "id", id))
            .then(|| element.missing("M2-ACL-001", message()))
    };
    ["webapi.xml", "menu.xml", "system.xml"]
        .iter()
        .flat_map(|file| shop.elements(module, file))
        .filter_map(check)
        .collect()
}

/// Reports topics that are not declared, and queues that no binding leads to.
pub fn queues(shop: &Shop, module: &Module) -> Vec<Finding> {
    let is_whole = shop.module("Magento_MessageQueue").is_some();
    let may_judge = |file: &str| is_whole || !shop.elements(module, file).is_empty();
    // A topic may belong to a module that is not installed. It is taken as this module's own if its
    // first word matches that of a topic that the module declares.
    let own = shop.elements(module, "communication.xml");
    let is_like_own = |topic: &str| {
        own.iter()
            .filter_map(|element| element.get("name"))
            .any(|name| name.split('.').next() == topic.split('.').next())
    };
    let is_topic = |name: &str| shop.declares(module, "communication.xml", "topic", "name", name);
    let check = |element: Element| {
        let message = match (&*element.tag, element.get("topic"), element.get("queue")) {
            // Wildcards match many topics, and the asynchronous web API makes its own.
            ("publisher" | "binding", Some(topic), _)
                if !topic.contains(['*', '#'])
                    && !topic.starts_with("async.")
                    && (is_whole || is_like_own(topic))
                    && !is_topic(topic) =>
            {
                format!("The topic {topic} is not declared in etc/communication.xml")
            }
            ("consumer", _, Some(queue))
                if may_judge("queue_topology.xml")
                    && !shop.declares(
                        module,
                        "queue_topology.xml",
                        "binding",
                        "destination",
                        queue,
                    )
                    && !(is_topic(queue)
                        && shop.elements(module, "queue_topology.xml").is_empty()) =>
            {
                format!("No binding in etc/queue_topology.xml leads to the queue {queue}")
            }
            _ => return None,
        };
        (!element.is_disabled()).then(|| element.missing("M2-QUEUE-001", message))
    };
    ["queue_publisher.xml", "queue_topology.xml", "queue_consumer.xml"]
        .iter()
        .flat_map(|file| shop.elements(module, file))
        .filter_map(check)
        .collect()
}

/// Reports tables and columns that `db_schema_whitelist.json` lacks.
pub fn whitelist(shop: &Shop, module: &Module) -> Vec<Finding> {
    let text =
        (shop.read)(&format!("{}etc/db_schema_whitelist.json", module.folder)).unwrap_or_default();
    let listed: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    // Only tables and columns are compared, because index and constraint names are generated.
    let check = |element: Element| {
        let name = element.get("name").filter(|_| !element.is_disabled())?;
        let what = match &*element.tag {
            "table" if listed.get(name).is_none() => format!("table {name}"),
            "column"
                if listed
                    .get(&element.parent)
                    .is_some_and(|table| table["column"].get(name).is_none()) =>
            {
                format!("column {}.{name}", element.parent)
            }
            _ => return None,
        };
        Some(element.missing(
            "M2-SCHEMA-001",
            format!(
                "The {what} is not in \
                 etc/db_schema_whitelist.json; add it, or generate the file again"
            ),
        ))
    };
    shop.elements(module, "db_schema.xml").into_iter().filter_map(check).collect()
}
