//! A PHPCS ruleset can send reports to files, and no flag overrides that. Such a ruleset is used
//! through a copy that leaves those settings out.

use std::path::Path;

use roxmltree::{Document, Node};

/// The text of the copy, or `None` if the ruleset can be used as it is. The copy lies in another
/// folder, so `outward` gives the full path of each file that the ruleset refers to.
pub(crate) fn without_report_files(
    config: &Path,
    outward: &dyn Fn(&Path) -> String,
) -> Option<String> {
    let text = std::fs::read_to_string(config).ok()?;
    let text = text.trim_start_matches('\u{feff}');
    let ruleset = Document::parse(text).ok()?;
    let writes_a_report = |node: &Node| {
        let name = node.attribute("name").filter(|_| node.has_tag_name("arg"));
        name.is_some_and(|name| name.starts_with("report-") && name != "report-width")
    };
    ruleset.root_element().children().find(writes_a_report)?;
    let mut copy = text.to_owned();
    for node in ruleset.root_element().children().rev() {
        let reference = match node.tag_name().name() {
            "rule" => node.attribute("ref"),
            "autoload" | "file" => node.text().map(str::trim),
            "arg" if node.attribute("name") == Some("bootstrap") => node.attribute("value"),
            _ => None,
        };
        let own = reference.map(|name| (name, config.with_file_name(name)));
        if writes_a_report(&node) {
            copy.replace_range(node.range(), "");
        } else if let Some((name, file)) = own.filter(|(_, file)| file.exists()) {
            let full = outward(&file).replace('&', "&amp;").replace('"', "&quot;");
            let at = text[node.range()].find(['"', '\'', '>'])? + node.range().start;
            let start = at + text[at..node.range().end].find(name)?;
            copy.replace_range(start..start + name.len(), &full);
        }
    }
    Some(copy)
}
