//! Names that PHP holds as strings: config paths, resources, tables, templates, URLs and topics.

use std::ops::Range;

use super::{IDENTIFIER, Report, areas, configuration, layout, lookups, models, queries};
use crate::{
    classes::lineage,
    facts::Kind,
    php::{source::Source, tokens::Sort},
    shop::Shop,
};

/// The value of an argument that is one string, or a constant that holds one.
pub fn value(shop: &Shop, source: &Source, part: &Range<usize>) -> Option<String> {
    value_from(shop, source, part, None)
}

/// The same, but another module's constant is that module's to get right.
fn text(report: &Report, source: &Source, part: &Range<usize>) -> Option<String> {
    value_from(report.shop, source, part, Some(report.file.module))
}

fn value_from(
    shop: &Shop,
    source: &Source,
    part: &Range<usize>,
    module: Option<&str>,
) -> Option<String> {
    let tokens = &source.tokens;
    if part.len() != 3 || !tokens.is(part.start + 1, "::") {
        return tokens.text(part).map(Into::into);
    }
    let class = match tokens.name(part.start)? {
        "self" | "static" => source.classes.first()?.class.name.clone(),
        name => source.resolve(name),
    };
    let family = lineage(shop, &class);
    let is_own = family.classes.iter().any(|class| {
        class.constants.iter().any(|constant| constant.name == tokens.code(part.start + 2))
            && module.is_none_or(|module| crate::classes::module_of(&class.name) == module)
    });
    family.constant(tokens.code(part.start + 2)).filter(|_| is_own).map(|found| found.value.clone())
}

pub fn check(report: &mut Report, source: &Source) {
    let tokens = &source.tokens;
    for (at, token) in tokens.all.iter().enumerate() {
        let is_whole = tokens.before(at) != "." && !tokens.is(at + 1, ".");
        match token.sort {
            Sort::Text if is_whole && tokens.code(at.wrapping_sub(2)) == "ADMIN_RESOURCE" => {
                lookups::acl(report, token.offset, token.text);
            }
            Sort::Text if is_whole && token.text.contains("::") => {
                lookups::asset(report, token.offset, token.text, false);
            }
            Sort::Name if tokens.before(at) == "->" && tokens.is(at + 1, "(") => {
                call(report, source, at)
            }
            _ => {}
        }
    }
    if report.file.inner() == "registration.php" && !report.file.module.is_empty() {
        let is_name = |at: &usize| {
            tokens.code(at.wrapping_sub(2)) == "MODULE" && tokens.at(*at).sort == Sort::Text
        };
        let names: Vec<_> = (0..tokens.all.len()).filter(is_name).map(|at| tokens.at(at)).collect();
        if let [name] = names[..]
            && name.text != report.file.module
        {
            let message = format!(
                "This registers {}, but etc/module.xml declares {}",
                name.text, report.file.module
            );
            report.error(
                IDENTIFIER,
                name.offset,
                message,
                "Magento cannot find the module's files",
            );
        }
    }
}

fn call(report: &mut Report, source: &Source, at: usize) {
    let (tokens, offset) = (&source.tokens, source.tokens.at(at).offset);
    let (method, receiver) = (tokens.code(at), tokens.code(at.wrapping_sub(2)).to_lowercase());
    match method {
        "_init" => models::init(report, source, at),
        "from" => queries::select(report, source, at),
        _ => {}
    }
    let arguments = tokens.list(at + 1);
    let Some(first) = arguments.first().and_then(|part| text(report, source, part)) else { return };
    match method {
        "getValue" | "isSetFlag" if receiver.contains("config") => {
            lookups::setting(report, offset, &first)
        }
        "getConfig" | "getConfigValue" | "getStoreConfig" => {
            lookups::setting(report, offset, &first)
        }
        "isAllowed" if first.contains("::") => lookups::acl(report, offset, &first),
        "setActiveMenu" | "_setActiveMenu" => {
            configuration::id(report, offset, Kind::Menu, &first, "etc/adminhtml/menu.xml");
        }
        "getTable" | "getTableName" if !report.file.inner().starts_with("Setup/") => {
            lookups::table(report, offset, &first);
        }
        "_init" if !first.contains('\\') && !first.is_empty() => {
            lookups::table(report, offset, &first);
            let key = arguments.get(1).and_then(|part| text(report, source, part));
            lookups::column(report, offset, &first, &key.unwrap_or_default(), false);
        }
        "setPath" if (at.saturating_sub(12)..at).any(|at| tokens.code(at).contains("edirect")) => {
            lookups::url(report, offset, &first);
            areas::link(report, offset, &first);
        }
        "getUrl" | "_redirect" if !receiver.contains("asset") => {
            lookups::url(report, offset, &first);
            let attribute = report.text[..offset].rsplit_once("=\"<?");
            let is_link = attribute
                .is_some_and(|(before, code)| before.ends_with(" href") && !code.contains("?>"));
            // Magento's scripts post a link that asks for it.
            if method == "_redirect" || is_link && !report.text.contains("data-post") {
                areas::link(report, offset, &first);
            }
        }
        "setTemplateIdentifier" => {
            configuration::id(
                report,
                offset,
                Kind::EmailTemplate,
                &first,
                "etc/email_templates.xml",
            );
        }
        "publish" if receiver.contains("publisher") && !first.starts_with("async.") => {
            configuration::id(report, offset, Kind::Topic, &first, "etc/communication.xml");
        }
        "get" if receiver.contains("indexerregistry") => {
            configuration::id(report, offset, Kind::Indexer, &first, "etc/indexer.xml");
        }
        // A grid's container makes up the name of its grid.
        "getBlock" if tokens.is(at.wrapping_sub(4), "getLayout") && !first.ends_with(".grid") => {
            layout::reference(report, offset, &first, "")
        }
        _ => {}
    }
}
