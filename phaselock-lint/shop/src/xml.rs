//! Small helpers over parsed XML.

use roxmltree::{Document, Node, ParsingOptions};

/// Gives `None` for a malformed file, which the check of its syntax reports.
pub fn parse(text: &str) -> Option<Document<'_>> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).ok()
}

/// The name in a `module.xml`. It is found in a file that is being edited and malformed too.
pub fn module_name(text: &str) -> Option<String> {
    let Some(document) = parse(text) else {
        return text.split(['"', '\'']).find(|part| crate::names::is_module(part)).map(Into::into);
    };
    let module = document.descendants().find(|node| node.tag() == "module")?;
    Some(module.get("name").to_owned()).filter(|name| crate::names::is_identifier(name))
}

pub trait Element<'a>: Copy {
    fn tag(self) -> &'a str;
    /// An attribute, without the backslash that may lead a class's name. It is "" if absent.
    fn get(self, attribute: &str) -> &'a str;
    /// The `xsi:type`.
    fn kind(self) -> &'a str;
    fn content(self) -> &'a str;
    /// The element around it, or itself at the top.
    fn up(self) -> Self;
    fn elements(self) -> impl Iterator<Item = Self>;
    fn offset(self) -> usize;

    fn is_on(self, attribute: &str) -> bool {
        matches!(self.get(attribute), "true" | "1")
    }

    fn child(self, tag: &str) -> Option<Self> {
        self.elements().find(|child| child.tag() == tag)
    }
}

impl<'a> Element<'a> for Node<'a, 'a> {
    fn tag(self) -> &'a str {
        self.tag_name().name()
    }

    fn get(self, attribute: &str) -> &'a str {
        let found = self.attributes().find(|a| a.name() == attribute && a.namespace().is_none());
        found.map_or("", |found| found.value().trim().trim_start_matches('\\'))
    }

    fn kind(self) -> &'a str {
        let found = self.attributes().find(|a| a.name() == "type" && a.namespace().is_some());
        found.map_or("", |found| found.value())
    }

    fn content(self) -> &'a str {
        self.text().unwrap_or_default().trim().trim_start_matches('\\')
    }

    fn up(self) -> Self {
        self.parent_element().unwrap_or(self)
    }

    fn elements(self) -> impl Iterator<Item = Self> {
        self.children().filter(Node::is_element)
    }

    fn offset(self) -> usize {
        self.range().start
    }
}

/// The path of a section, group or field of `system.xml`.
pub fn setting_path<'a>(node: Node<'a, 'a>) -> String {
    let parts = node.ancestors().filter(|node| matches!(node.tag(), "section" | "group" | "field"));
    let mut ids: Vec<_> = parts.map(|node| node.get("id")).collect();
    ids.reverse();
    ids.join("/")
}
