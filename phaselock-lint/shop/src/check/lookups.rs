//! Names that may stand in a file of any kind: classes, templates, scripts, resources and paths.

use roxmltree::Node;

use super::{ACL, IDENTIFIER, Report, VIEW, XML_CLASS};
use crate::{
    classes::{self, Owner},
    facts::Kind,
    names, routes, scan,
    xml::Element,
};

/// Reports a class that does not exist. It `is_needed` if its absence throws at once.
pub fn class(report: &mut Report, rule: &'static str, at: usize, name: &str, is_needed: bool) {
    let shop = report.shop;
    if let Some(found) = classes::class(shop, name) {
        let module = classes::module_of(name);
        report.used.extend((is_needed && shop.has(Kind::Module, &module)).then_some(module));
        if found.name != name && rule == XML_CLASS {
            let message = format!("The class {name} is written in another letter case");
            let problem = report.warn(rule, at, message, "it is not loaded on Linux");
            problem.suggest(vec![found.name.clone()]).settled_if(true);
        }
        return;
    }
    let (owner, origin) = (classes::owner(shop, name), classes::origin(name));
    // A file that is there but cannot be read is reported for itself.
    let has_file = |name: &str| {
        let inner = name.splitn(3, '\\').nth(2).unwrap_or_default().replace('\\', "/");
        let is_unread = |text: String| !text.contains("namespace");
        (shop.get(Kind::Module, &classes::module_of(name)).iter()).any(|module| {
            shop.text(&format!("{}{inner}.php", module.file.folder)).is_some_and(is_unread)
        })
    };
    let is_virtual =
        |name: &str| (rule == XML_CLASS || !is_needed) && shop.has(Kind::VirtualType, name);
    let is_known = |name: &str| is_virtual(name) || has_file(name) || shop.has(Kind::Word, name);
    if owner == Owner::Unknown || is_known(name) || origin.as_deref().is_some_and(is_known) {
        return;
    }
    let origin = origin.filter(|_| name.ends_with("Factory") || name.ends_with("Proxy"));
    let message = match &origin {
        _ if owner == Owner::AbsentModule => format!("No installed module has the class {name}"),
        Some(origin) => format!("The class {origin} does not exist, and {name} is made from it"),
        None => format!("The class {name} does not exist"),
    };
    let effect = if is_needed && rule != XML_CLASS {
        "Magento throws when it needs the class"
    } else {
        "this has no effect, or throws when the class is needed"
    };
    let nearest = classes::nearest(shop, origin.as_deref().unwrap_or(name));
    (report.warn(rule, at, message, effect).suggest(nearest))
        .error_if(is_needed && owner != Owner::AbsentModule)
        .settled_if(owner == Owner::Installed);
}

pub fn acl(report: &mut Report, at: usize, id: &str) {
    let (shop, module) = (report.shop, id.split("::").next().unwrap_or_default());
    let may_judge = shop.has(Kind::Module, module) && !shop.is_disabled(module)
        || module == report.file.module
        || shop.has_core() && !names::is_module(module);
    if may_judge && !matches!(id, "" | "self" | "anonymous") && !shop.has(Kind::Acl, id) {
        let message = format!("The ACL resource {id} is not declared in any etc/acl.xml");
        let (nearest, is_settled) =
            (report.like(Kind::Acl, id), report.is_installed(Kind::Module, module));
        let problem = report.error(ACL, at, message, "no restricted role can be given it");
        problem.suggest(nearest).settled_if(is_settled);
    }
}

fn missing_asset(report: &mut Report, at: usize, name: &str, keys: &[String], is_error: bool) {
    let (shop, module) = (report.shop, name.split([':', '/']).next().unwrap_or_default());
    let area = report.file.view().map(|(_, area, _)| area).filter(|area| *area != "base");
    let found = keys.iter().flat_map(|key| shop.get(Kind::Asset, key)).map(|fact| fact.value);
    let found: Vec<_> = found.collect();
    let is_usable = |own: &&str| *own == "base" || area.is_none_or(|area| area == *own);
    if !shop.has(Kind::Module, module) || found.iter().any(is_usable) {
        return;
    }
    let folder = keys[0].split_inclusive('/').next().unwrap_or_default();
    let assets = shop.all(Kind::Asset);
    let others = assets.iter().filter_map(|fact| fact.key.strip_prefix(folder));
    let separator = if name.contains("::") { "::" } else { "/" };
    let nearest = names::nearest(&keys[0][folder.len()..], others);
    let nearest = nearest.iter().map(|path| format!("{module}{separator}{path}")).collect();
    let folder = folder.rsplit(':').next().unwrap_or_default();
    let message = format!("The file {name} is not in view/{}/{folder}", area.unwrap_or("*"));
    let effect = if name.ends_with(".phtml") {
        "Magento reports an invalid template and shows nothing"
    } else {
        "it fails to load"
    };
    let is_settled = report.is_installed(Kind::Module, module);
    report
        .warn(VIEW, at, message, effect)
        .error_if(is_error)
        .suggest(nearest)
        .settled_if(is_settled);
}

/// Checks a text if it is written like `Vendor_Module::a.phtml` or `Vendor_Module/js/a`.
pub fn asset(report: &mut Report, at: usize, name: &str, is_certain: bool) {
    let name = name.trim_start_matches("text!");
    let Some((module, path)) = name.split_once("::").or(name.split_once('/')) else { return };
    let is_plain = path.bytes().all(|c| c.is_ascii_alphanumeric() || b"/._-".contains(&c));
    if !names::is_module(module) || !is_plain || path.ends_with(['/', '-', '_', '.']) {
        return;
    }
    let path = path.trim_start_matches('/').replace("//", "/");
    let web = |path: String| format!("{module}::web/{path}");
    let keys = match path.rsplit_once('.') {
        Some((_, "phtml")) => vec![format!("{module}::templates/{path}")],
        Some((stem, "css")) => vec![web(path.clone()), web(format!("{stem}.less"))],
        Some((_, "js" | "png" | "svg" | "jpg" | "gif")) if name.contains("::") => {
            vec![web(path.clone())]
        }
        _ if name.contains("::") || report.shop.has(Kind::Word, name) => return,
        _ => ["{}", "{}.js", "{}.html", "template/{}.html", "templates/{}.html", "template/{}"]
            .map(|form| web(form.replace("{}", &path)))
            .into(),
    };
    missing_asset(report, at, name, &keys, is_certain && name.ends_with(".phtml"));
}

pub fn scripts_in_text(report: &mut Report) {
    let text = report.text;
    for (word, at) in scan::quoted(text).filter(|(word, _)| !word.contains("::")) {
        let line = text[..at].rsplit('\n').next().unwrap_or_default().trim_start();
        let rest = text[at + word.len() + 2..].trim_start();
        if word.contains('/') && !line.starts_with(['*', '/']) && !rest.starts_with([':', '+']) {
            asset(report, at, word, false);
        }
    }
}

pub fn setting(report: &mut Report, at: usize, path: &str) {
    let (shop, module) = (report.shop, report.file.module);
    let mut tails = path.match_indices('/').map(|(at, _)| format!("*{}", &path[at..]));
    let parents = path.match_indices('/').flat_map(|(at, _)| shop.get(Kind::Setting, &path[..at]));
    let section = path.split('/').next().unwrap_or_default();
    let is_known = shop.has(Kind::Setting, path)
        || tails.any(|tail| shop.has(Kind::Setting, &tail))
        || parents.into_iter().any(|parent| parent.value == "open")
        || (shop.get(Kind::SettingInCode, path).iter())
            .any(|fact| fact.value == "saved" || fact.file.module != module);
    let is_own = shop.get(Kind::Setting, section).iter().all(|fact| fact.file.module == module)
        && shop.has(Kind::Setting, section);
    if names::is_setting(path) && !is_known && (is_own || shop.has_core()) {
        let message = format!("No system.xml or config.xml declares the config path {path}");
        let nearest = report.like(Kind::Setting, path);
        // An unknown section may be that of a module which this one works with if it is there.
        let is_ours =
            |near: &String| shop.get(Kind::Setting, near).iter().any(|f| f.file.module == module);
        // The module may save this path itself, unless it is a slip away from a declared one.
        let may_be_saved = shop.has(Kind::SavesSettings, module)
            && !nearest.iter().any(|near| strsim::levenshtein(near, path) < 3);
        if !may_be_saved && (shop.has(Kind::Setting, section) || nearest.iter().any(is_ours)) {
            report.warn(IDENTIFIER, at, message, "its value is null").suggest(nearest);
        }
    }
}

/// Checks a URL's path, such as `catalog/product/view`.
pub fn url(report: &mut Report, at: usize, path: &str) {
    let shop = report.shop;
    let mut parts: Vec<_> = path.trim_end_matches('/').split('/').collect();
    if let ["*", rest @ ..] = &parts[..] {
        return own_url(report, at, path, rest);
    } else if parts.len() < 2 || !parts.iter().take(3).all(|part| names::is_identifier(part)) {
        return;
    }
    parts.push("index");
    let (routes, action) = (routes::named(shop, parts[0]), parts[1..3].join("_"));
    if shop.has_core() && !routes.iter().any(|route| routes::action(shop, route, &action).is_some())
    {
        let handles = routes.iter().flat_map(|route| routes::handles(shop, route.field(1)));
        let nearest = names::nearest(&format!("{}_{action}", parts[0]), handles);
        let message = format!("No route in a routes.xml leads from {path} to a Controller");
        report.warn(VIEW, at, message, "the link gives a 404").suggest(nearest);
    }
}

/// Checks `*/controller/action`, where the route is taken to be one of this module's.
fn own_url(report: &mut Report, at: usize, path: &str, rest: &[&str]) {
    let (shop, inner) = (report.shop, report.file.inner());
    let folder = inner.strip_prefix("Controller/").and_then(|rest| rest.rsplit_once('/'));
    let here = folder.map(|(folder, _)| folder.trim_start_matches("Adminhtml/").replace('/', "_"));
    let (Some(here), ["*", action, ..]) = (here, rest) else { return };
    let own =
        shop.all(Kind::Route).into_iter().filter(|route| route.field(1) == report.file.module);
    let routes: Vec<_> = own.flat_map(|route| routes::named(shop, route.key)).collect();
    let answers = |route| routes::action(shop, route, &format!("{here}_{action}")).is_some();
    let class = format!(r"{}\{}", report.file.module.replace('_', r"\"), inner.replace('/', r"\"));
    let is_inherited = shop.has(Kind::Heir, class.trim_end_matches(".php"));
    if names::is_identifier(action)
        && !is_inherited
        && !routes.is_empty()
        && !routes.iter().any(answers)
    {
        let message = format!("No Controller beside this one answers {path}");
        report.warn(VIEW, at, message, "the link gives a 404");
    }
}

pub fn table(report: &mut Report, at: usize, name: &str) {
    let shop = report.shop;
    let is_made_at_run_time = name
        .split('_')
        .any(|word| ["tmp", "temp", "idx", "cl", "replica", "flat", ""].contains(&word))
        || shop.has(Kind::Table, &format!("{name}_tmp"))
        || shop.has(Kind::Indexer, name)
        || name == "setup_module"
        || report.text.contains("newTable(");
    let has_script =
        |verb: &&str| shop.text(&format!("{}Setup/{verb}Schema.php", report.file.folder)).is_some();
    if shop.has_core()
        && names::is_identifier(name)
        && !is_made_at_run_time
        && !shop.has(Kind::Table, name)
        && !["Install", "Upgrade"].iter().any(has_script)
    {
        let message = format!("No etc/db_schema.xml declares the table {name}");
        let nearest = report.like(Kind::Table, name);
        report.warn(IDENTIFIER, at, message, "a query on it fails").suggest(nearest);
    }
}

pub fn column(report: &mut Report, at: usize, table: &str, name: &str, is_error: bool) {
    let (tables, columns) =
        (report.shop.get(Kind::Table, table), report.shop.get(Kind::Column, table));
    let is_whole = !tables.is_empty() && tables.iter().all(|table| table.value != "open");
    if is_whole && !name.is_empty() && !columns.iter().any(|column| column.field(0) == name) {
        let message = format!("No etc/db_schema.xml gives the table {table} a column {name}");
        let nearest = names::nearest(name, columns.iter().map(|column| column.field(0)));
        let problem = report.warn(IDENTIFIER, at, message, "the database refuses it");
        problem.error_if(is_error).suggest(nearest);
    }
}

/// Checks whatever in an element is written like a class, a member of one, or a file of the view.
pub fn any_element<'a>(report: &mut Report, node: Node<'a, 'a>) {
    let (shop, at) = (report.shop, node.offset());
    let attributes = node.attributes().map(|found| (found.name(), node.get(found.name())));
    for (attribute, value) in attributes.chain([("", node.content())]) {
        let (name, member) = value.split_once("::").unwrap_or((value, ""));
        let name = name.trim_end_matches("[]");
        if !names::is_class(name) {
            asset(report, at, value, attribute == "template");
            continue;
        }
        let is_label = matches!((node.tag(), attribute), ("item" | "virtualType", "name"));
        let is_text = attribute.is_empty() && node.kind() == "string";
        let is_namespace = || shop.all(Kind::Namespace).iter().any(|f| f.key.starts_with(name));
        // Configuring a module that is not installed is harmless, and often meant.
        let is_optional =
            matches!((node.tag(), attribute), ("type", "name") | ("preference", "for"))
                && classes::owner(shop, name) == Owner::AbsentModule;
        if is_label
            || is_optional
            || is_text && classes::class(shop, name).is_none() && is_namespace()
        {
            continue;
        }
        class(report, XML_CLASS, at, name, !is_text);
        let family = classes::lineage(shop, classes::behind(shop, name));
        let is_constant = matches!(node.kind(), "const" | "init_parameter");
        let is_there = match is_constant {
            true => !family.is_whole() || member == "class" || family.constant(member).is_some(),
            false => family.may_answer(member) || family.constant(member).is_some(),
        };
        if names::is_identifier(member) && !is_there {
            let members = family.methods().chain(family.constants());
            let nearest = names::nearest(member, members.map(|member| &member.name));
            let message = format!("{name} has no member {member}");
            report
                .error(XML_CLASS, at, message, "Magento throws when it reads this")
                .suggest(nearest);
        }
    }
}
