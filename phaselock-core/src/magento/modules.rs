//! The installed modules, and the elements of their XML files.

use std::collections::BTreeMap;

use phaselock_lint::{Due, Finding, Severity};
use roxmltree::Document;

use crate::{error::Result, project::Project, sys::files};

const AREAS: [&str; 7] =
    ["", "frontend/", "adminhtml/", "webapi_rest/", "webapi_soap/", "graphql/", "crontab/"];

pub struct Shop<'a> {
    pub modules: Vec<Module>,
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

pub struct Module {
    /// The module's name, such as `Acme_Points`.
    pub name: String,
    /// The module's folder with a final `/`, or "" if the module is the project's root.
    pub folder: String,
}

pub struct Element {
    pub path: String,
    line: u32,
    pub tag: String,
    attributes: BTreeMap<String, String>,
    pub text: String,
    /// The `name` of the element around it.
    pub parent: String,
}

impl Element {
    /// An attribute's value, without the backslash that may lead a class's name.
    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute).map(|value| value.trim().trim_start_matches('\\'))
    }

    pub fn is_disabled(&self) -> bool {
        matches!(self.get("disabled"), Some("true" | "1"))
    }

    /// An error at this element's line.
    pub fn finding(&self, rule: &str, message: String) -> Finding {
        let mut finding =
            Finding::new("phaselock", rule, Severity::Error, &self.path, &message).at(self.line, 1);
        finding.anchor[1] = format!("{} {message}", self.path);
        finding
    }

    /// An error about something missing, which is put off while a later slice may still create it.
    pub fn missing(&self, rule: &str, message: String) -> Finding {
        let mut finding = self.finding(rule, message);
        finding.due = Due::OnceCreated;
        finding
    }
}

impl<'a> Shop<'a> {
    /// Finds the modules in the project's own files and in `vendor/`.
    pub fn find(project: &Project, read: &'a dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let packages = files::entries(&project.root.join("vendor"))
            .into_iter()
            .flat_map(|vendor| files::entries(&vendor));
        let installed = packages.flat_map(|package| {
            ["etc/module.xml", "src/etc/module.xml"]
                .map(|name| project.relative(&package.join(name)))
        });
        let mut shop = Self { modules: Vec::new(), read };
        for file in project
            .git()
            .files()?
            .into_iter()
            .chain(installed)
            .filter(|file| !file.contains("/_files/") && !file.starts_with("dev/tests/"))
        {
            let Some(folder) = file
                .strip_suffix("etc/module.xml")
                .filter(|folder| folder.is_empty() || folder.ends_with('/'))
            else {
                continue;
            };
            let name = shop
                .parse(&file)
                .iter()
                .find(|element| element.tag == "module")
                .and_then(|element| element.get("name"))
                .map(str::to_owned);
            shop.modules.extend(name.map(|name| Module { name, folder: folder.to_owned() }));
        }
        Ok(shop)
    }

    /// The elements of an XML file. A malformed file gives none, because xmllint reports it.
    fn parse(&self, path: &str) -> Vec<Element> {
        let text = (self.read)(path).unwrap_or_default();
        let Ok(document) = Document::parse(&text) else { return Vec::new() };
        let (mut line, mut counted) = (1, 0);
        let element = |node: roxmltree::Node| {
            line += text[counted..node.range().start].matches('\n').count() as u32;
            counted = node.range().start;
            Element {
                path: path.to_owned(),
                line,
                tag: node.tag_name().name().to_owned(),
                attributes: node
                    .attributes()
                    .map(|attribute| (attribute.name().to_owned(), attribute.value().to_owned()))
                    .collect(),
                text: node.text().unwrap_or_default().trim().trim_start_matches('\\').to_owned(),
                parent: node
                    .parent()
                    .and_then(|parent| parent.attribute("name"))
                    .unwrap_or_default()
                    .trim_start_matches('\\')
                    .to_owned(),
            }
        };
        document.descendants().filter(|node| node.is_element()).map(element).collect()
    }

    /// The elements of the module's `etc/NAME`, in every area.
    pub fn elements(&self, module: &Module, name: &str) -> Vec<Element> {
        AREAS
            .iter()
            .flat_map(|area| self.parse(&format!("{}etc/{area}{name}", module.folder)))
            .collect()
    }

    /// Whether any module's `file` has a `tag` whose `attribute` is `value`. `first` is searched
    /// first, as the likeliest place.
    pub fn declares(
        &self,
        first: &Module,
        file: &str,
        tag: &str,
        attribute: &str,
        value: &str,
    ) -> bool {
        let mut files = std::iter::once(first)
            .chain(&self.modules)
            .flat_map(|module| AREAS.map(|area| format!("{}etc/{area}{file}", module.folder)));
        let is_it = |element: &Element| element.tag == tag && element.get(attribute) == Some(value);
        files.any(|path| {
            (self.read)(&path).is_some_and(|text| text.contains(value))
                && self.parse(&path).iter().any(is_it)
        })
    }

    pub fn module(&self, name: &str) -> Option<&Module> {
        self.modules.iter().find(|module| module.name == name)
    }
}
