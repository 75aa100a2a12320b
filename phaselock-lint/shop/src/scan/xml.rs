//! The facts in a module's XML.

use roxmltree::Node;

use crate::{
    facts::{File, Kind, Record},
    names,
    xml::{self, Element},
};

/// Names that one attribute declares: the file, the tag, the attribute and the kind.
const DECLARED: [(&str, &str, &str, Kind); 13] = [
    ("acl.xml", "resource", "id", Kind::Acl),
    ("menu.xml", "add", "id", Kind::Menu),
    ("system.xml", "tab", "id", Kind::Tab),
    ("communication.xml", "topic", "name", Kind::Topic),
    ("queue.xml", "broker", "topic", Kind::Topic),
    ("queue.xml", "queue", "name", Kind::Queue),
    ("queue_topology.xml", "binding", "destination", Kind::Queue),
    ("indexer.xml", "indexer", "id", Kind::Indexer),
    ("mview.xml", "view", "id", Kind::View),
    ("cron_groups.xml", "group", "id", Kind::CronGroup),
    ("email_templates.xml", "template", "id", Kind::EmailTemplate),
    ("crontab.xml", "job", "instance", Kind::Wired),
    ("webapi.xml", "service", "class", Kind::Wired),
];

pub fn scan(file: File, text: &str, record: &mut Record) {
    let folder = file.view().and_then(|(_, area, rest)| Some((area, rest.split_once('/')?.0)));
    if folder.is_none() && !file.path.contains("etc/") && file.name() != "layouts.xml" {
        return;
    }
    if file.inner() == "etc/module.xml" {
        record.add(Kind::Module, file.module, "", 0);
    }
    let Some(document) = xml::parse(text) else { return };
    for node in document.descendants().filter(Node::is_element) {
        let mut add = |kind, key: &str, value: &[&str]| {
            record.add(kind, key, &value.join("|"), node.offset());
        };
        match folder {
            Some((area, "layout" | "page_layout")) => layout(node, area, &mut add),
            Some(_) if matches!(node.tag(), "block" | "container") => {
                layout(node, "base", &mut add)
            }
            Some(_) if node.get("name") == "handle" => add(Kind::Word, node.content(), &[]),
            Some(_) => {}
            None if file.name() == "di.xml" => di(node, file.area(), &mut add),
            None => configuration(file, node, &mut add),
        }
    }
}

type Add<'a> = &'a mut dyn FnMut(Kind, &str, &[&str]);

fn layout<'a>(node: Node<'a, 'a>, area: &str, add: Add) {
    let name = node.get("name");
    match node.tag() {
        tag @ ("block" | "container" | "uiComponent") => {
            add(Kind::Element, name, &[tag, area, node.get("class")]);
            add(Kind::Wired, node.get("class"), &[]);
        }
        "update" => add(Kind::Word, node.get("handle"), &[]),
        "argument" if node.up().tag() == "arguments" => {
            let class = if node.kind() == "object" { node.content() } else { "" };
            add(Kind::BlockArgument, node.up().up().get("name"), &[name, class]);
            add(Kind::Wired, class, &[]);
        }
        _ => {}
    }
    if name.to_lowercase().contains("handle") {
        add(Kind::Word, node.content(), &[]);
    }
    add(Kind::Shown, node.get("template"), &[name, node.get("class")]);
}

fn di<'a>(node: Node<'a, 'a>, area: &str, add: Add) {
    let (name, class, owner) = (node.get("name"), node.get("type"), node.up().get("name"));
    match node.tag() {
        "preference" => {
            add(Kind::Preference, node.get("for"), &[class, area]);
        }
        "virtualType" => {
            add(Kind::VirtualType, name, &[class]);
            add(Kind::Variant, class, &[name]);
        }
        "plugin" => {
            add(
                Kind::Plugin,
                owner,
                &[name, if node.is_on("disabled") { "" } else { class }, area],
            );
            add(Kind::PluginTarget, class, &[owner]);
            add(Kind::Wired, class, &[]);
        }
        "argument" => add(Kind::Argument, node.up().up().get("name"), &[name, area]),
        "item" if owner == "collections" => add(Kind::Word, name, &[]),
        "item" if owner == "sectionSourceMap" => add(Kind::Section, name, &[]),
        _ => {}
    }
    let text = node.content();
    if node.kind() == "string" && names::is_setting(text) {
        add(Kind::SettingInCode, text, &["saved"]);
    } else if node.kind() == "string" && names::is_identifier(text) && !text.contains('\\') {
        add(if name == "eventPrefix" { Kind::EventPrefix } else { Kind::Word }, text, &[]);
    }
}

fn configuration<'a>(file: File, node: Node<'a, 'a>, add: Add) {
    let (name, parent) = (node.get("name"), node.up());
    for (.., attribute, kind) in DECLARED.iter().filter(|d| (d.0, d.1) == (file.name(), node.tag()))
    {
        add(*kind, node.get(attribute), &[]);
    }
    match (file.name(), node.tag()) {
        ("events.xml", "observer") => {
            let class = if node.is_on("disabled") { "" } else { node.get("instance") };
            add(Kind::Observer, parent.get("name"), &[class, file.area(), name]);
            add(Kind::Observed, class, &[parent.get("name")]);
            add(Kind::Wired, class, &[]);
        }
        ("routes.xml", "module") => {
            add(Kind::Route, parent.get("id"), &[file.area(), name, parent.get("frontName")]);
        }
        ("db_schema.xml", "table") => add(Kind::Table, name, &[]),
        ("db_schema.xml", "column") if parent.tag() == "table" => {
            let sign = if node.is_on("unsigned") { " unsigned" } else { "" };
            add(Kind::Column, parent.get("name"), &[name, &[node.kind(), sign].concat()]);
        }
        ("extension_attributes.xml", "attribute") => {
            add(Kind::Extension, parent.get("for"), &[node.get("code")]);
        }
        ("layouts.xml", "layout") | ("page_types.xml", "type") => {
            add(Kind::Word, node.get("id"), &[])
        }
        ("config.xml", _) => {
            let mut path: Vec<_> =
                node.ancestors().filter(Node::is_element).map(|n| n.tag()).collect();
            path.reverse();
            let scope = if path.get(1) == Some(&"default") { 2 } else { 3 };
            add(Kind::Setting, &path.get(scope..).unwrap_or_default().join("/"), &["default"]);
        }
        (_, "config_path") if file.name() != "crontab.xml" => {
            let path = node.content();
            let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
            ends.for_each(|end| add(Kind::Setting, &path[..end], &["field"]));
        }
        (_, tag @ ("section" | "group" | "field")) if file.inner().contains("adminhtml/system") => {
            let path = xml::setting_path(node);
            // A file that is included does not know the section that it lands in.
            let is_placed = node.ancestors().any(|node| node.tag() == "section");
            let key = if is_placed { path } else { format!("*/{path}") };
            add(
                Kind::Setting,
                &key,
                &[if node.child("clone_fields").is_some() { "open" } else { tag }],
            );
        }
        _ => {}
    }
}
